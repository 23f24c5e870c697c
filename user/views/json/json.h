/* The JSON Lines of docs/json.md. Each call appends one line. */
#pragma once

#include "base/text.h"
#include "model/sink.h"

void json_header(struct text *out, const struct trace_start *start);
void json_jvm(struct text *out, const struct jvm_info *jvm);
void json_episode(struct text *out, const struct episode *episode);
/* `metric` is an enum metric, or -1 for all. `until_ns` ends its interval, or is NS_UNKNOWN. */
void json_thread(struct text *out, const struct thread_summary *thread, int metric,
		 int64_t until_ns);
void json_finding(struct text *out, const struct finding *finding);
void json_diagnosis(struct text *out, const struct diagnosis *diagnosis);
void json_summary(struct text *out, const struct summary *summary);

/* Parts of those, into an object that is open. */
void json_verdict_words(struct text *out, const struct episode *episode,
			const struct verdict *verdict);
void json_finding_words(struct text *out, const struct finding *finding);
void json_diagnosis_fields(struct text *out, const struct diagnosis *diagnosis);
