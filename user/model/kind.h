/* An episode is a stretch of time in which threads of a JVM are held up. These are its kinds. */
#pragma once

#include "model/cause.h"

/* Recordings hold these values: append only. */
enum episode_kind {
	KIND_SAFEPOINT,
	KIND_HANDSHAKE,
	KIND_STALL,
	KIND_COUNT
};

struct kind_info {
	const char *name, *plural; /* as in the JSON, metrics and exports */
	const char *sorted_by;	   /* what its `operation` is called in tables and metrics */
	/* Then a JVM has one at a time. Those of any other kind may overlap. */
	bool stops_the_world;
	unsigned phases;	 /* a bit for each enum phase that it has */
	enum problem_kind storm; /* what very many of them are; 0: nothing */
	const char *poll;	 /* by which the threads that it waits for notice it; NULL: none */
	const char *log_advice;	 /* how a log can name those threads; NULL: it cannot */
};

extern const struct kind_info kinds[KIND_COUNT];

/* The one that stops the world. Its episodes are the pauses. */
#define KIND_OF_PAUSES KIND_SAFEPOINT

static inline bool kind_has_phase(enum episode_kind kind, enum phase phase)
{
	return kinds[kind].phases >> phase & 1;
}

static inline const char *kind_noun(enum episode_kind kind, int64_t count)
{
	return count == 1 ? kinds[kind].name : kinds[kind].plural;
}
