/* Passes on the evidence of slow episodes, and only the figures of ordinary ones. */
#pragma once

#include "model/event.h"

struct thinner;

/* Events come out in their order, up to half a second late. */
struct thinner *thinner_new(struct event_sink *out);
struct event_sink *thinner_input(struct thinner *thinner);
/* Whether what has come out so far leaves no window open. */
bool thinner_is_between_windows(const struct thinner *thinner);
/* Passes on what it still holds, and frees it. */
void thinner_close(struct thinner *thinner);
