/* An episode's first line. Names in it are made printable. */
#pragma once

#include "base/text.h"
#include "model/episode.h"

/* "81.3 ms  SerialCollectForAllocation  reach 76.8 ms, work 4.50 ms" */
void words_headline(struct text *out, const struct episode *episode);
/* Its operation, after its kind unless it is a pause. */
void words_operation(struct text *out, const struct episode *episode);
/* What follows that: its collection, its phases, who asked. */
void words_phases(struct text *out, const struct episode *episode);
/* "full GC (System.gc()), 610 -> 598 of 1024 MB" */
void words_collection(struct text *out, const struct collection *gc);
/* "\"net-io\" in Bits.reserveMemory", "jcmd (pid 5120)"; nothing if nobody is known. */
void words_requester(struct text *out, const struct requester *requester);
/* "reach: until all threads stop; ..." */
void words_phase_legend(struct text *out);

static inline int64_t megabytes(int64_t bytes)
{
	return (bytes + (1 << 19)) >> 20;
}
