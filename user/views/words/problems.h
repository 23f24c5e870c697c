/* A problem in sentences. Names are as the JVM gave them: the view makes them printable. */
#pragma once

#include "base/text.h"
#include "model/diagnosis.h"

/* Each appends nothing where there is nothing to say. */
void words_problem_subject(struct text *out, const struct jvm_info *jvm,
			   const struct problem *problem);
void words_problem(struct text *out, const struct diagnosis *diagnosis,
		   const struct problem *problem);
void words_problem_advice(struct text *out, const struct diagnosis *diagnosis,
			  const struct problem *problem);
