/* Live JVMs as a source of events. */
#pragma once

#include "capture/plan.h"

struct capture;

/* Traces until the time is up, the JVMs have gone, or capture_interrupt(). Close it in any case. */
int capture_run(const struct capture_plan *plan, struct event_sink *out, struct capture **result);
/* Safe in a signal handler. With `leave_program`, a launched program is not waited for. */
void capture_interrupt(bool leave_program);
/* Detaches, and waits for a launched program. Returns its exit status, or 0. */
int capture_close(struct capture *capture);
