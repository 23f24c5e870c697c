/*
 * Charges each nanosecond that an episode lost, once, to the problem whose cure would give it back.
 */
#pragma once

#include "analysis/problems/accounts.h"

/* `traits` are those of its operation_info. */
void charge_episode(struct accounts *accounts, const struct episode *episode, unsigned traits);
/* A full heap owns its collections whole, with the delays inside them. */
void charge_to_full_heap(struct accounts *accounts, const struct episode *episode);
