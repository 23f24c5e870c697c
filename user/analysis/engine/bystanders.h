/* Bounds the history of the threads that run on while an episode is open. */
#pragma once

#include "analysis/engine/open_episode.h"

/* Call it at each tick. It does nothing unless the histories are long. */
void forget_bystanders(struct tracks *tracks, const open_episode_list *episodes, int32_t vm_thread);
