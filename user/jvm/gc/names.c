/* What the GC log would call a pause. */
#include <fnmatch.h>

#include "jvm/gc/internal.h"

#define FIRST_WITH_COMPACTION_PAUSE 17
#define LAST_WITH_ERGONOMICS 22
/* The operation's own message tells. */
#define REMARK_OR_CLEANUP COLLECTION_KIND_COUNT

/* The first that matches counts. */
static const struct pause {
	const char *pattern;
	uint8_t type, kind;
} pauses[] = {
	{"G1PauseRemark", COLLECTOR_G1, COLLECTION_REMARK},
	{"G1PauseCleanup", COLLECTOR_G1, COLLECTION_CLEANUP},
	{"G1Concurrent", COLLECTOR_G1, REMARK_OR_CLEANUP},
	{"CGC_Operation", COLLECTOR_G1, REMARK_OR_CLEANUP},
	{"[XZ]Mark*", COLLECTOR_Z, COLLECTION_PHASE},
	{"[XZ]Relocate*", COLLECTOR_Z, COLLECTION_PHASE},
	{"ZOperation", COLLECTOR_Z, COLLECTION_PHASE},
	{"ShenandoahDegeneratedGC", COLLECTOR_SHENANDOAH, COLLECTION_DEGENERATED},
	{"ShenandoahFullGC", COLLECTOR_SHENANDOAH, COLLECTION_FULL},
	{"Shenandoah*", COLLECTOR_SHENANDOAH, COLLECTION_PHASE},
};

/* "Pause Remark", or on JDK 8 "GC remark". */
static enum collection_kind kind_by_message(const struct jvm *jvm, const uint64_t *object,
					    size_t words)
{
	char text[16];

	for (size_t i = 0; i < words; i++) {
		search_constant(jvm, object[i], text, sizeof(text));
		if (!fnmatch("* [Rr]emark", text, 0))
			return COLLECTION_REMARK;
		if (!fnmatch("* [Cc]leanup", text, 0))
			return COLLECTION_CLEANUP;
	}
	return COLLECTION_NONE;
}

enum collection_kind collector_kind_of_pause(const struct collector *collector, const char *name,
					     const uint64_t *object, size_t words)
{
	for (const struct pause *pause = pauses; name && pause < pauses + ARRAY_SIZE(pauses);
	     pause++)
		if (pause->type == collector->layout.type && !fnmatch(pause->pattern, name, 0))
			return pause->kind == REMARK_OR_CLEANUP
				       ? kind_by_message(collector->jvm, object, words)
				       : pause->kind;
	return COLLECTION_NONE;
}

/* A full collection that takes the place of a young one has a cause of its own while it runs. */
const char *collector_logged_cause(const struct collector *collector, enum collection_kind first,
				   const char *cause)
{
	int feature = collector->jvm->info.feature;

	if (!cause[0] || same_text(cause, "No GC"))
		return NULL;
	if (first != COLLECTION_FULL)
		return cause;
	if (feature >= FIRST_WITH_COMPACTION_PAUSE && same_text(cause, "G1 Evacuation Pause"))
		return "G1 Compaction Pause";
	if (collector->layout.type == COLLECTOR_PARALLEL && feature <= LAST_WITH_ERGONOMICS &&
	    same_text(cause, "Allocation Failure"))
		return "Ergonomics";
	return cause;
}
