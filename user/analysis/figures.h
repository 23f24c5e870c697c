/* From an ordinary episode to its figures, and back. */
#pragma once

#include "model/event.h"
#include "model/sink.h"

/* Whether its figures give the same diagnosis as its evidence. */
bool figures_suffice(const struct episode *episode);
/* Indexed by enum episode_time; NS_UNKNOWN for each that it lacks. */
void figures_read_times(const struct episode *episode, int64_t times[TIME_COUNT]);
/* One with no times yet. It points into the episode. */
struct figures figures_of(const struct episode *episode);
void figures_set_times(struct figures *figures, const int64_t times[TIME_COUNT],
		       struct arena *arena);

/* Hands on an episode for each that was counted. Those of a group share its sums evenly. */
void figures_replay(const struct event_figures *event, const struct jvm_info *jvm, int64_t start_ns,
		    struct sink *out);
