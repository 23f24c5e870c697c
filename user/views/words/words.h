/* Results in sentences, for every view that people read. Names in them are made printable. */
#pragma once

#include "base/text.h"
#include "model/summary.h"

/* "81.3 ms  SerialCollectForAllocation  reach 76.8 ms, work 4.50 ms" */
void words_headline(struct text *out, const struct episode *safepoint);
/* The part after the operation's name. */
void words_phases(struct text *out, const struct episode *safepoint);
/* Who and why, in one sentence. The stack and the advice are apart. */
void words_verdict(struct text *out, const struct episode *safepoint,
		   const struct verdict *verdict);
/* "\"worker-3\" (tid 4121)" */
void words_thread(struct text *out, const char *name, int32_t tid);
/* "Ledger.checksum:41 (C2)" */
void words_frame(struct text *out, const struct frame *frame);
/* What the whole trace comes to, in a few lines that are separated by \n. */
void words_diagnosis(struct text *out, const struct summary *summary);
