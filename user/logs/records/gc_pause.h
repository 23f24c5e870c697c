/* What a log has said so far about one collection's pause, or about several in one safepoint. */
#pragma once

#include "logs/syntax/line.h"

#define GC_CAUSE_SIZE 64

/* It points to nothing, so it can be copied. */
struct gc_pause {
	struct collection gc; /* but for its cause and its phases */
	char cause[GC_CAUSE_SIZE];
	int64_t id;
	int64_t ns; /* NS_UNKNOWN until it has ended */
	bool begun;
	struct log_stamp stamp;
	bool stamped_at_end;
	int generations;
	unsigned known_phases; /* a bit for each that has a time */
	int64_t phase_ns[GC_PHASE_COUNT];
	struct gc_phase_time ranked[GC_PHASE_COUNT];
};

/* NULL is no cause. One that is too long is cut. */
void gc_cause_set(char cause[GC_CAUSE_SIZE], const char *text);

void gc_pause_reset(struct gc_pause *pause, int64_t id);
/* `phase` may have WHOLE_PHASE. */
void gc_pause_add_phase(struct gc_pause *pause, unsigned phase, int64_t ns);
/* Makes `pause` stand for both, where `later` ran after it in the same safepoint. */
void gc_pause_append(struct gc_pause *pause, const struct gc_pause *later);
/* Leaves `gc` alone if the pause's kind is COLLECTION_NONE. Else `gc` points into the pause. */
void gc_pause_report(struct gc_pause *pause, struct collection *gc);
