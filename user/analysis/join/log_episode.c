#include "analysis/join/log_episode.h"

#include <inttypes.h>

#define TRACE_IT "A log cannot show why. Trace the JVM while it happens: sudo whystw stat -p PID"

void log_safepoint_annotate(struct episode_thread *thread, const struct logged_thread *logged)
{
	static const char *const poll_kinds[] = {[POLL_LOOP] = "loop", [POLL_RETURN] = "return"};

	thread->logged_arrive_ns = logged->arrive_ns;
	thread->poll_pc = logged->poll_pc;
	thread->poll_kind = poll_kinds[logged->poll_kind];
}

static void add_threads(struct episode *safepoint, const struct event_logged *logged,
			struct arena *arena)
{
	struct episode_thread *threads =
		arena_alloc(arena, logged->thread_count * sizeof(*threads));

	for (size_t i = 0; i < logged->thread_count; i++) {
		const struct logged_thread *from = &logged->threads[i];

		episode_thread_init(&threads[i], from->tid, NULL);
		log_safepoint_annotate(&threads[i], from);
		threads[i].waited_for = from->waited_for;
		threads[i].ns[METRIC_ARRIVE] = from->arrive_ns;
		threads[i].ns[METRIC_RESUME] = from->resume_ns;
		threads[i].ns[METRIC_STOPPED] = from->stopped_ns;
	}
	safepoint->threads = threads;
	safepoint->thread_count = logged->thread_count;
}

/* Returns how many steps there are. */
static size_t make_steps(const struct event_logged *logged, struct step *steps)
{
	const int64_t phase_ns[] = {logged->kind == KIND_HANDSHAKE ? logged->total_ns
								   : logged->reach_ns,
				    logged->cleanup_ns, logged->at_ns, logged->leave_ns};
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(phase_ns); i++) {
		if (phase_ns[i] != NS_UNKNOWN)
			steps[count++] = (struct step){.phase = PHASE_REACH + i,
						       .cause = CAUSE_UNEXPLAINED,
						       .ns = phase_ns[i]};
	}
	if (logged->reach_ns != NS_UNKNOWN) {
		steps[0].tid = logged->last_tid;
		steps[0].thread = logged->last_thread;
	}
	return count;
}

static const char *describe_last_thread(const struct episode *safepoint, int32_t tid,
					struct arena *arena)
{
	/* Few of the others are ever shown, and formatting is slow. */
	for (size_t i = 0; safepoint->abnormal && i < safepoint->thread_count; i++) {
		const struct episode_thread *thread = &safepoint->threads[i];

		if (thread->tid == tid && thread->poll_kind)
			return arena_printf(arena,
					    "the last thread to stop, at a %s poll at 0x%" PRIx64,
					    thread->poll_kind, thread->poll_pc);
	}
	return "the last thread to stop";
}

static void explain_reach(struct verdict *verdict, const struct episode *safepoint,
			  const struct event_logged *logged, struct arena *arena)
{
	verdict->advice = TRACE_IT;
	if (logged->kind == KIND_HANDSHAKE) {
		verdict->subject = "handshakes";
		verdict->detail = "a thread was slow to take part, and the log does not say which";
	} else if (logged->last_thread) {
		verdict->subject = logged->last_thread;
		verdict->detail = "the last thread to respond";
		verdict->advice = "A log cannot show why. Look at what that thread does, "
				  "and at whether the process is short of CPU or is paging.";
	} else if (logged->last_tid) {
		verdict->detail = describe_last_thread(safepoint, logged->last_tid, arena);
	} else if (logged->noticed_late) {
		verdict->subject = "the VM thread";
		verdict->detail = "every thread had stopped long before the VM thread went on";
	} else {
		verdict->detail = "the log does not say which one was late";
		if (!logged->thread_count)
			verdict->advice =
				TRACE_IT ". From JDK 11, -Xlog:safepoint=trace names the threads.";
	}
}

static void explain_operation(struct verdict *verdict, const struct event_logged *logged)
{
	if (logged->reach_ns == NS_UNKNOWN) {
		verdict->subject = "the whole pause";
		verdict->detail = "this log does not tell stopping the threads from the operation";
		verdict->advice =
			"The GC log at that moment shows whether a collection took as long.";
		return;
	}
	verdict->subject = logged->operation;
	verdict->advice = "A log cannot tell its work from waits for a CPU, memory or a disk. "
			  "For a collection, compare the CPU and real times in the GC log.";
}

static void judge(struct verdict *verdict, const struct episode *safepoint,
		  const struct event_logged *logged, struct arena *arena)
{
	const struct step *largest = safepoint->path.steps;

	for (size_t i = 1; i < safepoint->path.count; i++) {
		if (safepoint->path.steps[i].ns > largest->ns)
			largest = &safepoint->path.steps[i];
	}
	*verdict = (struct verdict){.step = *largest, .thread_ns = largest->ns};
	verdict->step.ns = logged->total_ns;
	if (largest->phase == PHASE_REACH) {
		explain_reach(verdict, safepoint, logged, arena);
	} else if (largest->phase == PHASE_AT) {
		explain_operation(verdict, logged);
	} else if (largest->phase == PHASE_CLEANUP) {
		verdict->subject = "cleanup";
		verdict->detail = "the VM's cleanup tasks before the operation";
		verdict->advice = "From JDK 9, -Xlog:safepoint+cleanup times each task.";
	} else {
		verdict->subject = "leaving the safepoint";
		verdict->detail = "the VM thread was slow to finish waking the threads";
		verdict->advice = TRACE_IT;
	}
}

static struct interval make_interval(int32_t tid, int64_t begin_ns, int64_t ns, bool idle)
{
	return (struct interval){begin_ns, begin_ns + ns, tid, -1, CAUSE_UNEXPLAINED, idle, NULL};
}

static struct lane make_lane(const struct episode_thread *thread, int64_t begin_ns,
			     struct arena *arena)
{
	struct interval *intervals = arena_alloc(arena, 3 * sizeof(*intervals));
	int64_t arrive_ns = thread->ns[METRIC_ARRIVE], stopped_ns = thread->ns[METRIC_STOPPED];
	int64_t resume_ns = MIN(MAX(thread->ns[METRIC_RESUME], 0), stopped_ns);
	size_t count = 0;

	if (thread->waited_for)
		intervals[count++] = make_interval(thread->tid, begin_ns, arrive_ns, false);
	if (stopped_ns > 0)
		intervals[count++] = make_interval(thread->tid, begin_ns + arrive_ns,
						   stopped_ns - resume_ns, true);
	if (resume_ns > 0)
		intervals[count++] =
			make_interval(thread->tid, begin_ns + arrive_ns + stopped_ns - resume_ns,
				      resume_ns, false);
	return (struct lane){thread->tid, NULL, intervals, count};
}

static const struct timeline *make_timeline(const struct episode *safepoint, struct arena *arena)
{
	const struct path *path = &safepoint->path;
	struct timeline *timeline = arena_alloc(arena, sizeof(*timeline));
	struct interval *critical = arena_alloc(arena, path->count * sizeof(*critical));
	struct lane *lanes = arena_alloc(arena, (safepoint->thread_count + 1) * sizeof(*lanes));
	int64_t now_ns = safepoint->begin_ns;
	size_t count = 0;

	for (enum phase phase = 0; phase <= PHASE_COUNT; phase++) {
		timeline->starts_ns[phase] = now_ns;
		if (count == path->count || path->steps[count].phase != phase)
			continue;
		critical[count] =
			make_interval(path->steps[count].tid, now_ns, path->steps[count].ns, false);
		now_ns = critical[count++].end_ns;
	}
	timeline->critical = critical;
	timeline->critical_count = count;

	struct interval whole = make_interval(0, safepoint->begin_ns, safepoint->total_ns, false);

	timeline->lanes = lanes;
	lanes[timeline->lane_count++] =
		(struct lane){0, "VM Thread", arena_copy(arena, &whole, 1, sizeof(whole)), 1};
	for (size_t i = 0; i < safepoint->thread_count; i++) {
		if (safepoint->threads[i].ns[METRIC_ARRIVE] == NS_UNKNOWN)
			continue;

		struct lane *lane = &lanes[timeline->lane_count++];

		*lane = make_lane(&safepoint->threads[i], safepoint->begin_ns, arena);
		if (lane->count)
			timeline->starts_ns[PHASE_COUNT] =
				MAX(timeline->starts_ns[PHASE_COUNT],
				    lane->intervals[lane->count - 1].end_ns);
	}
	return timeline;
}

void log_safepoint_emit(struct sink *next, const struct jvm_info *jvm,
			const struct event_logged *logged, int64_t start_ns, struct arena *scratch)
{
	struct episode safepoint;
	struct step steps[PHASE_COUNT];
	struct verdict verdict;
	size_t step_count = make_steps(logged, steps);

	episode_init(&safepoint, jvm);
	safepoint.handshake = logged->kind == KIND_HANDSHAKE;
	safepoint.operation = logged->operation;
	safepoint.has_begin = logged->begin_ns != NS_UNKNOWN;
	safepoint.begin_ns = safepoint.has_begin ? logged->begin_ns - start_ns : 0;
	safepoint.reach_ns = logged->reach_ns;
	safepoint.cleanup_ns = logged->cleanup_ns;
	safepoint.at_ns = logged->at_ns;
	safepoint.leave_ns = logged->leave_ns;
	safepoint.total_ns = logged->total_ns;
	safepoint.complete = logged->complete && logged->total_ns != NS_UNKNOWN && step_count;
	safepoint.log_passes = logged->passes;
	if (logged->thread_count || next->wishes.timelines)
		arena_reset(scratch);
	if (logged->thread_count)
		add_threads(&safepoint, logged, scratch);
	if (safepoint.complete) {
		/* No part of it is known to be work. */
		safepoint.delay_ns = safepoint.cause_ns[CAUSE_UNEXPLAINED] = logged->total_ns;
		safepoint.abnormal = safepoint.delay_ns >= ABNORMAL_DELAY_NS;
		safepoint.path = (struct path){steps, step_count};
		judge(&verdict, &safepoint, logged, scratch);
		safepoint.verdicts = &verdict;
		safepoint.verdict_count = 1;
		if (next->wishes.timelines && safepoint.has_begin)
			safepoint.timeline = make_timeline(&safepoint, scratch);
	}
	sink_call(next, safepoint, &safepoint);
}
