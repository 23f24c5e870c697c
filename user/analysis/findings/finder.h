/* What one kind of finding is made of. To add one, write a finder and list it in findings.c. */
#pragma once

#include "base/text.h"
#include "model/event.h"
#include "model/sink.h"

#define OPERATION_BYTES 48

/* The JVM that a call is about. Instants are since the trace's start. */
struct subject {
	const struct jvm_info *jvm;
	struct sink *sink;
	int64_t now_ns;
};

struct pause {
	int64_t begin_ns, total_ns;
	char operation[OPERATION_BYTES];
};

/* `state` is `state_size` bytes for each JVM, zeroed at first. Only `report` is required. */
struct finder {
	size_t state_size;
	void (*event)(void *state, const struct subject *subject, const struct event *event);
	/* An event from inside a safepoint, once that safepoint is known too. */
	void (*event_in_pause)(void *state, const struct subject *subject,
			       const struct event *event, const struct pause *pause);
	void (*safepoint)(void *state, const struct episode *safepoint);
	/* Reports what it has found since it last did. Unless this is the `last` call, it may wait.
	 */
	void (*report)(void *state, const struct subject *subject, bool last);
};

extern const struct finder mass_deoptimization, class_unloading, class_loading, tier3_contention,
	safepoint_storm;

#define DRAFT_FIGURES 20

/* A finding that is being written. Zero-initialise one. */
struct draft {
	struct text text, advice;
	struct figure figures[DRAFT_FIGURES];
	size_t figure_count;
};

/* These leave out a value that is negative or NULL: not known. */
void draft_number(struct draft *draft, const char *name, int64_t value);
void draft_text(struct draft *draft, const char *name, const char *text);
/* Adds a sentence to the advice, unless it is NULL. */
void draft_advise(struct draft *draft, const char *sentence);
/* Hands it to the sink, and frees it. */
void draft_report(struct draft *draft, const struct subject *subject, const char *kind,
		  int64_t begin_ns);

/* Cuts what does not fit. NULL gives "". */
void copy_name(char *buffer, size_t size, const char *name);
/* Rounded, and at most 100. */
int percent(int64_t part, int64_t whole);

/* An amount that is not known adds nothing. */
static inline void add_amount(int64_t *sum, int64_t amount)
{
	*sum = add_saturating(*sum, MAX(amount, 0));
}
