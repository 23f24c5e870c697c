/* An episode is a stretch of time in which threads of a JVM are held up. These are its kinds. */
#pragma once

#include "model/cause.h"

/* Recordings hold these values: append only. */
enum episode_kind {
	KIND_SAFEPOINT,
	KIND_HANDSHAKE,
	KIND_COUNT
};

struct kind_info {
	const char *name, *plural; /* as in the JSON, metrics and exports */
	/* Then a JVM has one at a time. Those of any other kind may overlap. */
	bool stops_the_world;
	unsigned phases; /* a bit for each enum phase that it has */
};

extern const struct kind_info kinds[KIND_COUNT];

static inline bool kind_has_phase(enum episode_kind kind, enum phase phase)
{
	return kinds[kind].phases >> phase & 1;
}
