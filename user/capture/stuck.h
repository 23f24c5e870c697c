/* An episode that is open right now: at attach, for a second or more, or as the trace ends. */
#pragma once

#include "capture/target.h"

/* Announces the safepoint that was open before the probes went in, if there is one. */
void stuck_at_attach(struct target *target);
/* Lets go of the window that was held open for that one, once it has ended. */
void stuck_release(struct target *target);

/*
 * A report takes two steps, with a drain between: a look at the threads, then the report itself.
 * `is_last` makes every open one due. The first returns whether any is.
 */
bool stuck_look(struct target *target, int64_t now, bool is_last);
void stuck_report(struct target *target, int64_t now, bool is_last);
