#include "analysis/kinds/kinds.h"

extern const struct kind_rules safepoint_rules, handshake_rules;

const struct kind_rules *const kind_rules[KIND_COUNT] = {
	[KIND_SAFEPOINT] = &safepoint_rules,
	[KIND_HANDSHAKE] = &handshake_rules,
};
