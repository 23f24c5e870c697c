/*
 * The walk goes backwards in time, since a sleep's waker is known only at its end. It is on one
 * thread at a time, and covers that thread's spans with pieces. At a sleep that another thread
 * ended, it moves to that waker, and comes back when it reaches the start of the sleep. At an idle
 * GC worker, it changes to a busy one, and stays there until that one is idle in its turn.
 */
#include "analysis/engine/blame.h"

#include "analysis/engine/gang.h"

/* The kernel charges system time by whole ticks, so the count of faults bounds the estimate. */
#define CHEAPEST_FAULT_NS 250
#define DEAREST_SMALL_FAULT_NS (10 * NS_PER_US)
#define DEAREST_HUGE_FAULT_NS (500 * NS_PER_US)
#define SEVERAL_TICKS_US 20000
#define TWO_TICKS_US 7000
/* Less than this is not worth taking from what the thread was plainly doing. */
#define SMALLEST_ESTIMATE_NS (100 * NS_PER_US)

/* A thread that the walk is on, until it gets back to `until`. */
struct stop {
	struct track *track;
	int32_t tid;
	int64_t until;
	const char *lock;
};

struct walk {
	const struct evidence *evidence;
	bool follow;
	enum phase phase;
	int64_t time; /* everything after it is covered */
	VEC(struct stop) waiters;
	struct stop on;
	struct gang gang;
	piece_list *pieces;
};

static struct piece *cover(struct walk *walk, int64_t begin, enum cause cause,
			   const struct span *span)
{
	struct piece *piece = vec_push(walk->pieces);
	const struct stop *holder = walk->waiters.count > 1 && walk->waiters.items[1].lock
					    ? &walk->waiters.items[1]
					    : &walk->on;

	*piece = (struct piece){
		.begin = begin,
		.end = walk->time,
		.tid = walk->on.tid,
		.phase = walk->phase,
		.cause = cause,
		/* A merged span keeps its length, but a waker or a phase may cut it anywhere. */
		.estimated = span && span->coarse,
		.span = span,
		.waiter = walk->waiters.count ? walk->waiters.items[0].tid : 0,
		.lock = holder->lock,
		.holder = holder->lock ? holder->tid : 0,
	};
	walk->time = begin;
	return piece;
}

/* Where it is not known on which CPU it waited, any that it may use will do. */
static bool is_held_by(const struct span *wait, const struct event_throttle *throttle)
{
	const struct event_switch_in *place = &wait->wait.place;
	int32_t cpu = throttle->cpu;

	if (!place->cgroup || throttle->cgroup != place->cgroup)
		return false;
	if (cpu == place->cpu || cpu == wait->wait.queued_on)
		return true;
	return wait->wait.queued_on < 0 && place->allowed_count > 1 &&
	       (cpu / 64 != place->cpu / 64 || (place->allowed >> (cpu & 63) & 1));
}

static void cover_wait(struct walk *walk, const struct span *span, int64_t begin)
{
	const throttle_list *throttles =
		span->wait.settled ? &walk->on.track->throttles : &walk->evidence->host->throttles;
	const struct event_throttle *covering = NULL;
	int64_t free_since = begin;

	vec_each(throttle, throttles) {
		if (throttle->begin_ns >= walk->time ||
		    (!span->wait.settled && !is_held_by(span, throttle)))
			continue;
		if (throttle->end_ns < walk->time)
			free_since = MAX(free_since, throttle->end_ns);
		else if (!covering || throttle->begin_ns < covering->begin_ns)
			covering = throttle;
	}
	if (covering)
		cover(walk, MAX(begin, covering->begin_ns), CAUSE_THROTTLED, span)->throttle =
			covering;
	else
		cover(walk, free_since, CAUSE_RUNQUEUE, span);
}

/* Covers a reclaim that the walk is in, or else moves `begin` up to the end of the one before. */
static bool cover_reclaim(struct walk *walk, const struct span *span, int64_t *begin)
{
	const struct track *track = walk->on.track;
	size_t earlier;

	vec_partition(earlier, &track->reclaims, reclaim, reclaim->begin < walk->time);
	if (!earlier)
		return false;

	const struct reclaim *reclaim = &track->reclaims.items[earlier - 1];

	if (reclaim->end < walk->time) {
		*begin = MAX(*begin, reclaim->end);
		return false;
	}
	cover(walk, MAX(*begin, reclaim->begin), CAUSE_RECLAIM, span)->reclaim = reclaim;
	return true;
}

static double fault_share(const struct run_counters *grown, int64_t counted_ns)
{
	double ticks_us = (double)grown->user_us + grown->system_us;
	double by_ticks = ticks_us ? grown->system_us / ticks_us : 0;
	bool is_sure = grown->system_us >= SEVERAL_TICKS_US ||
		       (grown->system_us >= TWO_TICKS_US && !grown->user_us);
	double dearest = is_sure ? DEAREST_HUGE_FAULT_NS : DEAREST_SMALL_FAULT_NS;
	double per_ns = (double)grown->faults / (double)counted_ns;

	return MAX(MIN(by_ticks, per_ns * dearest), per_ns * CHEAPEST_FAULT_NS);
}

static void cover_share(struct walk *walk, const struct span *span, int64_t begin, double ns,
			enum cause cause)
{
	if (ns >= SMALLEST_ESTIMATE_NS && walk->time > begin)
		cover(walk, walk->time - (int64_t)MIN(ns, (double)(walk->time - begin)), cause,
		      span)
			->estimated = true;
}

static void cover_run(struct walk *walk, const struct span *span, int64_t begin)
{
	const struct run_counters *grown = &span->run.counters;
	double length = (double)(walk->time - begin);

	if (span->end != ONGOING && span->run.counted_from < span->end) {
		int64_t counted_ns = span->end - span->run.counted_from;

		cover_share(walk, span, begin, length * fault_share(grown, counted_ns),
			    CAUSE_PAGE_FAULT);
		cover_share(walk, span, begin,
			    length * grown->stolen_us * NS_PER_US / (double)counted_ns,
			    CAUSE_STOLEN);
	}
	if (walk->time > begin)
		cover(walk, begin, CAUSE_RUNNING, span);
}

/* In an operation that is still going on nobody has woken the VM thread yet: take a busy worker. */
static int32_t find_busy_worker(const struct walk *walk, const struct span *sleep)
{
	vec_each(listed, &walk->evidence->tracks->with_history) {
		const struct track *track = *listed;

		if (!track->spans.count || span_is_sleep(vec_last(&track->spans), SLEEP_FUTEX))
			continue;
		vec_each(span, &track->spans)
			if (span->state == SPAN_ASLEEP && span->sleep.waker == walk->on.tid &&
			    span->end > sleep->begin - NS_PER_MS)
				return track->tid;
	}
	return 0;
}

/* Of a named lock, each release that woke somebody tells who held it since the one before. */
static int32_t find_holder(const struct walk *walk, const struct span *span, int64_t *since)
{
	const struct tracks *tracks = walk->evidence->tracks;
	const struct handoff *handoffs = tracks->handoffs.items;
	const char *lock = span->sleep.reason.subject;
	size_t next;

	if (!lock && span->end == ONGOING && walk->phase == PHASE_AT)
		return find_busy_worker(walk, span);
	if (!lock)
		return span->sleep.waker;
	vec_partition(next, &tracks->handoffs, handoff, handoff->time < walk->time);
	for (size_t i = next; i-- > 0 && handoffs[i].time > *since;)
		if (handoffs[i].lock == lock && handoffs[i].time < walk->time)
			*since = handoffs[i].time;
	for (; next < tracks->handoffs.count && handoffs[next].time <= span->end; next++)
		if (handoffs[next].lock == lock)
			return handoffs[next].holder;
	return span->sleep.waker;
}

static bool follow_waker(struct walk *walk, const struct span *span, int64_t begin)
{
	int32_t tid = walk->follow ? find_holder(walk, span, &begin) : 0;
	struct track *waker = tid ? tracks_find(walk->evidence->tracks, tid) : NULL;

	if (!waker || waker->on_path || waker == walk->on.track)
		return false;
	walk->on.track->on_path = true;
	*vec_push(&walk->waiters) = walk->on;
	walk->on = (struct stop){waker, tid, begin, span->sleep.reason.subject};
	return true;
}

/* The waker was idle just then, so it was not yet the one being waited for. */
static void cover_unknown_holder(struct walk *walk, int64_t begin)
{
	const struct stop *waiter = vec_last(&walk->waiters);
	struct piece *piece = cover(walk, begin, CAUSE_LOCK, NULL);

	piece->tid = waiter->tid;
	piece->span = track_span_at(waiter->track, begin);
	piece->waiter = 0;
}

enum cause cause_of_sleep(enum sleep_kind kind)
{
	switch (kind) {
	case SLEEP_SIGNAL:
	case SLEEP_DEBUGGER:
	case SLEEP_FREEZER:
		return CAUSE_STOPPED;
	case SLEEP_RECLAIM:
		return CAUSE_RECLAIM;
	case SLEEP_FILE_FAULT:
	case SLEEP_SWAP_FAULT:
	case SLEEP_MOVED_FAULT:
	case SLEEP_ANONYMOUS_FAULT:
		return CAUSE_PAGE_FAULT;
	case SLEEP_PROBE:
		return CAUSE_PROBE;
	case SLEEP_IO:
		return CAUSE_IO;
	case SLEEP_FUTEX:
	case SLEEP_KERNEL_LOCK:
		return CAUSE_LOCK;
	default:
		return CAUSE_UNEXPLAINED;
	}
}

static void cover_sleep(struct walk *walk, const struct span *span, int64_t begin)
{
	enum cause cause = cause_of_sleep(span->sleep.reason.kind);

	if (cause == CAUSE_LOCK && follow_waker(walk, span, begin))
		return;
	if (cause == CAUSE_LOCK && span->end == ONGOING && !span->sleep.reason.subject &&
	    walk->phase == PHASE_AT)
		cover(walk, begin, CAUSE_UNEXPLAINED, span);
	else if (walk->waiters.count && span_is_nap(span))
		cover_unknown_holder(walk, begin);
	else
		cover(walk, begin, cause, span);
}

/*
 * Changes from an idle worker to one that had work at this instant. If none had, the idle one was
 * all that the operation waited for, and `begin` moves up to where that began.
 */
static bool leave_idle_worker(struct walk *walk, const struct span *span, int64_t *begin)
{
	int64_t time = walk->time;

	if ((walk->phase != PHASE_AT && walk->phase != PHASE_CLEANUP) || !walk->waiters.count ||
	    walk->on.lock || span_idle_from(span) >= time)
		return false;
	*begin = MAX(*begin, span_idle_from(span));

	struct track *busy =
		gang_last_busy(&walk->gang, walk->evidence->tracks, walk->on.track, *begin, &time);

	if (busy && time < walk->time)
		*begin = time;
	if (!busy || time < walk->time)
		return false;
	walk->on.track = busy;
	walk->on.tid = busy->tid;
	return true;
}

static void cover_span(struct walk *walk, const struct span *span, int64_t begin)
{
	if (span->state == SPAN_RUNNABLE)
		cover_wait(walk, span, begin);
	else if (span->state == SPAN_ASLEEP && sleep_is_stop(span->sleep.reason.kind))
		cover(walk, begin, CAUSE_STOPPED, span);
	else if (cover_reclaim(walk, span, &begin))
		return;
	else if (span->state == SPAN_RUNNING)
		cover_run(walk, span, begin);
	else
		cover_sleep(walk, span, begin);
}

static void take_step(struct walk *walk)
{
	const struct span *span = track_span_at(walk->on.track, walk->time - 1);
	int64_t watched_since = walk->evidence->tracks->watched_since;
	int64_t begin = MAX(walk->on.until, span ? span->begin : watched_since);

	if (walk->time <= watched_since)
		cover(walk, walk->on.until, CAUSE_UNEXPLAINED, NULL)->unobserved = true;
	else if (!span)
		cover(walk, begin, CAUSE_UNEXPLAINED, NULL);
	else if (!leave_idle_worker(walk, span, &begin))
		cover_span(walk, span, begin);
}

static void walk_back(struct walk walk, int32_t tid, int64_t begin)
{
	size_t first = walk.pieces->count;

	walk.on = (struct stop){tracks_find(walk.evidence->tracks, tid), tid, begin, NULL};
	while (walk.time > begin || walk.waiters.count) {
		if (walk.time > walk.on.until) {
			take_step(&walk);
		} else {
			walk.on = walk.waiters.items[--walk.waiters.count];
			walk.on.track->on_path = false;
		}
	}
	vec_free(&walk.waiters);
	gang_free(&walk.gang);
	for (size_t last = walk.pieces->count; first + 1 < last; first++) {
		struct piece swapped = walk.pieces->items[--last];

		walk.pieces->items[last] = walk.pieces->items[first];
		walk.pieces->items[first] = swapped;
	}
}

void blame_path(const struct evidence *evidence, int32_t tid, enum phase phase, int64_t begin,
		int64_t end, piece_list *pieces)
{
	walk_back((struct walk){.evidence = evidence,
				.follow = true,
				.phase = phase,
				.time = end,
				.pieces = pieces},
		  tid, begin);
}

void blame_alone(const struct evidence *evidence, int32_t tid, int64_t begin, int64_t end,
		 piece_list *pieces)
{
	walk_back((struct walk){.evidence = evidence, .time = end, .pieces = pieces}, tid, begin);
}

size_t piece_uses(const struct evidence *evidence, const struct piece *wait,
		  const struct cpu_use **first)
{
	if (wait->span->wait.settled)
		return uses_between(&tracks_find(evidence->tracks, wait->tid)->rivals, wait->begin,
				    wait->end, first);
	return host_uses(evidence->host, wait->span->wait.queued_on, wait->begin, wait->end, first);
}
