/* The diagnosis in sentences. Names in them are made printable. */
#pragma once

#include "base/text.h"
#include "model/diagnosis.h"

/* "Ledger (pid 4100) lost 28% of 25.0 s; the longest pause was 174 ms, at 03:12:07." */
void words_health(struct text *out, const struct diagnosis *diagnosis);
/* What the diagnosis does not cover, in lines that each end with \n. */
void words_caveats(struct text *out, const struct diagnosis *diagnosis);
