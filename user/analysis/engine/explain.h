/* Turns what the probes saw of an episode into the result that views show. */
#pragma once

#include "analysis/engine/critical_path.h"

/* Working memory, kept from one episode to the next. Zero-initialise it. */
struct explainer {
	struct critical_path path;
	piece_list scratch;
	struct arena arena;
	int64_t start_ns; /* of the trace */
	int32_t cpus;	  /* of the host; 0: not known */
	bool with_timeline;
};

/* The result lasts until the next call. An episode that has not ended is explained up to `now`. */
struct episode *explain(struct explainer *explainer, const struct evidence *evidence,
			struct open_episode *episode, int64_t now);
void explainer_free(struct explainer *explainer);
