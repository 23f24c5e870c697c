/*
 * At trace level, each thread goes through up to five lines in a safepoint: the VM thread finds it
 * still running, it hits a poll, it blocks, the VM thread notices that, and it resumes. Any of them
 * may be missing, since each JDK writes other ones and a thread in native code writes none. So the
 * times are only noted as they come, and the report takes the best that there are.
 */
#include "logs/records/roll_call.h"

#define SLOT_COUNT (2 * ROLL_CALL_THREAD_LIMIT)
/* The VM thread sleeps for 1 ms between passes, and a stamp may be 1 ms off. */
#define USUAL_NOTICE_NS (2 * NS_PER_MS)

struct called_thread {
	struct logged_thread logged;
	uint16_t slot;
	int32_t last_pass; /* the last that had to look at it */
	int32_t blocking;  /* it was the nth to block; 0: it did not */
	bool resumed;
	int64_t running_ns, poll_ns, blocking_ns, noticed_ns, resumed_ns;
};

void roll_call_reset(struct roll_call *call)
{
	call->threads.count = call->at_barrier = 0;
	call->passes = call->blockings = 0;
	call->passes_are_implied = call->has_silent_thread = call->overflowed = false;
	call->disarmed_ns = NS_UNKNOWN;
}

/* A slot counts only if its thread points back to it, so a reset need not clear the slots. */
static struct called_thread *find(struct roll_call *call, int32_t tid, bool add)
{
	uint16_t slot = (uint32_t)tid * 2654435761U >> 16;

	if (!call->slots)
		call->slots = xcalloc((size_t)SLOT_COUNT, sizeof(*call->slots));
	for (; call->slots[slot] < call->threads.count; slot++) {
		struct called_thread *thread = &call->threads.items[call->slots[slot]];

		if (thread->slot != slot)
			break;
		if (thread->logged.tid == tid)
			return thread;
	}
	call->overflowed |= add && call->threads.count == ROLL_CALL_THREAD_LIMIT;
	if (!add || call->overflowed)
		return NULL;
	call->slots[slot] = call->threads.count;
	*vec_push(&call->threads) = (struct called_thread){
		.logged = {.tid = tid},
		.slot = slot,
		.running_ns = NS_UNKNOWN,
		.poll_ns = NS_UNKNOWN,
		.blocking_ns = NS_UNKNOWN,
		.noticed_ns = NS_UNKNOWN,
		.resumed_ns = NS_UNKNOWN,
	};
	return vec_last(&call->threads);
}

static void note_awaited(struct roll_call *call, struct called_thread *thread, bool each_pass)
{
	thread->logged.waited_for = true;
	if (!each_pass) {
		thread->last_pass = call->passes;
	} else if (thread->last_pass < INT32_MAX - 1) {
		call->passes_are_implied = true;
		call->passes = MAX(call->passes, thread->last_pass + 1);
		thread->last_pass++;
	}
}

static bool add_thread_line(struct roll_call *call, const struct log_line *line, int64_t time_ns)
{
	int32_t tid = line->thread.tid ? line->thread.tid : line->stamp.id;
	struct called_thread *thread = tid ? find(call, tid, line->kind != LINE_UNBLOCKING) : NULL;

	if (!thread)
		return false;
	if (line->kind == LINE_RUNNING || line->kind == LINE_NOTICED) {
		note_awaited(call, thread, line->thread.each_pass);
		call->has_silent_thread |= line->thread.calls_back;
		*(line->kind == LINE_RUNNING ? &thread->running_ns : &thread->noticed_ns) = time_ns;
	} else if (line->kind == LINE_POLL && !thread->blocking) {
		thread->poll_ns = time_ns;
		thread->logged.poll_kind = line->thread.poll_kind;
		thread->logged.poll_pc = line->thread.poll_pc;
	} else if (line->kind == LINE_BLOCKING && !thread->blocking) {
		thread->blocking = ++call->blockings;
		thread->blocking_ns = time_ns;
		call->at_barrier++;
	} else if (line->kind == LINE_UNBLOCKING && thread->blocking && !thread->resumed) {
		thread->resumed = true;
		thread->resumed_ns = time_ns;
		call->at_barrier--;
	} else {
		return false;
	}
	return true;
}

bool roll_call_add(struct roll_call *call, const struct log_line *line)
{
	int64_t time_ns = log_stamp_time(&line->stamp);

	if (line->kind == LINE_PASS)
		call->passes += call->passes < INT32_MAX - 1;
	else if (line->kind == LINE_DISARMING)
		call->disarmed_ns = time_ns;
	else
		return add_thread_line(call, line, time_ns);
	return true;
}

/* When it stopped by its own line. One that left for native code writes none until it is back. */
static int64_t own_stop_ns(const struct called_thread *thread)
{
	int64_t stop_ns = thread->blocking ? thread->blocking_ns : thread->poll_ns;

	if (thread->noticed_ns != NS_UNKNOWN && stop_ns > thread->noticed_ns)
		return NS_UNKNOWN;
	return stop_ns == NS_UNKNOWN || thread->blocking ? stop_ns
							 : MAX(stop_ns, thread->running_ns);
}

static int64_t arrival_ns(const struct called_thread *thread)
{
	int64_t stop_ns = own_stop_ns(thread);

	return stop_ns != NS_UNKNOWN ? stop_ns : MAX(thread->noticed_ns, thread->running_ns);
}

static int64_t span(int64_t from_ns, int64_t to_ns)
{
	if (from_ns == NS_UNKNOWN || to_ns == NS_UNKNOWN)
		return NS_UNKNOWN;
	return MAX(to_ns - from_ns, 0);
}

/* Above 0 if `a` stopped after `b`, 0 if the log does not tell. Both were in the last pass. */
static inline int compare_stops(const struct called_thread *a, const struct called_thread *b)
{
	int64_t a_ns = own_stop_ns(a), b_ns = own_stop_ns(b);

	if (a_ns == b_ns && a->blocking && b->blocking)
		return COMPARE(a->blocking, b->blocking);
	return a_ns == NS_UNKNOWN || b_ns == NS_UNKNOWN ? 0 : COMPARE(a_ns, b_ns);
}

static const struct called_thread *last_to_stop(struct roll_call *call)
{
	const struct called_thread *last = NULL;

	vec_each(thread, &call->threads) {
		if (thread->logged.waited_for &&
		    (!last || thread->last_pass > last->last_pass ||
		     (thread->last_pass == last->last_pass && compare_stops(thread, last) > 0)))
			last = thread;
	}
	vec_each(thread, &call->threads) {
		if (last && thread != last && thread->logged.waited_for &&
		    thread->last_pass == last->last_pass && compare_stops(last, thread) <= 0)
			return NULL;
	}
	return last;
}

/* The last thread is named only if it was still running for most of the wait. */
static void find_culprit(struct roll_call *call, int64_t begin_ns, struct event_logged *logged)
{
	const struct called_thread *last = last_to_stop(call);
	int64_t ran_until_ns = NS_UNKNOWN;
	bool all_told = true;

	vec_each(thread, &call->threads) {
		if (!thread->logged.waited_for)
			continue;
		all_told &= own_stop_ns(thread) != NS_UNKNOWN;
		ran_until_ns = MAX(ran_until_ns, MAX(own_stop_ns(thread), thread->running_ns));
	}

	int64_t ran_ns = span(begin_ns, ran_until_ns);

	/* With no clock, a pass takes about a millisecond unless the VM thread is held up. */
	if (ran_ns == NS_UNKNOWN)
		ran_ns = call->passes * NS_PER_MS;
	if (logged->reach_ns - ran_ns <=
	    MAX(logged->reach_ns / 2, call->has_silent_thread ? 0 : USUAL_NOTICE_NS))
		logged->last_tid = last ? last->logged.tid : 0;
	else
		logged->noticed_late = all_told && ran_until_ns != NS_UNKNOWN;
}

void roll_call_report(struct roll_call *call, int64_t begin_ns, bool exact, int32_t running,
		      struct event_logged *logged)
{
	int32_t awaited = 0;

	call->result.count = 0;
	vec_each(thread, &call->threads) {
		if (!thread->logged.waited_for && !thread->blocking)
			continue;

		struct logged_thread *result = vec_push(&call->result);
		int64_t arrived_ns = exact ? arrival_ns(thread) : NS_UNKNOWN;

		*result = thread->logged;
		result->arrive_ns = span(begin_ns, arrived_ns);
		result->resume_ns =
			exact ? span(call->disarmed_ns, thread->resumed_ns) : NS_UNKNOWN;
		result->stopped_ns = span(arrived_ns, thread->resumed_ns);
		awaited += result->waited_for;
	}
	logged->threads = call->result.items;
	logged->thread_count = call->result.count;
	/* The pass that finds every thread stopped writes no line. */
	logged->passes = call->passes + call->passes_are_implied;
	if (logged->complete && awaited && !call->overflowed && awaited >= running)
		find_culprit(call, begin_ns, logged);
}

void roll_call_free(struct roll_call *call)
{
	vec_free(&call->threads);
	vec_free(&call->result);
	free(call->slots);
}
