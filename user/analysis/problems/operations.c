#include "analysis/problems/operations.h"

#include "model/operation.h"

#define LONG_COLLECTION_NS (200 * NS_PER_MS)
/* A log rounds CPU times to 10 ms. */
#define NOTABLY_OFF_CPU_NS (50 * NS_PER_MS)

/* By a part of the name that HotSpot gives the cause. Any other is an ordinary collection. */
static const struct {
	const char *part;
	enum problem_kind problem;
} gc_causes[] = {
	{"System", PROBLEM_EXPLICIT_GC},
	{"Diagnostic Command", PROBLEM_EXPLICIT_GC},
	{"ForceGarbageCollection", PROBLEM_EXPLICIT_GC},
	{"Heap Inspection", PROBLEM_OPERATION},
	{"Heap Dump", PROBLEM_OPERATION},
	{"Metadata", PROBLEM_METASPACE},
	{"Humongous", PROBLEM_HUMONGOUS},
};

static const char *who_asked(const struct episode *episode)
{
	const struct frame *caller = requester_caller(&episode->requester);

	return caller && !episode->requester.process ? caller->name : episode->requester.process;
}

static struct charge collection_charge(const struct episode *episode, unsigned traits,
				       int64_t own_ns)
{
	const struct collection *gc = episode->gc ?: &no_collection;

	for (size_t i = 0; gc->cause && i < ARRAY_SIZE(gc_causes); i++)
		if (strstr(gc->cause, gc_causes[i].part))
			return (struct charge){.problem = gc_causes[i].problem,
					       .subject = who_asked(episode)};
	if (!gc->cause && traits & OPERATION_IS_EXPLICIT)
		return (struct charge){.problem = PROBLEM_EXPLICIT_GC,
				       .subject = who_asked(episode)};
	if (gc->evacuation_failed || gc->kind == COLLECTION_DEGENERATED)
		return (struct charge){.problem = PROBLEM_ALLOCATION_RATE};
	return (struct charge){
		.problem = PROBLEM_GC_WORK,
		.subject = gc->phase_count ? gc_phase_names[gc->phases[0].phase] : NULL,
		.is_routine = own_ns < LONG_COLLECTION_NS,
	};
}

struct charge operation_charge(const struct episode *episode, unsigned traits, int64_t own_ns)
{
	if (episode->gc || traits & OPERATION_COLLECTS)
		return collection_charge(episode, traits, own_ns);
	/* Most pauses that have no name are collections, too. */
	if (!episode->operation || !episode->verdict_count)
		return (struct charge){.problem = PROBLEM_UNEXPLAINED,
				       .is_routine = own_ns < LONG_COLLECTION_NS};
	return (struct charge){.problem = PROBLEM_OPERATION,
			       .subject = who_asked(episode) ?: episode->requester.thread};
}

int64_t off_cpu_ns(const struct episode *episode, int64_t own_ns)
{
	const struct collection *gc = episode->gc;

	if (!gc || gc->user_ns < 0 || gc->sys_ns < 0)
		return 0;

	/* Even with a single worker, it needed no longer than this. */
	int64_t off_ns = own_ns - gc->user_ns - gc->sys_ns;

	return off_ns >= MAX(own_ns / 2, NOTABLY_OFF_CPU_NS) ? off_ns : 0;
}
