/* Turns the lines of one JVM into events: a safepoint may take one line, or thousands. */
#pragma once

#include "logs/records/record.h"

struct assembler;

struct assembler *assembler_new(struct record_sink *out);
void assembler_add(struct assembler *assembler, const struct log_line *line);
/* For a line that is about GC. False if it shows that a collection's lines were damaged. */
bool assembler_add_gc(struct assembler *assembler, const struct log_line *line);
void assembler_limit_heap(struct assembler *assembler, int64_t bytes);
/* Nothing more has been written for now: emits a stall, and what no safepoint will claim. */
void assembler_idle(struct assembler *assembler);
/* Emits a safepoint that has ended, without waiting any longer for its threads to resume. */
void assembler_hurry(struct assembler *assembler);
/* The log ends here: emits all that is held, a safepoint that is open as incomplete. */
void assembler_finish(struct assembler *assembler);
void assembler_free(struct assembler *assembler);
