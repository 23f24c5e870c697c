/* Gives stderr an outbox too: a warning that nobody reads must not stop the tracing. */
#pragma once

#include <stdint.h>

/* Until the process exits. Returns 0, or a negative errno after saying why. */
int messages_divert(void);
int64_t messages_dropped(void);
