/* The records of bpf/episode.h, which are the same for every kind. */
#pragma once

#include "capture/decode/decoder.h"

void decode_begin(struct record_decoder *decoder, const struct record_begin *record);
void decode_mark(struct record_decoder *decoder, const struct record_mark *record);
void decode_thread(struct record_decoder *decoder, const struct record_thread *record);
void decode_end(struct record_decoder *decoder, const struct record_end *record);

/* These also serve whoever reads an open episode's state from the JVM itself. */
struct event_end decode_stamps(struct record_decoder *decoder, const struct stamps *stamps,
			       struct operation operation);
/* Emits the changes to its awaited threads since the last check. */
void episode_emit_check(struct record_decoder *decoder, struct underway *episode, int64_t time);
/* Emits an end, once. */
void episode_emit_end(struct record_decoder *decoder, const struct event_end *end, int64_t time);
