#include "model/kind.h"

#define EVERY_PHASE ((1U << PHASE_COUNT) - 1)

const struct kind_info kinds[KIND_COUNT] = {
	[KIND_SAFEPOINT] = {"safepoint", "safepoints", true, EVERY_PHASE},
	[KIND_HANDSHAKE] = {"handshake", "handshakes", false, 1U << PHASE_REACH | 1U << PHASE_AT},
};
