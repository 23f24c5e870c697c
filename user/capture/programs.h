/* The BPF programs: loading them, their tracepoints, their requests and their ring buffer. */
#pragma once

#include "bpf/events.h"
#include "capture/uprobe.h"

struct programs {
	struct tracer_bpf *skeleton;
	struct ring_buffer *ring;
	link_list links;
	bool sees_reclaim;

	void (*on_record)(void *context, const struct record *record);
	void *context;
	size_t budget;
};

/* Set `on_record` and `context` first. A `buffer_bytes` of 0 sizes the ring by the number of CPUs.
 */
int programs_load(struct programs *programs, size_t buffer_bytes, bool find_new_jvms);
/* Returns 0 or a negative errno, quietly. The answer is in the request. */
int programs_request(struct programs *programs, struct request *request);
/* Edge-triggered, it fires when the programs want to be drained before the regular time. */
int programs_wakeup_fd(const struct programs *programs);
/* Returns false if it stopped early, to let the caller do its other work. */
bool programs_drain(struct programs *programs);
uint32_t programs_lost(const struct programs *programs);
struct bpf_program *programs_find(const struct programs *programs, const char *name);
void programs_unload(struct programs *programs);
