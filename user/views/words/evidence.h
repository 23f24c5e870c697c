/* A verdict's evidence in words. Names are as the JVM gave them: the view makes them printable. */
#pragma once

#include "base/text.h"
#include "model/episode.h"

/* Each appends nothing where there is nothing to say. */
void words_detail(struct text *out, const struct episode *episode, const struct verdict *verdict);
/* The method, process, cgroup, file or lock behind it. */
void words_subject(struct text *out, const struct episode *episode, const struct verdict *verdict);
/* What a thread slept for: "SIGSTOP from gcore (pid 977)", a file, a lock. */
void words_sleep(struct text *out, const struct sleep_reason *sleep);
