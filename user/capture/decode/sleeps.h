/* From the kernel's raw facts about a sleep to its reason: a file, a lock, a signal's sender. */
#pragma once

#include "capture/target.h"

struct sleeps *sleeps_new(void);
void sleeps_free(struct sleeps *sleeps);

void sleeps_note_file(struct target *target, const struct record_file *record);
void sleeps_note_signal(struct target *target, const struct record_stop_signal *record);
/* The subject lasts until the next call. */
struct sleep_reason sleeps_explain(struct target *target, pid_t tid, const struct wait *wait);
/* Whether the waker's system call is what ended this sleep, rather than an interrupt on its CPU. */
bool sleeps_was_released(const struct wait *sleep, enum sleep_kind kind, const struct wait *waker);
