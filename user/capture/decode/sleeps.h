/* From the kernel's raw facts about a sleep to its reason: a file, a lock, a signal's sender. */
#pragma once

#include "capture/decode/decoder.h"

void sleeps_note_file(struct record_decoder *decoder, const struct record_file *record);
void sleeps_note_signal(struct record_decoder *decoder, const struct record_signal *record);
/* A signal and its sender. The subject points into the record. */
struct sleep_reason sleeps_of_signal(const struct record_signal *record);
/* The subject lasts until the next look-up. */
struct sleep_reason sleeps_explain(struct record_decoder *decoder, pid_t tid,
				   const struct wait *wait);
/* Whether the waker's system call is what ended this sleep, rather than an interrupt on its CPU. */
bool sleeps_was_released(const struct wait *sleep, enum sleep_kind kind, const struct wait *waker);
