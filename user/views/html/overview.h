/*
 * A few numbers for each episode of a trace, in bounded memory: when it is full, neighbours merge
 * and the worse one stands for both. Zero-initialise to start.
 */
#pragma once

#include "base/vec.h"
#include "model/episode.h"
#include "views/html/names.h"

#define OVERVIEW_MAX_POINTS 102400

struct point {
	int64_t number, begin_ns, length_ns, reach_ns, delay_ns;
	int64_t lost_ns;    /* in an overview: by all that it stands for */
	int64_t heap_bytes; /* that its collection left; may be NS_UNKNOWN */
	int32_t operation;
	uint32_t jvm;
	uint8_t kind, verdict, flags;
};

struct overview {
	VEC(struct point) points;
	struct names operations;
	int64_t seen;
	unsigned merges; /* a point stands for 2^merges episodes */
};

/* A kind of verdict is a cause, or one of these. A log knows no cause, but it knows the phase. */
enum {
	VERDICT_IS_WORK = CAUSE_COUNT,
	VERDICT_IS_ABSENT,
	VERDICT_IS_PHASE,
	VERDICT_KINDS = VERDICT_IS_PHASE + PHASE_COUNT
};

/* `verdict` may be NULL. */
uint8_t verdict_kind(const struct episode *episode, const struct verdict *verdict);

enum point_flag {
	POINT_ABNORMAL = 1,
	POINT_DIED = 2,
	POINT_INCOMPLETE = 4,
	POINT_OPEN = 8,
	POINT_UNTIMED = 16,
};

/* Returns the episode's point, numbered from 1. */
struct point overview_add(struct overview *overview, const struct episode *episode);
/* Larger is worse. */
int64_t point_rank(const struct point *point);
/* To four digits, as in 1234e5: the page shows three, and has room for little more. */
void point_write_time(struct text *out, const char *key, int64_t ns);
/* As a row of numbers. Number and begin are counted from those of `before`. */
void point_write(struct text *out, const struct point *point, const struct point *before);
void overview_write(const struct overview *overview, struct text *out);
void overview_free(struct overview *overview);
