/* Writes lines from a thread of its own: a log pipeline that stalls loses lines, not safepoints. */
#pragma once

#include "base/text.h"

/* NULL, after saying why. It writes to a duplicate of `fd`. */
struct outbox *outbox_open(int fd);
/* Whole lines. They are dropped if too much is waiting, unless `wait` is set. */
void outbox_send(struct outbox *outbox, const char *lines, size_t size, bool wait);
/* Lines dropped so far, and those whose write failed. */
int64_t outbox_dropped(struct outbox *outbox);
/* Without `wait`, gives what is waiting a moment only. Returns the final outbox_dropped(). */
int64_t outbox_close(struct outbox *outbox, bool wait);
