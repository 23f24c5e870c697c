#include "capture/kernel/now.h"

#include <unistd.h>

#include "base/clock.h"
#include "jvm/process/process.h"

int64_t trace_now(void)
{
	static bool knows_shift;
	static int64_t shift;

	if (!knows_shift) {
		int self = process_open(getpid());

		shift = process_clock_shift_ns(self);
		knows_shift = true;
		close(self);
	}
	return clock_ns(CLOCK_MONOTONIC) - shift;
}
