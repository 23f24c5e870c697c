/* What one kind of finding is made of. To add one, write a finder and list it in findings.c. */
#pragma once

#include "model/event.h"
#include "model/sink.h"

#define OPERATION_BYTES 48

/* The JVM that a call is about, and where its results go. Instants are since the trace's start. */
struct finder_context {
	const struct jvm_info *jvm;
	struct sink *sink;
	int64_t now_ns;
};

/* What is kept of an episode that stopped the world, for the events from inside it. */
struct pause {
	int64_t begin_ns, total_ns;
	char operation[OPERATION_BYTES]; /* "": not known */
};

/* `state` is `state_size` bytes for each JVM, zeroed at first. Only `report` is required. */
struct finder {
	size_t state_size;
	void (*event)(void *state, const struct finder_context *context, const struct event *event);
	/* An event from inside a pause, once that pause is known too. */
	void (*event_in_pause)(void *state, const struct finder_context *context,
			       const struct event *event, const struct pause *pause);
	/* One of any kind that has ended. */
	void (*episode)(void *state, const struct finder_context *context,
			const struct episode *episode);
	/*
	 * Reports what it has found since it last did. It may wait, unless this call is the last.
	 */
	void (*report)(void *state, const struct finder_context *context, bool last);
};

extern const struct finder mass_deoptimization, class_unloading, class_loading, tier3_contention,
	storms;

struct pause pause_of(const struct episode *episode);
/*
 * Charges `ns` of that pause to a problem. A finder claims as it meets the evidence and never as it
 * reports, so that the diagnosis does not depend on how often findings are reported.
 */
void claim_in_pause(const struct finder_context *context, enum problem_kind problem,
		    const struct pause *pause, int64_t ns);

/* Cuts what does not fit. NULL gives "". */
void copy_name(char *buffer, size_t size, const char *name);
/* Rounded, and at most 100. */
int percent(int64_t part, int64_t whole);

static inline const char *name_or_null(const char *name)
{
	return name[0] ? name : NULL;
}

/* An amount that is not known adds nothing, and a sum that nothing was added to stays unknown. */
static inline void add_amount(int64_t *sum, int64_t amount)
{
	if (amount >= 0)
		*sum = add_saturating(MAX(*sum, 0), amount);
}
