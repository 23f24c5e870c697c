/* Which of the VM's own waits a thread is in. Those that are not known here are no stalls. */
#pragma once

#include "capture/stalls/stalls.h"

struct vm_wait {
	bool is_stall;
	uint8_t kind, heap_wait;
};

/* `depth` may be 0: a wait with as many bytes of the VM's frames as an earlier one is like it. */
struct vm_wait vm_wait_of(struct stalls *stalls, const struct joined_wait *wait,
			  const struct frame *frames, size_t depth);
