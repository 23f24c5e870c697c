#include "analysis/join/log_stall.h"

#include <stdlib.h>

/* A thread's next wait may seem to begin so long before its last has ended: stamps are rounded. */
#define STAMP_ERROR_NS NS_PER_MS
/* A wait is compared with so many of the threads before it. */
#define SEARCHED_THREADS 128

/* The threads of a stall. Instants count from the logged stall's begin. */
struct roll {
	struct victim *victims;
	int64_t *ends_ns; /* of each one's last wait */
	size_t count;
	int64_t begin_ns, end_ns, longest_ns, thread_ns;
};

/* A log has only names. Threads may share one, but no thread has two waits at once. */
static size_t find_thread(struct roll *roll, const struct logged_wait *wait)
{
	for (size_t i = roll->count; i-- && roll->count - i <= SEARCHED_THREADS;) {
		if (roll->ends_ns[i] <= wait->after_ns + STAMP_ERROR_NS &&
		    same_text(roll->victims[i].name, wait->thread))
			return i;
	}
	roll->victims[roll->count] =
		(struct victim){.name = wait->thread, .begin_ns = wait->after_ns};
	return roll->count++;
}

static void add_wait(struct roll *roll, const struct logged_wait *wait)
{
	size_t thread = find_thread(roll, wait);

	roll->victims[thread].ns = add_saturating(roll->victims[thread].ns, wait->ns);
	roll->ends_ns[thread] = wait->after_ns + wait->ns;
	roll->begin_ns = MIN(roll->begin_ns, wait->after_ns);
	roll->end_ns = MAX(roll->end_ns, roll->ends_ns[thread]);
	roll->longest_ns = MAX(roll->longest_ns, wait->ns);
	roll->thread_ns = add_saturating(roll->thread_ns, wait->ns);
}

static int worst_first(const void *left, const void *right)
{
	const struct victim *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: COMPARE(a->begin_ns, b->begin_ns);
}

static struct roll call_roll(const struct event_log_stall *logged, int64_t threshold_ns,
			     struct arena *scratch)
{
	struct roll roll = {
		.victims = arena_alloc(scratch, logged->wait_count * sizeof(*roll.victims)),
		.ends_ns = arena_alloc(scratch, logged->wait_count * sizeof(*roll.ends_ns)),
		.begin_ns = INT64_MAX,
	};

	for (size_t i = 0; i < logged->wait_count; i++) {
		if (logged->waits[i].ns >= threshold_ns)
			add_wait(&roll, &logged->waits[i]);
	}
	qsort(roll.victims, roll.count, sizeof(*roll.victims), worst_first);
	return roll;
}

/* A log does not say how many threads went on working, so all of its length counts as lost. */
static void give(struct sink *next, struct episode episode, const struct roll *roll,
		 const struct event_log_stall *logged)
{
	bool has_holder = logged->kind == STALL_JNI_CRITICAL;
	struct step step = {.cause = has_holder ? CAUSE_UNEXPLAINED : CAUSE_COLLECTOR,
			    .thread = has_holder ? logged->holder : roll->victims->name,
			    .ns = roll->end_ns - roll->begin_ns};
	struct verdict verdict = {
		.step = step,
		.thread_ns = step.ns,
		.problem = holdup_kinds[logged->kind].problem,
		.lost_ns = MAX(roll->end_ns - MAX(roll->begin_ns, logged->overlap_ns), 0),
		.waited_ns = roll->longest_ns,
		.has_evidence = true,
		.subject = episode.holdup->subject,
	};

	episode.total_ns = episode.delay_ns = episode.cause_ns[step.cause] = step.ns;
	episode.lost_ns = verdict.lost_ns;
	episode.longest_ns = roll->longest_ns;
	episode.complete = episode.abnormal = true;
	episode.path = (struct path){&step, 1};
	episode.verdicts = &verdict;
	episode.verdict_count = 1;
	sink_call(next, episode, &episode);
}

void log_stall_emit(struct sink *next, const struct jvm_info *jvm,
		    const struct event_log_stall *logged, int64_t start_ns, struct arena *scratch)
{
	arena_reset(scratch);

	struct roll roll = call_roll(
		logged, next->wishes.logged_stall_ns ?: DEFAULT_STALL_THRESHOLD_NS, scratch);
	int64_t origin_ns = logged->begin_ns == NS_UNKNOWN ? 0 : logged->begin_ns - start_ns;
	struct holder holder = {.name = logged->holder, .kind = logged->kind};
	struct holdup holdup = {
		.kind = logged->kind,
		.heap_wait = logged->heap_wait,
		.subject = heap_wait_names[logged->heap_wait],
		.victims = roll.victims,
		.victim_count = MIN(roll.count, MAX_VICTIMS),
		.thread_count = (int64_t)roll.count,
		.thread_ns = roll.thread_ns,
		.holders = &holder,
		.holder_count = holder.name != NULL,
	};
	struct episode episode;

	if (!roll.count)
		return;
	for (size_t i = 0; i < roll.count; i++)
		roll.victims[i].begin_ns += origin_ns;
	episode_init_stall(&episode, jvm, &holdup);
	episode.has_begin = logged->begin_ns != NS_UNKNOWN;
	episode.begin_ns = episode.has_begin ? origin_ns + roll.begin_ns : 0;
	give(next, episode, &roll, logged);
}
