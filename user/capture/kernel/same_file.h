/* Whether two open files are one file to the kernel's probes, which stat() cannot tell. */
#pragma once

/* 1, 0, or a negative errno. */
int is_same_file(int one, int other);
