/*
 * Events that wait, in their order, until it is known whether they are needed. There are two
 * generations of them: the young one grows, and the old one leaves next. Zero-initialise one.
 */
#pragma once

#include "base/vec.h"
#include "recording/copy.h"

struct held_event {
	struct packed_event *packed;
	struct packed_event *stand_in; /* for one that is struck out; may be NULL */
	enum event_type type;
	uint32_t jvm;
	bool is_needed, is_struck_out; /* the second overrules the first */
};

struct generation {
	int64_t first; /* the number of its first event */
	VEC(struct held_event) events;
	struct arena arena;
};

struct backlog {
	struct generation old, young;
};

/* The number that the next event will get. */
static inline int64_t backlog_end(const struct backlog *backlog)
{
	return backlog->young.first + (int64_t)backlog->young.events.count;
}

/* From `old.first` to before backlog_end(). */
static inline struct held_event *backlog_at(const struct backlog *backlog, int64_t number)
{
	const struct generation *generation =
		number >= backlog->young.first ? &backlog->young : &backlog->old;

	return &generation->events.items[number - generation->first];
}

void backlog_add(struct backlog *backlog, const struct event *event);
void backlog_set_stand_in(struct backlog *backlog, int64_t number, const struct event *event);
/* Forgets the old generation. The young one takes its place. */
void backlog_age(struct backlog *backlog);
void backlog_free(struct backlog *backlog);
