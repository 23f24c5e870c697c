#include "samples.h"

#include <string.h>

#include "unit.h"

#define VM_TID 100
#define WORK_NS (100 * NS_PER_US)

const struct jvm_info sample_jvm = {
	.id = 1, .pid = 42, .main = "Shop", .version = "21.0.4", .traceable = true};

static struct lane make_lane(struct arena *arena, int32_t tid, const char *name, enum cause cause,
			     const int64_t times[3])
{
	const struct interval intervals[] = {
		{.begin_ns = times[0], .end_ns = times[1], .tid = tid, .cpu = 1, .cause = cause},
		{.begin_ns = times[1], .end_ns = times[2], .tid = tid, .cpu = -1, .idle = true},
	};

	return (struct lane){tid, name, arena_copy(arena, intervals, 2, sizeof(*intervals)), 2};
}

static void add_threads(struct arena *arena, struct episode *safepoint, size_t count)
{
	const struct step *culprit = &safepoint->verdicts->step;
	struct episode_thread *threads = arena_alloc(arena, count * sizeof(*threads));
	struct lane *lanes = arena_alloc(arena, (count + 1) * sizeof(*lanes));
	struct timeline *timeline = arena_alloc(arena, sizeof(*timeline));
	int64_t begin = safepoint->begin_ns, end = begin + safepoint->total_ns;
	int64_t reached = begin + safepoint->reach_ns;

	lanes[0] = make_lane(arena, VM_TID, "VM Thread", CAUSE_RUNNING,
			     (int64_t[]){reached, end, end + 1});
	for (size_t i = 0; i < count; i++) {
		bool last = i + 1 == count;

		episode_thread_init(&threads[i], VM_TID + 1 + (int32_t)i,
				    last ? culprit->thread : arena_printf(arena, "pool-%zu", i));
		threads[i].waited_for = true;
		threads[i].ns[METRIC_ARRIVE] = last ? safepoint->reach_ns : 1 + (int64_t)i;
		lanes[i + 1] =
			make_lane(arena, threads[i].tid, threads[i].name,
				  last ? culprit->cause : CAUSE_RUNNING,
				  (int64_t[]){begin, begin + threads[i].ns[METRIC_ARRIVE], end});
	}

	const struct interval critical[] = {lanes[count].intervals[0], lanes[0].intervals[0]};

	*timeline = (struct timeline){
		{begin, begin, reached, reached, end, end, end},   lanes, count + 1,
		arena_copy(arena, critical, 2, sizeof(*critical)), 2,	  0};
	safepoint->timeline = timeline;
	safepoint->threads = threads;
	safepoint->thread_count = count;
}

struct episode *sample_safepoint(struct arena *arena, int64_t begin_ns, int64_t delay_ns,
				 enum cause cause, const char *thread, size_t threads)
{
	static const struct frame stack[] = {{"Ledger.checksum", 0, FRAME_COMPILED, 4},
					     {"Ledger.handle", 88, FRAME_INTERPRETED, 0}};
	const struct step steps[] = {
		{PHASE_REACH, cause, VM_TID + (int32_t)threads, false, thread, delay_ns},
		{PHASE_AT, CAUSE_RUNNING, VM_TID, false, "VM Thread", WORK_NS},
	};
	struct episode *safepoint = arena_alloc(arena, sizeof(*safepoint));
	struct verdict *verdict = arena_alloc(arena, sizeof(*verdict));

	*verdict =
		(struct verdict){.step = steps[0], .thread_ns = delay_ns, .subject = "batch-job"};
	if (cause == CAUSE_RUNNING) {
		verdict->subject = verdict->method = stack[0].name;
		verdict->stack = stack;
		verdict->depth = ARRAY_SIZE(stack);
	}
	episode_init(safepoint, &sample_jvm, KIND_SAFEPOINT);
	safepoint->operation = "ThreadDump";
	safepoint->begin_ns = begin_ns;
	safepoint->has_begin = safepoint->complete = true;
	safepoint->abnormal = delay_ns >= ABNORMAL_DELAY_NS;
	safepoint->reach_ns = safepoint->delay_ns = safepoint->cause_ns[cause] = delay_ns;
	safepoint->at_ns = safepoint->work_ns = WORK_NS;
	safepoint->total_ns = delay_ns + WORK_NS;
	safepoint->path = (struct path){arena_copy(arena, steps, 2, sizeof(*steps)), 2};
	safepoint->verdicts = verdict;
	safepoint->verdict_count = 1;
	add_threads(arena, safepoint, threads);
	return safepoint;
}

void capture_open(struct captured *captured)
{
	captured->file = open_memstream(&captured->text, &captured->length);
	assert_non_null(captured->file);
}

void sample_start(struct sink *view)
{
	const struct trace_start start = {.wall_ns = 1700000000 * NS_PER_S, .live = true};

	sink_call(view, start, &start);
	sink_call(view, jvm, &sample_jvm);
}

void capture_end(struct captured *captured, struct sink *view, const struct summary *summary)
{
	assert_int_equal(view->end(view, summary), 0);
	assert_int_equal(fclose(captured->file), 0);
}

size_t count_occurrences(const char *text, const char *part)
{
	const char *end = text + strlen(text);
	size_t count = 0, length = strlen(part);

	for (; (size_t)(end - text) >= length; text++)
		count += *text == *part && memcmp(text, part, length) == 0;
	return count;
}
