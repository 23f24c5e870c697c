/* A JVM's episodes, of every kind, that have begun and not yet ended. */
#pragma once

#include "base/vec.h"
#include "model/kind.h"

/* An episode is reported as stuck when it is this old, and again each time that its age doubles. */
#define FIRST_REPORT_NS NS_PER_S

struct underway {
	uint8_t kind;
	uint64_t id;
	int32_t runner;
	int64_t begun, next_report, last_check;
	int64_t synchronized; /* where there are no stamps to read it from */
	bool may_have_ended;  /* in a record that was lost */
	bool synced_before_trace;
	VEC(int32_t) awaited;
	VEC(int32_t) changes; /* to those, since the last check: as in struct event_check */
};

struct open_episodes {
	VEC(struct underway) all;
};

/* Pointers last until the next add or remove. */
struct underway *open_episodes_find(const struct open_episodes *open, uint8_t kind, uint64_t id);
/* Removes the one with this ID or, where a JVM has one of this kind at a time, any such. */
void open_episodes_close(struct open_episodes *open, uint8_t kind, uint64_t id);
/* It takes the place of the one that the above would remove. */
struct underway *open_episodes_add(struct open_episodes *open, uint8_t kind, uint64_t id,
				   int32_t runner, int64_t begun);
void open_episodes_remove(struct open_episodes *open, struct underway *episode);
/* After a loss, when any end may have been missed. */
void open_episodes_doubt(struct open_episodes *open);
void open_episodes_free(struct open_episodes *open);

/* Moves `changes` into `awaited`. */
void underway_apply_changes(struct underway *episode);
