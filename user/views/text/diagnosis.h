/* The diagnosis for a terminal. Each call appends whole lines. */
#pragma once

#include "base/text.h"
#include "model/summary.h"

void text_diagnosis(struct text *out, const struct diagnosis *diagnosis, bool colour);
#define ANY_WIDTH INT16_MAX

/* A row for each JVM. In few columns the first problem takes the place of the percentiles. */
void text_jvm_table(struct text *out, struct jvm_summary *const *jvms, size_t count, int columns,
		    bool colour);
/* That of the one JVM; or the table, and the diagnosis of each that is not healthy. */
void text_diagnoses(struct text *out, const struct summary *summary, bool colour);
