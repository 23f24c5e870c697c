#include "model/episode.h"

void episode_init(struct episode *episode, const struct jvm_info *jvm, enum episode_kind kind)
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
		.held_ns = NS_UNKNOWN,
		.lost_ns = NS_UNKNOWN,
		.longest_ns = NS_UNKNOWN,
		.open_ns = NS_UNKNOWN,
	};

	*episode = blank;
	episode->jvm = jvm;
	episode->kind = kind;
}

void episode_init_stall(struct episode *episode, const struct jvm_info *jvm,
			const struct holdup *holdup)
{
	episode_init(episode, jvm, KIND_STALL);
	episode->holdup = holdup;
	episode->operation = holdup_kinds[holdup->kind].name;
	episode->abnormal = true;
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

	for (size_t i = 0; i < count; i++)
		verdict_copy(arena, &copy[i]);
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

struct episode *episode_copy(struct arena *arena, const struct episode *episode)
{
	struct episode *copy = arena_copy(arena, episode, 1, sizeof(*copy));
	struct episode_thread *threads =
		arena_copy(arena, episode->threads, episode->thread_count, sizeof(*threads));

	for (size_t i = 0; i < episode->thread_count; i++) {
		threads[i].name = arena_strdup(arena, threads[i].name);
		threads[i].poll_kind = arena_strdup(arena, threads[i].poll_kind);
	}
	copy->threads = threads;
	copy->operation = arena_strdup(arena, episode->operation);
	copy->requester.thread = arena_strdup(arena, episode->requester.thread);
	copy->requester.process = arena_strdup(arena, episode->requester.process);
	copy->requester.stack =
		frames_copy(arena, episode->requester.stack, episode->requester.depth);
	copy->request_path = copy_path(arena, episode->request_path);
	copy->path = copy_path(arena, episode->path);
	copy->resume_path = copy_path(arena, episode->resume_path);
	copy->verdicts = copy_verdicts(arena, episode->verdicts, episode->verdict_count);
	if (episode->gc) {
		struct collection gc = collection_copy(arena, episode->gc);

		copy->gc = arena_copy(arena, &gc, 1, sizeof(gc));
	}
	if (episode->holdup)
		copy->holdup = holdup_copy(arena, episode->holdup);
	if (episode->killer) {
		struct sleep_reason killer = *episode->killer;

		killer.subject = arena_strdup(arena, killer.subject);
		copy->killer = arena_copy(arena, &killer, 1, sizeof(killer));
	}
	if (episode->timeline)
		copy->timeline = copy_timeline(arena, episode->timeline);
	return copy;
}

const struct episode_thread *episode_thread_of(const struct episode *episode,
					       const struct verdict *verdict)
{
	for (size_t i = 0; i < episode->thread_count; i++)
		if (episode->threads[i].tid == verdict->step.tid)
			return &episode->threads[i];
	return NULL;
}

/* Where the JDK asks for reasons of its own, it is the caller. */
static bool is_way_into_vm(const char *method)
{
	static const char *const packages[] = {"java.", "javax.", "jdk.", "sun.", "com.sun."};

	if (starts_with(method, "java.nio.Bits.") || strstr(method, ".GC$Daemon."))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(packages); i++)
		if (starts_with(method, packages[i]))
			return true;
	return false;
}

const struct frame *requester_caller(const struct requester *requester)
{
	for (size_t i = 0; i < requester->depth; i++)
		if (frame_is_java(&requester->stack[i]) &&
		    !is_way_into_vm(requester->stack[i].name))
			return &requester->stack[i];
	return NULL;
}
