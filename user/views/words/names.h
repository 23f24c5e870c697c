/* How threads, frames, processes and moments are named in sentences. */
#pragma once

#include "base/text.h"
#include "model/frame.h"
#include "model/jvm_info.h"

#define TIER_C2 4

/* "\"worker-3\" (tid 4121)" */
void words_thread(struct text *out, const char *name, int32_t tid);
/* ", carrying virtual thread \"order\"," or, for NULL, nothing. */
void words_mounted(struct text *out, const char *name);
/* "Ledger.checksum:41 (C2)" */
void words_frame(struct text *out, const struct frame *frame);
/* "gcore (pid 977)" */
void words_process(struct text *out, const char *name, int32_t pid);
/* "Ledger (pid 4100) in pod shop/ledger-0" */
void words_jvm(struct text *out, const struct jvm_info *jvm);
/* "03:12:07", local; with `to_the_ms`, "03:12:07.250". False if there is no such date. */
bool words_time_of_day(struct text *out, int64_t wall_ns, bool to_the_ms, bool with_date);
/* " UTC on 2024-01-31", to follow a time of day. */
void words_date(struct text *out, int64_t wall_ns, bool with_zone);
/* "28%", "0.2%" */
void words_share(struct text *out, double share);
