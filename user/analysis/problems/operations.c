#include "analysis/problems/operations.h"

#include "model/log_events.h"
#include "model/operation.h"

#define LONG_COLLECTION_NS (200 * NS_PER_MS)
/* In a shorter time, any phase may happen to be the largest. */
#define NOTABLE_PHASE_NS (5 * NS_PER_MS)
#define NOTABLE_IDLE_NS (10 * NS_PER_MS)
#define REFERENCES_SHARE 10
#define NOTABLE_REFERENCES_NS (2 * NS_PER_MS)
#define NEARLY_ALL 0.8
/* A log rounds CPU times to 10 ms. */
#define NOTABLY_OFF_CPU_NS (50 * NS_PER_MS)
/* Several workers keep at least one CPU busy, give or take this. */
#define ONE_CPU_PERCENT 80

/* By the start of the name that the JVM gives the cause. Any other is an ordinary collection. */
static const struct {
	const char *start;
	enum problem_kind problem;
} gc_causes[] = {
	{"System", PROBLEM_EXPLICIT_GC},
	{"Diagnostic Command", PROBLEM_EXPLICIT_GC},
	{"JvmtiEnv ForceGarbageCollection", PROBLEM_EXPLICIT_GC},
	{"java.lang.System", PROBLEM_EXPLICIT_GC},
	{"explicit", PROBLEM_EXPLICIT_GC},
	{"Forced GC", PROBLEM_EXPLICIT_GC},
	{"rasdump", PROBLEM_OPERATION},
	{"Heap Inspection", PROBLEM_OPERATION},
	{"Heap Dump", PROBLEM_OPERATION},
	{"Metadata", PROBLEM_METASPACE},
	{"Last ditch", PROBLEM_METASPACE},
	{"G1 Humongous", PROBLEM_HUMONGOUS},
};

static const char *who_asked(const struct episode *episode)
{
	const struct frame *caller = requester_caller(&episode->requester);

	return caller && !episode->requester.process ? caller->name : episode->requester.process;
}

/* PROBLEM_GC_WORK for an ordinary one. */
static enum problem_kind problem_of_cause(const char *cause)
{
	if (!cause)
		return PROBLEM_GC_WORK;
#pragma GCC unroll 16
	for (size_t i = 0; i < ARRAY_SIZE(gc_causes); i++)
		if (*cause == *gc_causes[i].start && starts_with(cause, gc_causes[i].start))
			return gc_causes[i].problem;
	return PROBLEM_GC_WORK;
}

bool collection_was_requested(const struct collection *gc)
{
	enum problem_kind problem = problem_of_cause(gc->cause);

	return problem != PROBLEM_GC_WORK && problem != PROBLEM_HUMONGOUS;
}

static bool is_curable(enum gc_phase phase)
{
	return phase != GC_COPY && phase != GC_MARK && phase != GC_COMPACT && phase != GC_OTHER;
}

bool is_curable_phase(const char *subject)
{
	for (enum gc_phase phase = 0; phase < GC_PHASE_COUNT; phase++)
		if (same_text(subject, gc_phase_names[phase]))
			return is_curable(phase);
	return false;
}

bool charge_has_cure(const struct charge *charge)
{
	if (charge->problem == PROBLEM_GC_WORK)
		return is_curable_phase(charge->subject);
	return charge->problem != PROBLEM_ALLOCATION_RATE && charge->problem != PROBLEM_UNEXPLAINED;
}

/*
 * Workers also idle while one of them waits for a CPU. But they can take over its work then, so
 * they are seldom idle for as long as it is busy.
 */
static bool is_serial_job(const struct episode *episode, const struct collection *gc,
			  int64_t busy_ns, int64_t idle_ns)
{
	return idle_ns >= NOTABLE_IDLE_NS && 2 * gc->busy_workers <= gc->workers &&
	       (episode->cause_ns[CAUSE_RUNQUEUE] < episode->work_ns / 2 ||
		(double)idle_ns >= NEARLY_ALL * (double)busy_ns * (gc->workers - 1));
}

/* A phase's time includes its waits for a CPU, which are no reason to blame it. Returns the sum. */
static int64_t work_in_phases(const struct episode *episode, const struct collection *gc,
			      int64_t ns[GC_PHASE_COUNT])
{
	int64_t all = 0;

	for (size_t i = 0; i < gc->phase_count; i++)
		all = add_saturating(all, gc->phases[i].ns);

	int64_t work_ns = episode->work_ns >= 0 ? MIN(episode->work_ns, all) : all;

	for (size_t i = 0; all && i < gc->phase_count; i++)
		ns[gc->phases[i].phase] =
			(int64_t)((double)gc->phases[i].ns / (double)all * (double)work_ns);
	return work_ns;
}

/* The phase whose cure would give most back. The collection has at least one. */
static enum gc_phase phase_to_blame(const struct episode *episode, const struct collection *gc)
{
	int64_t ns[GC_PHASE_COUNT] = {0};
	enum gc_phase largest =
		gc->phases[gc->phases->phase == GC_IDLE && gc->phase_count > 1].phase;
	int64_t all = work_in_phases(episode, gc, ns);

	/* The references themselves, and all that waits to be finalized, count as copying. */
	if (ns[GC_REFERENCES] >= MAX(all / REFERENCES_SHARE, NOTABLE_REFERENCES_NS) &&
	    !is_curable(largest))
		return GC_REFERENCES;
	if ((largest == GC_COPY || largest == GC_MARK) &&
	    is_serial_job(episode, gc, ns[largest], ns[GC_IDLE]))
		return GC_IDLE;
	if (largest == GC_IDLE || (is_curable(largest) && ns[largest] < NOTABLE_PHASE_NS))
		return GC_OTHER;
	return largest;
}

/* G1 and Shenandoah are meant never to need a full collection. */
static bool fell_behind(const struct jvm_info *jvm, const struct collection *gc)
{
	return gc->evacuation_failed || gc->kind == COLLECTION_DEGENERATED ||
	       (gc->kind == COLLECTION_FULL && ((gc->cause && starts_with(gc->cause, "G1 ")) ||
						jvm_info_flag_is_set(jvm, "UseG1GC") ||
						jvm_info_flag_is_set(jvm, "UseShenandoahGC")));
}

static void assign_collection(struct charge *charge, const struct episode *episode, unsigned traits)
{
	const struct collection *gc = episode->gc ?: &no_collection;

	charge->problem = !gc->cause && traits & OPERATION_IS_EXPLICIT
				  ? PROBLEM_EXPLICIT_GC
				  : problem_of_cause(gc->cause);
	if (charge->problem != PROBLEM_GC_WORK) {
		charge->subject = who_asked(episode);
	} else if (fell_behind(episode->jvm, gc)) {
		charge->problem = PROBLEM_ALLOCATION_RATE;
	} else {
		charge->is_routine = charge->ns < LONG_COLLECTION_NS;
		if (gc->phase_count)
			charge->subject = gc_phase_names[phase_to_blame(episode, gc)];
		else if (charge->ns < NOTABLE_PHASE_NS)
			charge->subject = gc_phase_names[GC_OTHER];
	}
}

void operation_charge(struct charge *charge, const struct episode *episode, unsigned traits,
		      int64_t own_ns)
{
	*charge = (struct charge){.ns = own_ns, .waited_ns = own_ns};
	if (episode->gc || traits & OPERATION_COLLECTS) {
		assign_collection(charge, episode, traits);
	} else if (episode->operation && episode->verdict_count) {
		charge->problem = PROBLEM_OPERATION;
		charge->subject = who_asked(episode) ?: episode->requester.thread;
	} else {
		/* Most pauses that have no name are collections, too. */
		charge->problem = PROBLEM_UNEXPLAINED;
		charge->is_routine =
			own_ns < LONG_COLLECTION_NS &&
			!(episode->verdict_count && episode->verdicts->is_no_collection);
	}
}

/* A worker that is idle may sleep, so CPU time is only due for each one that was seen to work. */
static bool lacked_cpu(const struct collection *gc, int64_t own_ns)
{
	int64_t cpu_ns = add_saturating(gc->user_ns, gc->sys_ns);

	if (gc->phase_count && gc->phases->phase == GC_COPY && gc->workers > 1 &&
	    cpu_ns / gc->workers < MIN(gc->phases->ns, own_ns) / 2)
		return true;
	return cpu_ns < own_ns / 100 * (gc->workers > 1 ? ONE_CPU_PERCENT : 50);
}

int64_t off_cpu_ns(const struct episode *episode, int64_t own_ns)
{
	const struct collection *gc = episode->gc;

	/* One that need not have run owns its waits. And a dump's time is not in its CPU times. */
	if (!gc || gc->user_ns < 0 || gc->sys_ns < 0 || !episode->jvm->from_log ||
	    own_ns < NOTABLY_OFF_CPU_NS || collection_was_requested(gc))
		return 0;

	double cpu_ns = (double)gc->user_ns + (double)gc->sys_ns, off_ns = 0;

	if (lacked_cpu(gc, own_ns))
		off_ns = (double)own_ns - cpu_ns / MAX(gc->workers, 1);
	if (collection_ran_in_kernel(gc))
		off_ns += ((double)own_ns - off_ns) * (double)gc->sys_ns / cpu_ns;
	return off_ns >= NOTABLY_OFF_CPU_NS ? (int64_t)off_ns : 0;
}
