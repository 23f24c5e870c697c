/* Passes on what is to be kept of the backlog. Zero-initialise one, and set `out`. */
#pragma once

#include "base/table.h"
#include "flight/backlog.h"

struct sieve {
	struct event_sink *out;
	struct table open_windows;	 /* by JVM, in what has been passed on */
	int64_t ticked_ns, true_tick_ns; /* the last that was passed on, and the last of all */
};

/* Whether a healthy JVM has such events all day too. */
bool is_routine(enum event_type type);
void sieve_pass(struct sieve *sieve, const struct generation *generation);
void sieve_free(struct sieve *sieve);
