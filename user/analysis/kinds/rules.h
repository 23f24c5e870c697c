/* What the engine needs to know of a kind of episode. Each file in this folder has one kind's. */
#pragma once

#include "analysis/engine/critical_path.h"

/* What the VM thread was last asked for. */
struct vm_request {
	int32_t vm_thread, requester;
	int64_t time; /* 0: it has been served, or none was seen */
};

struct kind_rules {
	/* Notes who asked for one that has just begun. */
	void (*take_request)(struct open_episode *episode, const struct vm_request *request);
	/* Whether a thread's poll was for this one, of `open` that are open of its kind. */
	bool (*is_polled_by)(const struct open_episode *episode, int32_t tid, int32_t vm_thread,
			     size_t open);
	/* How far its runner had got as it left its CPU. */
	enum stage (*stage_at)(const struct event_switch_out *out);
	/* The durations that the JVM's own log would give. */
	void (*set_times)(struct episode *result, const struct open_episode *episode);
	struct rendezvous path;
};
