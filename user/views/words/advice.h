/* What to do about a verdict. It never names a flag that this JVM lacks, or has set already. */
#pragma once

#include "base/text.h"
#include "model/episode.h"

/* Appends nothing for an ordinary episode, or where there is nothing sound to say. */
void words_advice(struct text *out, const struct episode *episode, const struct verdict *verdict);
/* For a host that is saturated, whoever the verdict names. That may be NULL. */
void advise_on_saturation(struct text *out, const struct episode *episode,
			  const struct verdict *verdict);
/* For a quota, where no verdict has the particulars. */
void advise_on_quota(struct text *out, const struct jvm_info *jvm, const struct quota *quota);
