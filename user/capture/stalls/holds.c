#include "capture/stalls/holds.h"

#include <sys/syscall.h>

#include "capture/decode/sleeps.h"
#include "capture/decode/thread_names.h"

static enum holder_state state_in_call(int syscall)
{
	switch (syscall) {
	case SYS_accept:
	case SYS_accept4:
	case SYS_epoll_pwait:
	case SYS_pselect6:
#ifdef SYS_epoll_wait /* AArch64 has only the forms that take a signal mask */
	case SYS_epoll_wait:
	case SYS_select:
#endif
		return HOLDER_IDLE;
		/* A socket with a timeout is polled, for a connection as for an answer. */
#ifdef SYS_poll
	case SYS_poll:
#endif
	case SYS_ppoll:
	case SYS_futex:
		return HOLDER_MAYBE_IDLE;
	default:
		return HOLDER_ASLEEP;
	}
}

/* Only of a sleep that still goes on can more than the kind be found out. */
static struct holder_span span_of(enum doing doing, int syscall, int64_t begin, int64_t end)
{
	struct holder_span span = {begin, end, HOLDER_ASLEEP, {.kind = SLEEP_OTHER}};

	if (doing == DOING_QUEUE || doing == DOING_OWN_QUEUE) {
		span.state = doing == DOING_QUEUE ? HOLDER_QUEUED : HOLDER_BEHIND_OWN;
		span.sleep.kind = SLEEP_NONE;
	} else if (doing == DOING_IDLE || doing == DOING_UNSORTED || doing == DOING_PINNED) {
		span.state = state_in_call(syscall);
	} else if (doing == DOING_NAP) {
		span.sleep.kind = SLEEP_TIMER;
	} else if (doing == DOING_KERNEL) {
		span.sleep.kind = syscall < 0 ? SLEEP_FILE_FAULT : SLEEP_IO;
	} else {
		/*
		 * The whole process is stopped, as at a safepoint, and nobody is to blame for it.
		 */
		span.state = doing > DOING_HALTED ? HOLDER_WAITING : HOLDER_PAUSED;
	}
	return span;
}

static int by_begin(const void *left, const void *right)
{
	const struct holder_span *a = left, *b = right;

	return COMPARE(a->begin_ns, b->begin_ns);
}

/* Returns how many there are in the hold. */
static size_t read_history(const struct record_held *record, struct holder_span *spans,
			   int64_t *known_from)
{
	size_t count = 0;

	*known_from = INT64_MAX;
	for (size_t i = 0; i < REMEMBERED_SPANS; i++) {
		const struct remembered_span *span = &record->history.spans[i];
		int64_t end = (int64_t)span->end, begin = end - span->microseconds * NS_PER_US;

		*known_from = MIN(*known_from, begin);
		if (end > (int64_t)record->begin)
			spans[count++] = span_of(span->doing, span->syscall, begin, end);
	}
	qsort(spans, count, sizeof(*spans), by_begin);
	return count;
}

/* Until a thread has had its turn, it is taken to be behind whom it mostly was of late. */
static enum doing likely_queue(const struct thread_history *history)
{
	int64_t lead = 0;

	for (const struct remembered_span *span = history->spans;
	     span < history->spans + REMEMBERED_SPANS; span++)
		if (span->doing == DOING_QUEUE || span->doing == DOING_OWN_QUEUE)
			lead += span->doing == DOING_QUEUE ? span->microseconds
							   : -(int64_t)span->microseconds;
	return lead > 0 ? DOING_QUEUE : DOING_OWN_QUEUE;
}

static struct holder_span current_span(struct stalls *stalls, const struct record_held *record)
{
	bool is_asleep = record->state == STATE_ASLEEP;
	struct holder_span span =
		span_of(is_asleep ? record->doing : likely_queue(&record->history),
			record->sleep.syscall, (int64_t)record->since, (int64_t)record->head.time);
	struct sleep_reason reason =
		sleeps_explain(&stalls->target->decoder, (pid_t)record->head.tid, &record->sleep);

	if (span.state == HOLDER_ASLEEP && record->doing != DOING_NAP && reason.kind != SLEEP_NONE)
		span.sleep = reason;
	return span;
}

void holds_record(struct stalls *stalls, const struct record_held *record)
{
	struct target *target = stalls->target;
	struct holder_span spans[REMEMBERED_SPANS + 1];
	struct event event = {.held = {.tid = (int32_t)record->head.tid,
				       .lock = record->lock,
				       .begin_ns = (int64_t)record->begin,
				       .spans = spans}};
	int64_t now = (int64_t)record->head.time;
	char mounted[JVM_NAME_BYTES];

	thread_names_see(&target->decoder, &record->head, &record->who, record->java_thread);
	event.held.span_count = read_history(record, spans, &event.held.known_from_ns);
	if (record->state != STATE_ON_CPU)
		spans[event.held.span_count++] = current_span(stalls, record);
	if (record->mounted && jvm_virtual_thread_name(stalls->waits, record->mounted, mounted))
		event.held.virtual_thread = mounted;
	target_emit(target, &event, EVENT_HELD, now);
}
