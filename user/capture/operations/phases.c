/*
 * A collection's phases: from the collector's own timers where those explain most of the pause,
 * and else from samples of its workers.
 */
#include "capture/operations/internal.h"

#define SHORTEST_TIMED_NS NS_PER_MS
/* The timers and the stamps are read at slightly different instants. */
#define TIMER_SLACK_NS (200 * NS_PER_US)
#define LEAST_TIMED_SHARE 10
#define MOST_UNTIMED_SHARE 4
#define SAME_TICK_NS (2 * NS_PER_MS)
#define FEWEST_TICKS 3

static void close_tick(struct worker_samples *samples)
{
	uint32_t all = 0;

	for (int phase = 0; phase < GC_PHASE_COUNT; phase++)
		all += samples->in_tick[phase];
	for (int phase = 0; all && phase < GC_PHASE_COUNT; phase++)
		samples->ticks[phase] += (double)samples->in_tick[phase] / all;
	memset(samples->in_tick, 0, sizeof(samples->in_tick));
}

static void count_worker(struct worker_samples *samples, pid_t tid, enum gc_phase phase)
{
	samples->of_workers++;
	samples->idle += phase == GC_IDLE;
	for (int32_t i = 0; i < samples->worker_count; i++)
		if (samples->workers[i] == tid)
			return;
	if (samples->worker_count < MAX_SAMPLED_WORKERS)
		samples->workers[samples->worker_count++] = tid;
}

void phases_note_sample(struct operations *operations, const struct record_worker *record)
{
	struct worker_samples *samples = &operations->samples;
	int phase =
		collector_phase_of_stack(operations->collector, (const uint64_t *)record->pcs,
					 MIN(record->depth, WORKER_FRAMES), record->leaf_caller);

	if (phase < 0)
		return;
	if (samples->episode != record->episode)
		*samples = (struct worker_samples){.episode = record->episode};
	if ((int64_t)record->head.time - samples->tick_ns > SAME_TICK_NS) {
		close_tick(samples);
		samples->tick_ns = (int64_t)record->head.time;
	}
	samples->in_tick[phase]++;
	if ((pid_t)record->head.tid != operations->target->decoder.vm_thread && phase != GC_CLEANUP)
		count_worker(samples, (pid_t)record->head.tid, phase);
}

static bool sampled_phases(struct worker_samples *samples, const struct event_end *end,
			   int64_t work_ns, struct phase_times *times)
{
	double all = 0;

	if (samples->episode != end->id)
		return false;
	close_tick(samples);
	if (end->cleanup_ns)
		samples->ticks[GC_CLEANUP] = 0;
	for (int phase = 0; phase < GC_PHASE_COUNT; phase++)
		all += samples->ticks[phase];
	if (all < FEWEST_TICKS)
		return false;
	for (int phase = 0; phase < GC_PHASE_COUNT; phase++)
		times->ns[phase] = (int64_t)((double)work_ns * samples->ticks[phase] / all);
	times->workers = times->busy_workers = MAX(samples->worker_count, 1);
	if (samples->of_workers)
		times->busy_workers =
			busy_workers(times->workers, (double)samples->idle / samples->of_workers);
	times->evacuation_failed = times->ns[GC_EVACUATION_FAILURE];
	return true;
}

/* Timers that cover next to nothing say nothing, and more than the pause means a misreading. */
static bool timed_phases(struct collector *collector, const uint64_t numbers[MANAGER_COUNT],
			 int64_t work_ns, struct phase_times *times)
{
	struct phase_times one;
	int64_t timed_ns = 0;

	for (int manager = 0; manager < MANAGER_COUNT; manager++) {
		if (!numbers[manager] ||
		    !collector_timed_phases(collector, manager, numbers[manager], &one))
			continue;
		for (int phase = 0; phase < GC_PHASE_COUNT; phase++) {
			if (one.ns[phase] < 0)
				return false;
			timed_ns = add_saturating(timed_ns, one.ns[phase]);
			one.ns[phase] = add_saturating(one.ns[phase], times->ns[phase]);
		}
		*times = one;
	}
	times->ns[GC_OTHER] = MAX(work_ns - timed_ns, 0);
	return timed_ns >= work_ns / LEAST_TIMED_SHARE && timed_ns <= work_ns + TIMER_SLACK_NS;
}

static int by_time(const void *a, const void *b)
{
	const struct gc_phase_time *first = a, *second = b;

	return COMPARE(second->ns, first->ns) ?: COMPARE(first->phase, second->phase);
}

static void list_phases(const struct phase_times *times, struct described *described)
{
	struct collection *gc = &described->gc;

	for (int phase = 0; phase < GC_PHASE_COUNT; phase++)
		if (times->ns[phase])
			described->phases[gc->phase_count++] =
				(struct gc_phase_time){phase, times->ns[phase]};
	qsort(described->phases, gc->phase_count, sizeof(*described->phases), by_time);
	gc->phases = described->phases;
}

void phases_describe(struct operations *operations, const struct event_end *end,
		     const uint64_t numbers[MANAGER_COUNT], struct described *described)
{
	int64_t began = end->cleanup_ns ?: end->sync_ns;
	int64_t work_ns = (end->leave_ns ?: end->end_ns) - began;
	struct phase_times timed = {0}, sampled = {0};

	if (!end->sync_ns || began < end->sync_ns || work_ns < SHORTEST_TIMED_NS)
		return;

	bool is_timed = timed_phases(operations->collector, numbers, work_ns, &timed);
	bool is_sampled = sampled_phases(&operations->samples, end, work_ns, &sampled);
	struct phase_times *best =
		is_timed && !(is_sampled && timed.ns[GC_OTHER] > work_ns / MOST_UNTIMED_SHARE)
			? &timed
			: &sampled;
	const struct phase_times *team = best->workers ? best : &sampled;

	if (!is_timed && !is_sampled)
		return;
	described->gc.evacuation_failed |=
		(is_timed && timed.evacuation_failed) || sampled.evacuation_failed;
	described->gc.workers = team->workers;
	described->gc.busy_workers = team->busy_workers;
	best->ns[GC_CLEANUP] += began - end->sync_ns;
	list_phases(best, described);
}
