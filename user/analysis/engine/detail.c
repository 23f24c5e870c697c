#include "analysis/engine/detail.h"

#include <inttypes.h>

#include "analysis/engine/offenders.h"
#include "analysis/engine/samples.h"

/* Fewer faults than this are no part of the story. */
#define NOTABLE_FAULTS 10

struct sleep_reason detail_sleep(const struct piece *piece)
{
	if (piece->span && piece->span->state == SPAN_ASLEEP)
		return piece->span->sleep.reason;
	return (struct sleep_reason){.kind = SLEEP_NONE};
}

const char *detail_subject(const struct piece *piece)
{
	if (piece->throttle)
		return piece->throttle->path;
	if (piece->reclaim)
		return piece->reclaim->cgroup;
	return detail_sleep(piece).subject;
}

static bool is_culprits(const struct inquiry *inquiry, const struct piece *piece)
{
	return piece->tid == inquiry->verdict->step.tid && inquiry_share(inquiry, piece);
}

/* Many short waits for one file outweigh one longer wait for another. */
static const struct piece *most_typical_piece(const struct inquiry *inquiry)
{
	const struct piece *typical = inquiry->longest;
	struct table sums = {0};
	int64_t largest = 0;

	vec_each(piece, &inquiry->path->pieces) {
		if (!is_culprits(inquiry, piece))
			continue;

		uint64_t key = table_key(detail_subject(piece), detail_sleep(piece).kind);
		int64_t sum = (intptr_t)table_get(&sums, key) + inquiry_share(inquiry, piece);

		table_put(&sums, key, (void *)(intptr_t)sum);
		if (sum > largest) {
			largest = sum;
			typical = piece;
		}
	}
	table_free(&sums, NULL);
	return typical;
}

/* During the culprit's time on the path, whatever that time was put down to. */
static int64_t count_faults(const struct inquiry *inquiry)
{
	double faults = 0;

	vec_each(piece, &inquiry->path->pieces) {
		const struct span *span = piece->span;

		if (piece->tid == inquiry->verdict->step.tid && piece->phase != PHASE_RESUME &&
		    span && span->state == SPAN_RUNNING && span->end != ONGOING &&
		    span->run.counted_from < span->end)
			faults += (double)span->run.counters.faults *
				  (double)overlap(piece->begin, piece->end, span->run.counted_from,
						  span->end) /
				  (double)(span->end - span->run.counted_from);
	}
	return (int64_t)faults;
}

static void add_stack(struct inquiry *inquiry, bool in_fault)
{
	struct verdict *verdict = inquiry->verdict;
	int64_t end = 0;

	vec_each(piece, &inquiry->path->pieces)
		if (piece->tid == verdict->step.tid && piece->phase == PHASE_REACH)
			end = piece->end;

	const struct sample *sample =
		samples_typical(tracks_find(inquiry->evidence->tracks, verdict->step.tid),
				inquiry->path->starts[PHASE_REACH], end, in_fault);

	if (!sample || verdict->step.phase != PHASE_REACH)
		return;
	verdict->stack = sample->frames;
	verdict->depth = sample->depth;
	verdict->method = sample_method(sample);
}

static void describe_running(struct inquiry *inquiry, struct text *detail)
{
	struct verdict *verdict = inquiry->verdict;
	int64_t faults = count_faults(inquiry);

	if (verdict->work) {
		verdict->subject = inquiry->safepoint->operation;
		return;
	}
	/* Small delays can add up to a slow safepoint, and then no code is to blame for it. */
	if (verdict->thread_ns >= ABNORMAL_DELAY_NS)
		add_stack(inquiry, false);
	if (verdict->depth)
		verdict->subject = verdict->method ?: verdict->stack[0].name;
	if (faults >= NOTABLE_FAULTS)
		text_addf(detail, "with %" PRId64 " page faults", faults);
}

static void describe_fault(struct inquiry *inquiry, struct text *detail)
{
	struct sleep_reason sleep = detail_sleep(inquiry->longest);

	add_stack(inquiry, sleep.kind != SLEEP_NONE);
	if (sleep.kind == SLEEP_FILE_FAULT) {
		text_addf(detail, "%s %s",
			  sleep.role == ROLE_PERF_DATA ? "the JVM's hsperfdata file"
						       : "mapped file",
			  sleep.subject ?: "(name not known)");
	} else if (sleep.kind == SLEEP_SWAP_FAULT) {
		text_add(detail, inquiry->verdict->subject = "swap");
	} else if (sleep.kind == SLEEP_MOVED_FAULT) {
		text_add(detail, inquiry->verdict->subject = "memory that the kernel was moving");
	} else if (sleep.kind == SLEEP_ANONYMOUS_FAULT) {
		text_add(detail, inquiry->verdict->subject = "first touch of memory");
	} else {
		inquiry->verdict->subject = inquiry->verdict->method;
		text_addf(detail, "%" PRId64 " page faults that needed no I/O, as on first touch",
			  count_faults(inquiry));
	}
}

static void describe_throttle(const struct inquiry *inquiry, struct text *detail)
{
	const struct event_throttle *throttle = inquiry->longest->throttle;

	text_addf(detail, "CPU quota of cgroup %s (%g of %g ms) had run out", throttle->path ?: "?",
		  (double)throttle->quota_ns / NS_PER_MS, (double)throttle->period_ns / NS_PER_MS);
}

static void describe_reclaim(const struct piece *piece, struct text *detail)
{
	if (piece->reclaim && piece->reclaim->compaction)
		text_add(detail, "compaction, to find contiguous memory");
	else if (piece->reclaim && piece->reclaim->cgroup)
		text_addf(detail, "memory cgroup %s, or one above it, was at its limit",
			  piece->reclaim->cgroup);
	else if (piece->reclaim)
		text_add(detail, "the host was short of free memory");
}

static void describe_sleep(const struct piece *piece, struct text *detail)
{
	static const char *const leads[] = {
		[SLEEP_SIGNAL] = "a stop signal",
		[SLEEP_DEBUGGER] = "a debugger",
		[SLEEP_FREEZER] = "the cgroup freezer",
	};
	struct sleep_reason sleep = detail_sleep(piece);

	if (sleep.signal)
		text_addf(detail, "SIG%s from %s", sigabbrev_np(sleep.signal) ?: "?",
			  sleep.subject ? "" : "its terminal");
	else if (sleep_is_stop(sleep.kind))
		text_addf(detail, "%s%s", leads[sleep.kind], sleep.subject ? ": " : "");
	else if (sleep.role == ROLE_LOG)
		text_add(detail, "the JVM's own log, ");
	else if (sleep.role == ROLE_OUTPUT)
		text_add(detail, "the JVM's own stdout or stderr, ");
	else if (sleep.kind == SLEEP_KERNEL_LOCK && !sleep.subject)
		text_add(detail, "one in the kernel, such as mmap_lock");
	text_add(detail, sleep.role == ROLE_HEAP_FILE ? "the lock of ZGC's heap file" : sleep.subject ?: "");
	if (sleep.pid)
		text_addf(detail, " (pid %d)", sleep.pid);
}

/* Says so when most of the cause's time is on the path because its thread held a named lock. */
static void describe_lock(struct inquiry *inquiry, struct text *detail)
{
	const struct piece *holding = NULL;
	int64_t held = 0;

	vec_each(piece, &inquiry->path->pieces) {
		if (!piece->waiter || !piece->lock || !inquiry_share(inquiry, piece) ||
		    (holding && holding->lock != piece->lock))
			continue;
		holding = piece;
		held += inquiry_share(inquiry, piece);
	}
	if (!holding || held < inquiry->verdict->step.ns / 2)
		return;
	inquiry->verdict->held_lock = true;
	inquiry->verdict->subject = holding->lock;
	text_addf(detail, "%swhile it held %s, which \"%s\" waited for", detail->length ? "; " : "",
		  holding->lock, tracks_name(inquiry->evidence->tracks, holding->waiter) ?: "?");
}

void detail_add(struct inquiry *inquiry)
{
	struct verdict *verdict = inquiry->verdict;
	struct text detail = {0};

	if (verdict->step.cause != CAUSE_RUNQUEUE)
		inquiry->longest = most_typical_piece(inquiry);
	verdict->subject = detail_subject(inquiry->longest);
	switch (verdict->step.cause) {
	case CAUSE_RUNNING:
		describe_running(inquiry, &detail);
		break;
	case CAUSE_RUNQUEUE:
		offenders_describe(inquiry, &detail);
		break;
	case CAUSE_THROTTLED:
		describe_throttle(inquiry, &detail);
		break;
	case CAUSE_PAGE_FAULT:
		describe_fault(inquiry, &detail);
		break;
	case CAUSE_RECLAIM:
		describe_reclaim(inquiry->longest, &detail);
		break;
	default:
		describe_sleep(inquiry->longest, &detail);
	}
	if (!verdict->work)
		describe_lock(inquiry, &detail);
	if (detail.length)
		verdict->detail = arena_strdup(inquiry->arena, text_str(&detail));
	text_free(&detail);
}
