/* Why the kernel will not let this process trace, in words that say what to do. */
#pragma once

/* Both return a negative errno after reporting it. */
int privileges_check(void);
/* For a failure to `action`. */
int privileges_explain(int error, const char *action);
