/* What `diff` takes from each of two traces, and how they compare. */
#pragma once

#include "base/text.h"
#include "model/comparison.h"
#include "model/sink.h"

/* Lost time that comes in lumps. */
struct lumps {
	double sum, squares;
};

struct sampled_problem {
	struct lumps ns;
	int64_t largest_ns;
	struct text subject;
};

typedef void subject_namer(struct text *out, const struct jvm_info *jvm,
			   const struct problem *problem);

struct sampled_trace {
	struct sink sink;
	subject_namer *name_subject;

	struct side_facts facts;
	struct lumps lost_ns;
	int64_t longest_ns;
	struct sampled_problem problems[PROBLEM_COUNT];
	struct histogram totals[KIND_COUNT];
};

void sampled_trace_init(struct sampled_trace *trace, subject_namer *name_subject);
void sampled_trace_free(struct sampled_trace *trace);

/* Both must have a duration. The result points into them. */
void compare_traces(const struct sampled_trace traces[SIDE_COUNT], struct comparison *result);
