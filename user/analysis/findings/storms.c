/*
 * Episodes that are each too short to notice, and so many that they add up.
 *
 * Each kind of episode is tallied by the second. As a second ends, the operations that are frequent
 * in it are raging, if the second as a whole is stormy. A storm seldom starts or stops with a
 * second, so an operation's episodes count where it rages, and in the second on either side. They
 * are claimed at once, and added to a sum that the next report empties.
 */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/findings/finder.h"
#include "base/table.h"
#include "model/operation.h"

/* A second is stormy with both. */
#define MIN_EPISODES 50
#define MIN_NS (5 * NS_PER_MS)
/* By now every episode of a second has been delivered. */
#define SETTLED_NS (3 * NS_PER_S)

/* Later ones count in the totals, but cannot be named. */
#define OPERATIONS 8
#define ASKERS 8
#define THREAD_BYTES 128

struct asker {
	int32_t tid;
	int64_t count;
	char name[THREAD_BYTES];
};

struct operation {
	uint64_t key; /* of its name */
	char name[OPERATION_BYTES];
	int64_t count, total_ns, lost_ns, longest_ns;
	int64_t first_ns, span_ns;
	bool is_raging, is_counted;
	size_t asker_count;
	struct asker askers[ASKERS];
};

struct tally {
	int64_t begin_ns, count, total_ns;
	bool is_stormy;
	size_t operation_count;
	struct operation operations[OPERATIONS];
};

/* Of one kind of episode. */
struct weather {
	struct tally seconds[2]; /* the current one and the one before, in turn */
	bool current;
	struct tally sum;
	bool has_raged; /* since the last report: if not, the sum is only the tail of a storm */
};

#define each_operation(operation, tally)                        \
	for (struct operation *operation = (tally)->operations; \
	     operation < (tally)->operations + (tally)->operation_count; operation++)

static struct operation *find_operation(struct tally *tally, uint64_t key)
{
	each_operation(operation, tally)
	{
		if (operation->key == key)
			return operation;
	}
	return NULL;
}

/* NULL where there is no room. */
static struct operation *get_operation(struct tally *tally, uint64_t key, const char *name,
				       int64_t now_ns)
{
	struct operation *operation = find_operation(tally, key);

	if (operation || tally->operation_count == OPERATIONS)
		return operation;
	operation = &tally->operations[tally->operation_count++];
	memset(operation, 0, offsetof(struct operation, askers));
	copy_name(operation->name, sizeof(operation->name), name);
	operation->key = key;
	operation->first_ns = now_ns;
	return operation;
}

static void count_requests(struct operation *operation, int32_t tid, const char *name,
			   int64_t count)
{
	size_t i = 0;

	while (i < operation->asker_count && operation->askers[i].tid != tid)
		i++;
	if (i == ASKERS)
		return;

	struct asker *asker = &operation->askers[i];

	if (i == operation->asker_count) {
		operation->asker_count++;
		asker->tid = tid;
		asker->count = 0;
	}
	asker->count += count;
	/* A thread's full name may only be known later. */
	copy_name(asker->name, sizeof(asker->name), name);
}

static void clear(struct tally *tally)
{
	tally->count = tally->total_ns = 0;
	tally->is_stormy = false;
	tally->operation_count = 0;
}

/* Frequent collections are charged to what causes them: a full heap, allocation, or a caller. */
static void claim(const struct finder_context *context, enum episode_kind kind,
		  const struct operation *operation)
{
	struct claim claim = {
		.jvm = context->jvm,
		.problem = kinds[kind].storm,
		.kind = kind,
		.operation = name_or_null(operation->name),
		.ns = operation->lost_ns,
		.count = operation->count,
		.longest_ns = operation->longest_ns,
	};

	if (!(operation_info(claim.operation)->traits & OPERATION_COLLECTS))
		sink_call(context->sink, claim, &claim);
}

static void add_to_sum(struct tally *sum, const struct operation *from)
{
	struct operation *to = get_operation(sum, from->key, from->name, from->first_ns);

	sum->count += from->count;
	add_amount(&sum->total_ns, from->total_ns);
	if (!to)
		return;
	to->count += from->count;
	to->first_ns = MIN(to->first_ns, from->first_ns);
	add_amount(&to->total_ns, from->total_ns);
	add_amount(&to->span_ns, from->span_ns);
	for (size_t i = 0; i < from->asker_count; i++)
		count_requests(to, from->askers[i].tid, from->askers[i].name,
			       from->askers[i].count);
}

/* Counts the operations of `counted` that rage in `where`, which may be the same second. */
static void count_raging(struct weather *weather, const struct finder_context *context,
			 enum episode_kind kind, struct tally *counted, struct tally *where)
{
	if (!where->is_stormy)
		return;
	each_operation(operation, counted)
	{
		const struct operation *there = find_operation(where, operation->key);

		if (operation->is_counted || !there || !there->is_raging)
			continue;
		operation->is_counted = true;
		add_to_sum(&weather->sum, operation);
		claim(context, kind, operation);
	}
}

NOINLINE static void end_second(struct weather *weather, const struct finder_context *context,
				enum episode_kind kind)
{
	struct tally *second = &weather->seconds[weather->current];
	struct tally *before = &weather->seconds[!weather->current];

	second->is_stormy = second->count >= MIN_EPISODES && second->total_ns >= MIN_NS;
	each_operation(operation, second)
	{
		operation->is_raging =
			second->is_stormy && operation->count >= second->count / OPERATIONS;
		weather->has_raged |= operation->is_raging;
	}
	count_raging(weather, context, kind, second, second);
	if (second->begin_ns - before->begin_ns < 2 * NS_PER_S) {
		count_raging(weather, context, kind, second, before);
		count_raging(weather, context, kind, before, second);
	}
	weather->current = !weather->current;
	clear(before);
}

FLATTEN static void note_episode(void *state, const struct finder_context *context,
				 const struct episode *episode)
{
	struct weather *weather = (struct weather *)state + episode->kind;
	struct tally *second = &weather->seconds[weather->current];
	struct operation *operation;

	/* A collection with no operation's name could not be told from the others later. */
	if (!kinds[episode->kind].storm || !episode->has_begin || episode->begin_ns < 0 ||
	    (episode->gc && !episode->operation))
		return;
	if (second->count && llabs(episode->begin_ns - second->begin_ns) >= NS_PER_S) {
		end_second(weather, context, episode->kind);
		second = &weather->seconds[weather->current];
	}
	if (!second->count++)
		second->begin_ns = episode->begin_ns;
	add_amount(&second->total_ns, episode->total_ns);
	operation = get_operation(second, table_key(episode->operation, 0), episode->operation,
				  episode->begin_ns);
	if (!operation)
		return;
	operation->count++;
	add_amount(&operation->total_ns, episode->total_ns);
	add_amount(&operation->lost_ns, episode->lost_ns);
	operation->longest_ns = MAX(operation->longest_ns, episode->longest_ns);
	operation->span_ns =
		add_saturating(MAX(episode->begin_ns - operation->first_ns, 0), episode->total_ns);
	if (episode->requester.tid)
		count_requests(operation, episode->requester.tid, episode->requester.thread, 1);
}

static void add_top_asker(struct storm *storm, const struct operation *operation)
{
	for (size_t i = 0; i < operation->asker_count; i++) {
		if (operation->askers[i].count <= storm->requested)
			continue;
		storm->thread = operation->askers[i].name;
		storm->tid = operation->askers[i].tid;
		storm->requested = operation->askers[i].count;
	}
}

static void write_finding(struct tally *sum, const struct finder_context *context,
			  enum episode_kind kind)
{
	struct finding finding =
		finding_blank(context->jvm, problems[kinds[kind].storm].name, FINDING_STORM);
	struct storm *storm = &finding.storm;
	const struct operation *top = sum->operations;

	each_operation(operation, sum)
	{
		if (operation->count > top->count)
			top = operation;
	}
	finding.begin_ns = top->first_ns;
	storm->kind = kind;
	storm->operation = name_or_null(top->name);
	storm->count = top->count;
	storm->total_ns = top->total_ns;
	storm->duration_ns = MAX(top->span_ns, NS_PER_US);
	storm->per_second = (int64_t)((double)top->count * NS_PER_S / (double)storm->duration_ns);
	storm->others = sum->count - top->count;
	storm->others_ns = sum->total_ns - top->total_ns;
	add_top_asker(storm, top);
	sink_call(context->sink, finding, &finding);
}

static void report(void *state, const struct finder_context *context, bool last)
{
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++) {
		struct weather *weather = (struct weather *)state + kind;
		const struct tally *second = &weather->seconds[weather->current];

		if (second->count && (last || context->now_ns - second->begin_ns > SETTLED_NS))
			end_second(weather, context, kind);
		if (weather->has_raged)
			write_finding(&weather->sum, context, kind);
		weather->has_raged = false;
		clear(&weather->sum);
	}
}

const struct finder storms = {
	.state_size = sizeof(struct weather[KIND_COUNT]),
	.episode = note_episode,
	.report = report,
};
