#include "capture/decode/cpu_uses.h"

#include <stdlib.h>

/* The older turns say too little about a stretch that holds fewer of them than this. */
#define FEWEST_OLDER_TURNS 8
/* A search for an idle CPU reads every log, so it rests for this long for each CPU. */
#define SEARCH_PAUSE_NS (100 * NS_PER_US)

/* The last stretch of one CPU that went out. Threads that waited side by side need it only once. */
struct emitted {
	int64_t since, until;
};

struct series {
	const struct turn *turns;
	const __u64 *count;
	uint64_t size;
};

/* A walk through one CPU's turns, which has got as far as `at`. */
struct walk {
	struct cpu_uses *uses;
	uint32_t cpu;
	int64_t at;
	struct event_sink *out; /* may be NULL */
	int64_t idle_ns;
};

static uint64_t written(const struct series *series)
{
	return __atomic_load_n(series->count, __ATOMIC_ACQUIRE);
}

/* The next turn may be half written, over the oldest one. */
static uint64_t oldest(const struct series *series)
{
	return MAX(written(series) + 1, series->size) - series->size;
}

static int64_t end_of(const struct series *series, uint64_t index)
{
	return (int64_t)series->turns[index % series->size].end;
}

/* The instant from which it has every turn. */
static int64_t start_of(const struct series *series)
{
	uint64_t index = oldest(series);

	return index ? end_of(series, index) : 0;
}

static uint64_t first_after(const struct series *series, int64_t time)
{
	uint64_t low = oldest(series), high = written(series);

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (end_of(series, middle) <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void take_turn(struct walk *walk, struct turn turn, int64_t until)
{
	int64_t end = MIN((int64_t)turn.end, until);
	struct event event;

	if (end <= walk->at)
		return;
	turn.comm[COMM_BYTES - 1] = '\0';
	event.type = EVENT_CPU_USE;
	event.jvm = 0;
	event.time_ns = end;
	event.cpu_use = (struct event_cpu_use){(int32_t)walk->cpu, turn.pid, turn.tid, walk->at,
					       .name = turn.comm};
	if (walk->out && walk->uses->names && turn.pid > 0)
		event.cpu_use.names = walk->uses->names(walk->uses, &turn, end - walk->at);
	if (walk->out)
		walk->out->event(walk->out, &event);
	if (!turn.tid)
		walk->idle_ns += end - walk->at;
	walk->at = end;
}

/* What the series no longer has is skipped. */
static void walk_series(struct walk *walk, const struct series *series, int64_t until)
{
	walk->at = MAX(walk->at, start_of(series));
	for (uint64_t i = first_after(series, walk->at); i < written(series) && walk->at < until;
	     i++) {
		struct turn turn = series->turns[i % series->size];

		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (i < oldest(series))
			walk->at = MAX(walk->at, start_of(series));
		else
			take_turn(walk, turn, until);
	}
}

static void walk_log(struct walk *walk, int64_t until)
{
	struct cpu_uses *uses = walk->uses;
	const struct cpu_log *log = &uses->logs[walk->cpu];
	struct series recent = {log->recent, &log->recent_count, RECENT_TURNS};
	struct series older = {log->older, &log->older_count, OLDER_TURNS};
	int64_t overwritten = MIN(start_of(&recent), until);
	struct turn present;

	if (overwritten - walk->at >= (int64_t)FEWEST_OLDER_TURNS * OLDER_GRAIN_NS)
		walk_series(walk, &older, overwritten);
	walk_series(walk, &recent, until);
	if (walk->at >= until || !uses->present_turn(uses, walk->cpu, &present))
		return;
	/* The CPU may have changed hands just before that look. */
	walk_series(walk, &recent, until);
	take_turn(walk, present, until);
}

static void emit_stretch(struct cpu_uses *uses, struct event_sink *out, uint32_t cpu, int64_t since,
			 int64_t until)
{
	if (since < until)
		walk_log(&(struct walk){.uses = uses, .cpu = cpu, .at = since, .out = out}, until);
}

void cpu_uses_of_wait(struct cpu_uses *uses, struct event_sink *out, uint32_t cpu, int64_t since,
		      int64_t until)
{
	if (cpu >= uses->count || since < 0 || since >= until)
		return;
	if (!uses->emitted)
		uses->emitted = xcalloc(uses->count, sizeof(*uses->emitted));

	struct emitted *emitted = &uses->emitted[cpu];

	if (since > emitted->until || until < emitted->since)
		*emitted = (struct emitted){since, since};
	emit_stretch(uses, out, cpu, since, emitted->since);
	emit_stretch(uses, out, cpu, emitted->until, until);
	*emitted = (struct emitted){MIN(since, emitted->since), MAX(until, emitted->until)};
}

static bool was_idle(struct cpu_uses *uses, uint32_t cpu, int64_t since, int64_t until)
{
	struct walk walk = {.uses = uses, .cpu = cpu, .at = since};

	walk_log(&walk, until);
	return walk.idle_ns > (until - since) / 2;
}

void cpu_uses_of_idle_cpu(struct cpu_uses *uses, struct event_sink *out, uint32_t waited_for,
			  int64_t since, int64_t until)
{
	if (until < uses->next_search || since < 0 || since >= until)
		return;
	for (uint32_t i = 0; i < uses->count; i++) {
		uint32_t cpu = (uses->last_idle + i) % uses->count;

		if (cpu != waited_for && was_idle(uses, cpu, since, until)) {
			uses->last_idle = cpu;
			return cpu_uses_of_wait(uses, out, cpu, since, until);
		}
	}
	uses->next_search = add_saturating(until, uses->count * SEARCH_PAUSE_NS);
}

void cpu_uses_forget(struct cpu_uses *uses)
{
	free(uses->emitted);
	uses->emitted = NULL;
}
