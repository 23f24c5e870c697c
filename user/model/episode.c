#include "model/episode.h"

void episode_init(struct episode *safepoint, const struct jvm_info *jvm)
{
	static const struct episode blank = {
		.reach_ns = NS_UNKNOWN,
		.cleanup_ns = NS_UNKNOWN,
		.at_ns = NS_UNKNOWN,
		.leave_ns = NS_UNKNOWN,
		.total_ns = NS_UNKNOWN,
		.request_ns = NS_UNKNOWN,
		.delay_ns = NS_UNKNOWN,
		.work_ns = NS_UNKNOWN,
		.open_ns = NS_UNKNOWN,
	};

	*safepoint = blank;
	safepoint->jvm = jvm;
}

void episode_thread_init(struct episode_thread *thread, int32_t tid, const char *name)
{
	*thread = (struct episode_thread){.tid = tid,
					  .name = name,
					  .logged_arrive_ns = NS_UNKNOWN,
					  .arrive_runqueue_ns = NS_UNKNOWN};
	for (int metric = 0; metric < METRIC_COUNT; metric++)
		thread->ns[metric] = NS_UNKNOWN;
}

static struct path copy_path(struct arena *arena, struct path path)
{
	struct step *steps = arena_copy(arena, path.steps, path.count, sizeof(*steps));

	for (size_t i = 0; i < path.count; i++)
		steps[i].thread = arena_strdup(arena, steps[i].thread);
	return (struct path){steps, path.count};
}

static struct verdict *copy_verdicts(struct arena *arena, const struct verdict *from, size_t count)
{
	struct verdict *copy = arena_copy(arena, from, count, sizeof(*copy));

	for (size_t i = 0; i < count; i++) {
		copy[i].step.thread = arena_strdup(arena, from[i].step.thread);
		copy[i].subject = arena_strdup(arena, from[i].subject);
		copy[i].detail = arena_strdup(arena, from[i].detail);
		copy[i].method = arena_strdup(arena, from[i].method);
		copy[i].advice = arena_strdup(arena, from[i].advice);
		copy[i].stack = frames_copy(arena, from[i].stack, from[i].depth);
	}
	return copy;
}

static struct interval *copy_intervals(struct arena *arena, const struct interval *from,
				       size_t count)
{
	struct interval *copy = arena_copy(arena, from, count, sizeof(*copy));

	for (size_t i = 0; i < count; i++)
		copy[i].label = arena_strdup(arena, from[i].label);
	return copy;
}

static struct timeline *copy_timeline(struct arena *arena, const struct timeline *from)
{
	struct timeline *copy = arena_copy(arena, from, 1, sizeof(*copy));
	struct lane *lanes = arena_copy(arena, from->lanes, from->lane_count, sizeof(*lanes));

	for (size_t i = 0; i < from->lane_count; i++) {
		lanes[i].name = arena_strdup(arena, lanes[i].name);
		lanes[i].intervals = copy_intervals(arena, lanes[i].intervals, lanes[i].count);
	}
	copy->lanes = lanes;
	copy->critical = copy_intervals(arena, from->critical, from->critical_count);
	return copy;
}

struct episode *episode_copy(struct arena *arena, const struct episode *safepoint)
{
	struct episode *copy = arena_copy(arena, safepoint, 1, sizeof(*copy));
	struct episode_thread *threads =
		arena_copy(arena, safepoint->threads, safepoint->thread_count, sizeof(*threads));

	for (size_t i = 0; i < safepoint->thread_count; i++) {
		threads[i].name = arena_strdup(arena, threads[i].name);
		threads[i].poll_kind = arena_strdup(arena, threads[i].poll_kind);
	}
	copy->threads = threads;
	copy->operation = arena_strdup(arena, safepoint->operation);
	copy->requester = arena_strdup(arena, safepoint->requester);
	copy->request_path = copy_path(arena, safepoint->request_path);
	copy->path = copy_path(arena, safepoint->path);
	copy->resume_path = copy_path(arena, safepoint->resume_path);
	copy->verdicts = copy_verdicts(arena, safepoint->verdicts, safepoint->verdict_count);
	if (safepoint->timeline)
		copy->timeline = copy_timeline(arena, safepoint->timeline);
	return copy;
}
