/* From the programs' records to events. Nothing in this folder does I/O, or reads a clock. */
#pragma once

#include "capture/decode/decoder.h"

/* A type that it does not know gives only its window's events. */
void decode_record(struct record_decoder *decoder, const struct record *record);
/* `lost` is the JVM's count so far. Emits an EVENT_LOSS if that has grown. */
void decode_losses(struct record_decoder *decoder, uint32_t lost, int64_t time);
void record_decoder_free(struct record_decoder *decoder);
