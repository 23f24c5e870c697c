/* Safepoints that are each too short to notice, and so many that they add up. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/findings/finder.h"

/* A second is stormy with both. */
#define MIN_SAFEPOINTS 50
#define MIN_STOPPED_NS (5 * NS_PER_MS)
/* By now every safepoint of a second has been delivered. */
#define SETTLED_NS (3 * NS_PER_S)

/* Later ones count in the totals, but cannot be named. */
#define OPERATIONS 8
#define REQUESTERS 8
#define THREAD_BYTES 128

struct asker {
	int32_t tid;
	int64_t count;
	char name[THREAD_BYTES];
};

struct operation {
	char name[OPERATION_BYTES];
	int64_t count, total_ns;
	int64_t first_ns, span_ns;
	size_t requester_count;
	struct asker requesters[REQUESTERS];
};

struct tally {
	int64_t begin_ns, count, total_ns;
	size_t operation_count;
	struct operation operations[OPERATIONS];
};

struct storm {
	struct tally seconds[2]; /* the current one and the one before, in turn */
	bool current, was_stormy;
	/* The stormy seconds since the last report, and those in which storms began and ended. */
	struct tally sum;
	bool found;
};

static struct operation *operation_named(struct tally *tally, const char *name, int64_t now_ns)
{
	struct operation *operation = tally->operations;

	for (; operation < tally->operations + tally->operation_count; operation++)
		if (!strncmp(operation->name, name, OPERATION_BYTES - 1))
			return operation;
	if (tally->operation_count == OPERATIONS)
		return NULL;
	tally->operation_count++;
	copy_name(operation->name, sizeof(operation->name), name);
	operation->count = operation->total_ns = operation->span_ns = 0;
	operation->requester_count = 0;
	operation->first_ns = now_ns;
	return operation;
}

static void count_requests(struct operation *operation, int32_t tid, const char *name,
			   int64_t count)
{
	struct asker *requester = operation->requesters;
	size_t i = 0;

	while (i < operation->requester_count && requester[i].tid != tid)
		i++;
	if (i == REQUESTERS)
		return;
	requester += i;
	if (i == operation->requester_count) {
		operation->requester_count++;
		requester->tid = tid;
		requester->count = 0;
	}
	requester->count += count;
	/* A thread's full name may only be known later. */
	copy_name(requester->name, sizeof(requester->name), name);
}

static void clear(struct tally *tally)
{
	tally->count = tally->total_ns = 0;
	tally->operation_count = 0;
}

/* Operations that are rare in this second leave the room to the storm's. */
static void move_second(struct tally *sum, struct tally *second, bool is_stormy)
{
	sum->count += second->count;
	add_amount(&sum->total_ns, second->total_ns);
	for (size_t i = 0; i < second->operation_count; i++) {
		const struct operation *from = &second->operations[i];
		size_t known = sum->operation_count;
		struct operation *to = operation_named(sum, from->name, from->first_ns);

		if (sum->operation_count > known &&
		    (!is_stormy || from->count < second->count / OPERATIONS)) {
			sum->operation_count = known;
			continue;
		}
		if (!to)
			continue;
		to->count += from->count;
		to->first_ns = MIN(to->first_ns, from->first_ns);
		add_amount(&to->total_ns, from->total_ns);
		add_amount(&to->span_ns, from->span_ns);
		for (size_t j = 0; j < from->requester_count; j++)
			count_requests(to, from->requesters[j].tid, from->requesters[j].name,
				       from->requesters[j].count);
	}
	clear(second);
}

static void end_second(struct storm *storm)
{
	struct tally *second = &storm->seconds[storm->current],
		     *before = &storm->seconds[!storm->current];
	bool is_stormy = second->count >= MIN_SAFEPOINTS && second->total_ns >= MIN_STOPPED_NS;
	bool adjacent = second->begin_ns - before->begin_ns < 2 * NS_PER_S;

	if (is_stormy || (storm->was_stormy && adjacent))
		move_second(&storm->sum, second, is_stormy);
	if (is_stormy && adjacent)
		move_second(&storm->sum, before, false);
	storm->found |= is_stormy;
	storm->was_stormy = is_stormy;
	storm->current = !storm->current;
	clear(before);
}

static void note_safepoint(void *state, const struct episode *safepoint)
{
	struct storm *storm = state;
	struct tally *second = &storm->seconds[storm->current];
	struct operation *operation;

	if (second->count && llabs(safepoint->begin_ns - second->begin_ns) >= NS_PER_S) {
		end_second(storm);
		second = &storm->seconds[storm->current];
	}
	if (!second->count++)
		second->begin_ns = safepoint->begin_ns;
	add_amount(&second->total_ns, safepoint->total_ns);
	operation = operation_named(second, safepoint->operation ? safepoint->operation : "",
				    safepoint->begin_ns);
	if (!operation)
		return;
	operation->count++;
	add_amount(&operation->total_ns, safepoint->total_ns);
	operation->span_ns = add_saturating(MAX(safepoint->begin_ns - operation->first_ns, 0),
					    safepoint->total_ns);
	if (safepoint->requester.tid)
		count_requests(operation, safepoint->requester.tid, safepoint->requester.thread, 1);
}

static const char *advice_for(const char *operation, const struct jvm_info *jvm)
{
	/* Setting -Xmn would keep G1 from sizing it for its pause goal. */
	static const char young_is_full[] =
		"The young generation fills too fast: allocate less, or give it more room (-Xms, -Xmx, and -Xmn if that is set).";
	static const struct {
		const char *part, *advice;
	} cures[] = {
		{"ThreadDump",
		 "Each Thread.getAllStackTraces or ThreadMXBean dump stops every thread: take them less often, or sample with JFR or async-profiler."},
		{"StackTrace",
		 "An agent takes stacks at safepoints: lower its rate, or sample with JFR or async-profiler."},
		{"Deadlocks",
		 "Each ThreadMXBean deadlock check stops every thread: run it less often."},
		{"PrintThreads",
		 "Each jstack or SIGQUIT stops every thread: send them less often."},
		{"RedefineClasses",
		 "Have the agent redefine its classes in one batch, or at start-up."},
		{"ForMetadata",
		 "Metaspace keeps filling: raise -XX:MetaspaceSize and any -XX:MaxMetaspaceSize, or define fewer classes."},
		{"ForAllocation", young_is_full},
		{"FailedAllocation", young_is_full},
		{"IncCollectionPause", young_is_full},
	};

	if (strstr(operation, "Bias") &&
	    (!jvm->flag_count || jvm_info_flag_is_set(jvm, "UseBiasedLocking")))
		return "Locks are being unbiased one by one: use -XX:-UseBiasedLocking.";
	for (size_t i = 0; i < ARRAY_SIZE(cures); i++)
		if (strstr(operation, cures[i].part))
			return cures[i].advice;
	return operation[0] ? "Find what asks for this operation, and make it ask less often."
			    : NULL;
}

static void add_requester(struct draft *draft, const struct operation *operation)
{
	const struct asker *top = operation->requesters;

	if (!operation->requester_count)
		return;
	for (size_t i = 1; i < operation->requester_count; i++)
		if (operation->requesters[i].count > top->count)
			top = &operation->requesters[i];
	text_addf(&draft->text, " \"%s\" (tid %d) asked for %" PRId64 " of them.", top->name,
		  top->tid, top->count);
	draft_text(draft, "thread", top->name);
	draft_number(draft, "tid", top->tid);
	draft_number(draft, "requested", top->count);
}

static void write_finding(const struct tally *sum, const struct subject *subject)
{
	const struct operation *top = sum->operations;
	struct draft draft = {0};
	int64_t span_ns, rate;

	for (size_t i = 1; i < sum->operation_count; i++)
		if (sum->operations[i].count > top->count)
			top = &sum->operations[i];
	span_ns = MAX(top->span_ns, NS_PER_US);
	rate = (int64_t)((double)top->count * NS_PER_S / (double)span_ns);
	text_addf(&draft.text,
		  "%" PRId64 " %s%ssafepoints in %s (%" PRId64
		  " a second) stopped the JVM for %s, %d%% of that time.",
		  top->count, top->name, top->name[0] ? " " : "", DURATION(span_ns), rate,
		  DURATION(top->total_ns), percent(top->total_ns, span_ns));
	draft_text(&draft, "operation", top->name[0] ? top->name : NULL);
	draft_number(&draft, "safepoints", top->count);
	draft_number(&draft, "total_ns", top->total_ns);
	draft_number(&draft, "duration_ns", span_ns);
	draft_number(&draft, "per_second", rate);
	add_requester(&draft, top);
	if (sum->count - top->count >= MIN_SAFEPOINTS)
		text_addf(&draft.text, " %" PRId64 " others took %s more.", sum->count - top->count,
			  DURATION(sum->total_ns - top->total_ns));
	draft_advise(&draft, advice_for(top->name, subject->jvm));
	draft_report(&draft, subject, "safepoint-storm", top->first_ns);
}

static void report(void *state, const struct subject *subject, bool last)
{
	struct storm *storm = state;
	const struct tally *second = &storm->seconds[storm->current];

	if (second->count && (last || subject->now_ns - second->begin_ns > SETTLED_NS))
		end_second(storm);
	if (storm->found && storm->sum.operation_count)
		write_finding(&storm->sum, subject);
	storm->found = false;
	clear(&storm->sum);
}

const struct finder safepoint_storm = {
	.state_size = sizeof(struct storm),
	.safepoint = note_safepoint,
	.report = report,
};
