#pragma once

#include "base/text.h"
#include "model/episode.h"

/* Who and why, in one sentence with printable names. The stack and the advice are apart. */
void words_verdict(struct text *out, const struct episode *episode, const struct verdict *verdict);
/* Its core: "\"worker-3\" (tid 4121) ran 49.6 ms". */
void words_delay(struct text *out, const struct verdict *verdict);
/* ", in (the VM), called from Ledger.checksum (C2)": down to its first Java frame. */
void words_innermost_frames(struct text *out, const struct verdict *verdict);
/* The verdict on the run with no poll that this wait for a CPU prolonged, or else this one. */
const struct verdict *root_verdict(const struct episode *episode, const struct verdict *verdict);
