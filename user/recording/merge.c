/*
 * A segment that follows another of its series simply goes on, without what it repeats before its
 * first tick. Anywhere else, the JVMs that had not exited are away: they go with `may_return`, and
 * come back under their old IDs. Those that never do go for good at the end.
 */
#include "recording/merge.h"

#include <errno.h>
#include <time.h>

#include "base/diag.h"
#include "base/table.h"
#include "base/text.h"
#include "recording/fields.h"
#include "recording/recording.h"

/* Two recordings agree on a JVM's start only as well as they do on the wall clock. */
#define SAME_START_NS (2 * NS_PER_S)

struct part {
	struct source *source;
	struct event start;
};

struct merged_jvm {
	uint32_t id;
	uint64_t identity; /* of its PID and names */
	int64_t origin_ns;
	int64_t left_ns;
	bool is_traced;
	const struct part *arrived_in;
};

struct merge {
	struct event_sink sink, *out;
	VEC(struct part) parts;
	const struct part *part; /* that is being played */
	bool has_ticked;	 /* in that */
	int64_t latest_ns;
	VEC(char *) left_out; /* why, for each that does not open */

	uint32_t last_id;
	struct table present; /* by the ID that they have in this part */
	VEC(struct merged_jvm *) away;
};

static void emit(const struct merge *merge, const struct event *event)
{
	merge->out->event(merge->out, event);
}

static void note(const struct merge *merge, const char *text, bool is_of_unread)
{
	emit(merge, &(struct event){.type = EVENT_NOTE,
				    .time_ns = merge->latest_ns,
				    .note = {text, is_of_unread}});
}

static bool is_same_run(const struct part *next, const struct part *part)
{
	return part->start.start.segment && part->start.start.series == next->start.start.series;
}

static bool continues(const struct part *next, const struct part *part)
{
	return is_same_run(next, part) &&
	       next->start.start.segment == part->start.start.segment + 1;
}

static void note_gap(const struct merge *merge, int64_t until_ns)
{
	const struct event *first = &merge->parts.items->start;
	time_t seconds =
		first->start.wall_ns / NS_PER_S + (merge->latest_ns - first->time_ns) / NS_PER_S;
	char since[32] = "?";
	struct tm date;

	if (localtime_r(&seconds, &date))
		strftime(since, sizeof(since), "%F %T", &date);

	char *text = xasprintf("nothing was recorded for %s from %s",
			       DURATION(until_ns - merge->latest_ns), since);

	/* One run of a recorder leaves no gap, unless a segment is cut or missing. */
	note(merge, text, is_same_run(merge->part, merge->part - 1));
	free(text);
}

static void started(struct merge *merge, struct event event)
{
	if (merge->part == merge->parts.items) {
		vec_each(part, &merge->parts)
			event.start.segment = event.start.segment ?: part->start.start.segment > 0;
		merge->latest_ns = event.time_ns;
		emit(merge, &event);
		vec_each(why, &merge->left_out)
			note(merge, *why, true);
	} else if (event.time_ns - merge->latest_ns >= NS_PER_MS) {
		note_gap(merge, event.time_ns);
	}
}

static struct merged_jvm *find_or_add(struct merge *merge, const struct event *event)
{
	const struct jvm_info *info = &event->info;
	uint64_t identity =
		table_key(info->main, table_key(info->cgroup, table_key(info->version, info->pid)));
	struct merged_jvm *jvm;

	vec_each(away, &merge->away) {
		jvm = *away;
		if (event->type == EVENT_JVM && jvm->identity == identity &&
		    jvm->left_ns <= event->time_ns &&
		    llabs(jvm->origin_ns - info->uptime_origin_ns) < SAME_START_NS) {
			*away = merge->away.items[--merge->away.count];
			return jvm;
		}
	}
	jvm = xcalloc(1, sizeof(*jvm));
	*jvm = (struct merged_jvm){++merge->last_id, identity, .origin_ns = info->uptime_origin_ns};
	return jvm;
}

static void arrived(struct merge *merge, struct event event)
{
	struct merged_jvm *jvm = find_or_add(merge, &event);

	jvm->arrived_in = merge->part;
	jvm->is_traced = event.type == EVENT_JVM;
	table_put(&merge->present, event.jvm, jvm);
	event.jvm = event.info.id = jvm->id;
	emit(merge, &event);
}

static void left(struct merge *merge, struct event event)
{
	struct merged_jvm *jvm = table_remove(&merge->present, event.jvm);
	bool may_return = event.type == EVENT_JVM_GONE && !event.gone.exited &&
			  merge->part < vec_last(&merge->parts);

	event.jvm = jvm->id;
	if (event.type == EVENT_JVM_GONE)
		event.gone.may_return = may_return;
	emit(merge, &event);
	jvm->left_ns = event.time_ns;
	if (may_return)
		*vec_push(&merge->away) = jvm;
	else
		free(jvm);
}

static void on_event(struct event_sink *sink, const struct event *event)
{
	struct merge *merge = container_of(sink, struct merge, sink);
	const struct merged_jvm *jvm = table_get(&merge->present, event->jvm);

	if (event->type == EVENT_START)
		return started(merge, *event);
	merge->latest_ns = MAX(merge->latest_ns, event->time_ns);
	merge->has_ticked |= event->type == EVENT_TICK;
	if (event->type == EVENT_JVM || event->type == EVENT_UNTRACED) {
		if (!jvm)
			arrived(merge, *event);
	} else if (event->type == EVENT_JVM_GONE || event->type == EVENT_UNTRACED_GONE) {
		if (jvm)
			left(merge, *event);
	} else if (jvm && jvm->arrived_in != merge->part && !merge->has_ticked) {
		return;
	} else if (event->jvm == (jvm ? jvm->id : 0)) {
		emit(merge, event);
	} else {
		struct event renumbered = *event;

		renumbered.jvm = jvm ? jvm->id : 0;
		emit(merge, &renumbered);
	}
}

static int by_start(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return COMPARE(a->start.start.wall_ns, b->start.start.wall_ns)
		       ?: COMPARE(a->start.start.segment, b->start.start.segment);
}

static int add_part(struct merge *merge, struct source *source)
{
	struct part part = {.source = source};
	int error = source_keep(source) ?: source_peek(source);
	const char *problem = error ? NULL : recording_read_start(source, &part.start);

	if (error)
		return error;
	if (problem)
		*vec_push(&merge->left_out) =
			xasprintf("%s is left out: the recording %s", source->name, problem);
	else if (part.start.start.wall_ns < 0 || part.start.start.span_ns)
		return diag_fail(EINVAL, "%s can only be read alone: it %s", source->name,
				 part.start.start.span_ns ? "was cut with --since or --until"
							  : "has no dates");
	else
		*vec_push(&merge->parts) = part;
	return 0;
}

static int refuse_repeats(const struct merge *merge)
{
	for (const struct part *part = merge->parts.items; part < vec_last(&merge->parts); part++)
		if (!by_start(part, part + 1) && part->start.time_ns == part[1].start.time_ns)
			return diag_fail(EINVAL, "%s and %s are the same recording: give it once",
					 part->source->name, part[1].source->name);
	return 0;
}

/* The wall clock less the trace clock. */
static uint64_t offset_of(const struct part *part)
{
	return (uint64_t)part->start.start.wall_ns - (uint64_t)part->start.time_ns;
}

/* A segment that is cut before it has named its JVMs cannot say that they went. */
static void see_off_the_rest(struct merge *merge)
{
	while (merge->present.count) {
		const struct table_slot *slot = table_next(&merge->present, NULL);

		if (((const struct merged_jvm *)slot->value)->is_traced)
			left(merge,
			     (struct event){EVENT_JVM_GONE, (uint32_t)slot->key, merge->latest_ns,
					    .gone.throttled_ns = NS_UNKNOWN});
		else
			free(table_remove(&merge->present, slot->key));
	}
}

static bool leaves_gap(const struct merge *merge, const struct part *next)
{
	uint64_t start_ns = (uint64_t)next->start.start.wall_ns - offset_of(merge->parts.items);

	return (int64_t)(start_ns - (uint64_t)merge->latest_ns) >= NS_PER_MS;
}

static int play(struct merge *merge, const struct part *part)
{
	struct recording_place place = {
		.shift_ns = (int64_t)(offset_of(part) - offset_of(merge->parts.items)),
		.is_continued = part < vec_last(&merge->parts) && continues(part + 1, part),
	};

	merge->part = part;
	merge->has_ticked = false;

	int error = source_peek(part->source)
			    ?: recording_read_placed(part->source, place, &merge->sink);

	if (place.is_continued && !leaves_gap(merge, part + 1))
		return error;
	see_off_the_rest(merge);
	/* The next may begin earlier than this one ended: a tick clears what the CPUs did. */
	emit(merge, &(struct event){.type = EVENT_TICK, .time_ns = merge->latest_ns});
	return error;
}

int recordings_merge(source_list *sources, struct event_sink *out)
{
	struct merge merge = {.sink.event = on_event, .out = out};
	int error = 0;

	vec_each(source, sources)
		error = error ?: add_part(&merge, source);
	vec_sort(&merge.parts, by_start);
	if (!error && merge.parts.count)
		error = refuse_repeats(&merge);
	else if (!error && merge.left_out.count)
		error = diag_fail(EINVAL, "no recording opens: %s", merge.left_out.items[0]);
	vec_each(part, &merge.parts)
		error = error ?: play(&merge, part);
	vec_each(jvm, &merge.away) {
		emit(&merge, &(struct event){EVENT_JVM_GONE, (*jvm)->id, (*jvm)->left_ns,
					     .gone.throttled_ns = NS_UNKNOWN});
		free(*jvm);
	}
	table_free(&merge.present, free);
	vec_each(why, &merge.left_out)
		free(*why);
	vec_free(&merge.left_out);
	vec_free(&merge.away);
	vec_free(&merge.parts);
	return error;
}
