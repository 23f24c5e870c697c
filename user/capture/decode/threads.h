/* The records of bpf/core/: what a thread did, and what was done to it. */
#pragma once

#include "capture/decode/decoder.h"

void decode_switch_out(struct record_decoder *decoder, const struct record_switch_out *record);
void decode_switch_in(struct record_decoder *decoder, const struct record_switch_in *record);
/* The one that a begin may stand for too. */
void decode_deferred_switch_in(struct record_decoder *decoder, const struct record_begin *record);
void decode_wake(struct record_decoder *decoder, const struct record_wake *record);
void decode_status(struct record_decoder *decoder, const struct record_status *record);
void decode_throttle(struct record_decoder *decoder, const struct record_throttle *record);
void decode_reclaim(struct record_decoder *decoder, const struct record_reclaim *record);
void decode_sample(struct record_decoder *decoder, const struct record_sample *record);
