/*
 * A pause is open from its first line until one gives its length. Its CPU times come after that,
 * and so do its phases in a log of JDK 8, so an ended pause still takes details until the next one
 * opens. It is then held, in case a safepoint's line follows and claims it: that takes as many of
 * the latest as fit into it. A pause that none claims is emitted alone, as `gc_only`.
 *
 * A pause can be logged inside another, and must not count twice. With numbers, the outer one ends
 * last and has the lower number. Without, it shows as a second, longer end that has no begin.
 */
#include "logs/records/collections.h"

#include <stdlib.h>

/* The VM thread may lose its CPU between the end of a safepoint and its line's stamp. */
#define LATE_STAMP_NS NS_PER_S
#define STAMP_ERROR_NS (2 * NS_PER_MS)
/* CPU and real times are counted in ticks of 10 ms. */
#define TICK_ERROR_NS (20 * NS_PER_MS)
#define STATED 101

static struct gc_pause *held_at(struct collections *collections, size_t index)
{
	return &collections->held[(collections->first + index) % HELD_PAUSE_LIMIT];
}

static struct gc_pause *latest(struct collections *collections)
{
	return collections->count ? held_at(collections, collections->count - 1) : NULL;
}

static bool has_ended(const struct gc_pause *pause)
{
	return pause->ns != NS_UNKNOWN;
}

static size_t count_ended(struct collections *collections)
{
	return collections->count - (collections->count && !has_ended(latest(collections)));
}

static struct gc_pause *drop_oldest(struct collections *collections)
{
	collections->count--;
	return &collections->held[collections->first++ % HELD_PAUSE_LIMIT];
}

static void emit_oldest(struct collections *collections, size_t count)
{
	for (struct log_record *record = &collections->record; count--;) {
		struct gc_pause *pause = drop_oldest(collections);
		struct line_times times = LINE_TIMES_NONE;

		times.total_ns = pause->ns;

		struct event_logged *logged =
			log_record_logged(record, NULL, &times, &pause->stamp);

		logged->gc_only = true;
		gc_pause_report(pause, &logged->gc);
		if (!pause->stamped_at_end)
			log_stamp_shift(&record->stamp, record->begun_ns);
		collections->out->record(collections->out, record);
	}
}

void collections_idle(struct collections *collections)
{
	if (!collections->has_safepoints)
		emit_oldest(collections, count_ended(collections));
}

/* The open pause, which is new unless it has been begun or has this number. */
static struct gc_pause *open_pause(struct collections *collections, int64_t id)
{
	struct gc_pause *pause = latest(collections);

	if (pause && !has_ended(pause)) {
		if (!pause->begun && pause->id != id)
			gc_pause_reset(pause, id);
		return pause;
	}
	if (collections->count == HELD_PAUSE_LIMIT)
		emit_oldest(collections, 1);
	collections->count++;
	gc_pause_reset(latest(collections), id);
	return latest(collections);
}

/* The pause that a detail is about; NULL if that is gone. */
static struct gc_pause *subject_of(struct collections *collections, const struct line_gc *gc)
{
	struct gc_pause *pause = latest(collections);

	if (gc->id != NO_GC_ID)
		return open_pause(collections, gc->id);
	return pause && pause->id == NO_GC_ID ? pause : NULL;
}

void collections_limit_heap(struct collections *collections, int64_t bytes)
{
	collections->heap_max_bytes = bytes;
	collections->heap_max_certainty = STATED;
}

/* A limit that moved with each rounded per cent would look like a heap that grows. */
static bool corrects_limit(const struct collections *collections, const struct line_gc *gc)
{
	int certainty = collections->heap_max_certainty;

	if (gc->percent <= certainty)
		return false;
	return !certainty || llabs(gc->capacity_bytes - collections->heap_max_bytes) >
				     collections->heap_max_bytes / certainty;
}

/* A line gives the heap's present size. Short of a stated limit, the largest so far stands in. */
static void set_heap(struct collections *collections, struct gc_pause *pause,
		     const struct line_gc *gc)
{
	if (gc->after_bytes == NS_UNKNOWN)
		return;
	if (corrects_limit(collections, gc)) {
		collections->heap_max_bytes = gc->capacity_bytes;
		collections->heap_max_certainty = gc->percent;
	} else if (!gc->percent) {
		collections->heap_max_bytes = MAX(collections->heap_max_bytes, gc->capacity_bytes);
	}
	pause->gc.heap_before_bytes =
		gc->before_bytes != NS_UNKNOWN ? gc->before_bytes : gc->after_bytes;
	pause->gc.heap_after_bytes = gc->after_bytes;
	pause->gc.heap_max_bytes = collections->heap_max_bytes ?: NS_UNKNOWN;
}

/* That of the concurrent cycle with this number, or else the last that was given without one. */
static const char *cause_of_cycle(const struct collections *collections, int64_t id)
{
	for (size_t i = ARRAY_SIZE(collections->causes); i--;) {
		const struct cycle_cause *cause = &collections->causes[i];

		if (cause->text[0] && (cause->id == id || cause->id == NO_GC_ID))
			return cause->text;
	}
	return NULL;
}

NOINLINE static void emit_cycle(struct collections *collections)
{
	struct gc_pause *cycle = &collections->cycle;
	struct log_record *record = &collections->record;

	if (cycle->gc.kind == COLLECTION_NONE)
		return;
	collections_idle(collections);
	log_record_start(record, EVENT_COLLECTED, &cycle->stamp)->collected.id = 0;
	gc_pause_report(cycle, &record->event.collected.gc);
	collections->out->record(collections->out, record);
	cycle->gc.kind = COLLECTION_NONE;
}

/* ZGC's line has a cause, and is the cycle's last. Shenandoah's may be followed by another. */
static void add_cycle(struct collections *collections, const struct log_line *line)
{
	struct gc_pause *cycle = &collections->cycle;

	if (cycle->id != line->gc.id)
		emit_cycle(collections);
	gc_pause_reset(cycle, line->gc.id);
	cycle->gc.kind = COLLECTION_CYCLE;
	cycle->stamp = line->stamp;
	gc_cause_set(cycle->cause, line->name ?: cause_of_cycle(collections, line->gc.id));
	set_heap(collections, cycle, &line->gc);
	if (collections->has_marked_old)
		cycle->gc.live_bytes = collections->old_live_bytes + collections->young_live_bytes;
	/* Shenandoah's heap is never much larger than what it holds, however far it may grow. */
	if (!collections->heap_max_certainty)
		cycle->gc.heap_max_bytes = NS_UNKNOWN;
	if (line->name)
		emit_cycle(collections);
}

static void add_cause(struct collections *collections, const struct log_line *line)
{
	struct cycle_cause *cause = &collections->causes[line->gc.kind == COLLECTION_FULL];

	emit_cycle(collections);
	cause->id = line->gc.id;
	gc_cause_set(cause->text, line->name);
}

static void name_pause(struct gc_pause *pause, const struct log_line *line, const char *cause)
{
	pause->id = line->gc.id;
	pause->gc.kind = line->gc.kind;
	pause->gc.evacuation_failed |= line->gc.failed;
	gc_cause_set(pause->cause, cause);
}

static bool begin_pause(struct collections *collections, const struct log_line *line,
			const char *cause)
{
	struct gc_pause *pause = open_pause(collections, line->gc.id);
	bool interrupts = pause->begun && line->gc.id == NO_GC_ID;

	/* -XX:+CMSScavengeBeforeRemark */
	if (interrupts && pause->gc.kind == COLLECTION_REMARK)
		return true;
	if (interrupts)
		gc_pause_reset(pause, NO_GC_ID);
	name_pause(pause, line, cause);
	pause->begun = true;
	pause->stamp = line->stamp;
	return !interrupts;
}

static void set_length(struct collections *collections, struct gc_pause *pause,
		       const struct line_gc *gc)
{
	pause->ns = gc->ns;
	pause->gc.user_ns = gc->user_ns;
	pause->gc.sys_ns = gc->sys_ns;
	set_heap(collections, pause, gc);
	collections->has_pauses = true;
}

static void add_whole_pause(struct collections *collections, const struct log_line *line)
{
	const struct line_gc *gc = &line->gc;
	struct gc_pause *pause = latest(collections);
	bool is_outer = pause && has_ended(pause) &&
			line_gc_encloses(gc, pause->id, pause->gc.kind, pause->ns);
	uint8_t kind = is_outer ? pause->gc.kind : gc->kind;

	if (!is_outer)
		pause = open_pause(collections, gc->id);
	name_pause(pause, line, line->name ?: cause_of_cycle(collections, gc->id));
	pause->gc.kind = kind;
	pause->stamped_at_end = gc->id != NO_GC_ID;
	if (pause->stamped_at_end || !pause->begun)
		pause->stamp = line->stamp;
	set_length(collections, pause, gc);
	/* Shenandoah stops the world only once the heap cannot grow any more. */
	if (kind == COLLECTION_DEGENERATED && !collections->heap_max_certainty)
		collections->heap_max_certainty = 1;
}

/* A histogram's end looks like the collection's, and so does that of a pause inside a remark. */
static bool may_go_on(const struct gc_pause *pause)
{
	return pause->gc.user_ns == NS_UNKNOWN || pause->gc.kind == COLLECTION_REMARK;
}

static bool end_pause(struct collections *collections, const struct line_gc *gc)
{
	struct gc_pause *pause = subject_of(collections, gc);

	if (!pause || (has_ended(pause) && (gc->ns < pause->ns || !may_go_on(pause))))
		return gc->after_bytes == NS_UNKNOWN;
	/* Without details, only this tells CMS's pauses from young ones: they free nothing. */
	if (pause->gc.kind == COLLECTION_YOUNG && gc->after_bytes != NS_UNKNOWN &&
	    gc->before_bytes == NS_UNKNOWN)
		pause->gc.kind = COLLECTION_PHASE;
	pause->gc.workers = gc->workers ?: pause->gc.workers;
	set_length(collections, pause, gc);
	return true;
}

/* Concurrent phases have such lines too, and one of theirs may come first. */
static void add_cpu(struct collections *collections, const struct line_gc *gc)
{
	struct gc_pause *pause = latest(collections);

	if (!pause || !has_ended(pause) || pause->id != gc->id || pause->gc.user_ns != NS_UNKNOWN ||
	    gc->ns + TICK_ERROR_NS < pause->ns - pause->ns / 10)
		return;
	pause->gc.user_ns = gc->user_ns;
	pause->gc.sys_ns = gc->sys_ns;
}

static void add_detail(struct collections *collections, struct gc_pause *pause,
		       const struct log_line *line)
{
	struct line_gc gc = line->gc;

	if (line->kind == LINE_GC_PHASE) {
		gc_pause_add_phase(pause, gc.phase, gc.ns);
	} else if (line->kind == LINE_GC_WORKERS) {
		pause->gc.workers = gc.workers;
	} else if (line->kind == LINE_GC_FAILED) {
		pause->gc.evacuation_failed = true;
	} else if (line->kind == LINE_GC_GENERATION) {
		if (pause->gc.kind == COLLECTION_YOUNG && pause->generations++)
			pause->gc.kind = COLLECTION_FULL;
	} else {
		if (line->kind == LINE_GC_HEAP_NOW && has_ended(pause))
			gc.before_bytes = pause->gc.heap_before_bytes;
		set_heap(collections, pause, &gc);
	}
}

FLATTEN bool collections_add(struct collections *collections, const struct log_line *line)
{
	struct gc_pause *pause;

	switch (line->kind) {
	case LINE_GC_BEGUN:
		return begin_pause(collections, line, line->name);
	case LINE_GC_ENDED:
		return end_pause(collections, &line->gc);
	case LINE_GC_PAUSE:
		add_whole_pause(collections, line);
		break;
	case LINE_GC_CPU:
		add_cpu(collections, &line->gc);
		break;
	case LINE_GC_LIVE:
		collections->has_marked_old |= line->gc.kind != COLLECTION_YOUNG;
		*(line->gc.kind == COLLECTION_YOUNG ? &collections->young_live_bytes
						    : &collections->old_live_bytes) =
			line->gc.after_bytes;
		break;
	case LINE_GC_CAUSE:
		add_cause(collections, line);
		break;
	case LINE_CYCLE:
		add_cycle(collections, line);
		break;
	default:
		if (line_is_detail(line) && (pause = subject_of(collections, &line->gc)))
			add_detail(collections, pause, line);
	}
	return true;
}

void collections_add_openj9(struct collections *collections, const struct log_line *line)
{
	struct gc_pause *pause = latest(collections);
	bool is_open = pause && pause->begun && !has_ended(pause);

	if (line->kind == LINE_COLLECTION) {
		begin_pause(collections, line, cause_of_cycle(collections, NO_GC_ID));
	} else if (line->kind == LINE_UNLOADING && is_open) {
		gc_pause_add_phase(pause, GC_CLASS_UNLOADING, line->unloading.total_ns);
	} else if (line->kind == LINE_RELEASE) {
		if (is_open)
			pause->ns = 0;
		collections->causes[0].text[0] = '\0';
	}
}

/* In doubt it does: a log that has safepoints has one for each collection. */
static bool may_lie_within(const struct gc_pause *pause, const struct line_times *times,
			   const struct log_stamp *stamp)
{
	int64_t lead_ns;

	if (!log_stamp_lead(&pause->stamp, stamp, &lead_ns))
		return true;
	lead_ns += line_times_begun_ns(times) - (pause->stamped_at_end ? pause->ns : 0);
	return lead_ns > -LATE_STAMP_NS && lead_ns < times->total_ns + STAMP_ERROR_NS;
}

bool collections_take(struct collections *collections, const struct line_times *times,
		      const struct log_stamp *stamp, struct gc_pause *pause)
{
	size_t ended = count_ended(collections), outside = ended;

	for (int64_t sum_ns = 0; outside; outside--) {
		const struct gc_pause *last = held_at(collections, outside - 1);

		sum_ns += last->ns;
		if (!line_times_hold(times, sum_ns) || !may_lie_within(last, times, stamp))
			break;
	}
	emit_oldest(collections, outside);
	if (outside == ended)
		return false;
	*pause = *drop_oldest(collections);
	while (++outside < ended)
		gc_pause_append(pause, drop_oldest(collections));
	return true;
}

void collections_take_rest(struct collections *collections, struct gc_pause *pause)
{
	struct gc_pause *last = latest(collections);

	if (!last || has_ended(last) || !last->begun)
		return;
	*pause = *last;
	collections->count--;
}

void collections_finish(struct collections *collections)
{
	emit_oldest(collections, count_ended(collections));
	emit_cycle(collections);
	if (collections->count && latest(collections)->begun)
		emit_oldest(collections, 1);
	collections->count = 0;
}
