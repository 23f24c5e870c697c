/* The rows of problems.c for the problems of the heap and its collector. */
#pragma once

#include "base/text.h"
#include "model/diagnosis.h"

typedef void problem_writer(struct text *out, const struct diagnosis *diagnosis,
			    const struct problem *problem);

problem_writer tell_of_full_heap, tell_of_collections, tell_of_off_cpu;
problem_writer advise_on_full_heap, advise_on_allocation, advise_on_explicit_gc,
	advise_on_metaspace, advise_on_humongous, advise_on_gc_work, advise_on_off_cpu;
