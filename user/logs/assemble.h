/* Turns the lines of one JVM into events: a safepoint may take one line, or thousands. */
#pragma once

#include "logs/line.h"
#include "model/event.h"

/* An event that has no JVM and no instants yet. */
struct log_record {
	struct event event;
	struct log_stamp stamp;
	int64_t begun_ns; /* a safepoint began so long before the stamp */
};

/* Embed it. The callee may change the record. */
struct record_sink {
	void (*record)(struct record_sink *sink, struct log_record *record);
};

struct assembler;

struct assembler *assembler_new(struct record_sink *out);
void assembler_add(struct assembler *assembler, const struct log_line *line);
/* Emits a safepoint that has ended, without waiting any longer for its threads to resume. */
void assembler_hurry(struct assembler *assembler);
/* The log ends here: emits all that is held, a safepoint that is open as incomplete. */
void assembler_finish(struct assembler *assembler);
void assembler_free(struct assembler *assembler);
