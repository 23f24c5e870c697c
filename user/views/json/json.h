/* The JSON Lines of docs/json.md. Each call appends one line. */
#pragma once

#include "base/text.h"
#include "model/sink.h"

void json_header(struct text *out, const struct trace_start *start);
void json_jvm(struct text *out, const struct jvm_info *jvm);
/* A handshake too. */
void json_safepoint(struct text *out, const struct episode *safepoint);
/* `metric` is an enum metric, or -1 for all. `until_ns` ends its interval, or is NS_UNKNOWN. */
void json_thread(struct text *out, const struct thread_summary *thread, int metric,
		 int64_t until_ns);
/* Its `text` and `advice`, into an object that is open. */
void json_finding_words(struct text *out, const struct finding *finding);
void json_finding(struct text *out, const struct finding *finding);
void json_summary(struct text *out, const struct summary *summary);
