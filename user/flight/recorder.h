/* A flight recorder: thinned events, in a bounded folder of recordings that each open alone. */
#pragma once

#include "model/event.h"

#define FLIGHT_LEAST_BYTES (1 << 20)

struct flight_recorder;

/* Returns 0, or a negative errno after saying why. */
int flight_recorder_open(const char *path, int64_t bound, struct flight_recorder **opened);
/* When a write fails it warns, and tries again until one succeeds. */
struct event_sink *flight_recorder_sink(struct flight_recorder *recorder);
/* Takes NULL too. Fails, and says why, if the last events could not be written. */
int flight_recorder_close(struct flight_recorder *recorder);
