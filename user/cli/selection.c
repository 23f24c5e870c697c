/*
 * An episode needs events from before it began and after it ended, so a period is not cut out of
 * the events. The trace's start is moved to it and given its length, and the analysis leaves out
 * what lies outside. A first reading finds what the source covers, and who was there in the period.
 */
#include "cli/selection.h"

#include <errno.h>

#include "base/diag.h"
#include "base/table.h"
#include "cli/files.h"
#include "cli/shelf.h"
#include "recording/fields.h"
#include "views/words/names.h"

/* A JVM was traced, or could not be, for this long. */
struct presence {
	uint32_t jvm;
	struct period period;
};

struct census {
	struct event_sink sink;
	bool has_dates;
	int64_t to_wall_ns; /* from the trace clock; 0 without dates */
	struct period whole;
	int64_t limit_ns; /* the end of a source that is an excerpt already */
	VEC(struct presence) presences;
	struct table present; /* each JVM's place in that list, plus one */
};

struct filter {
	struct event_sink sink, *out;
	const choice_list *choices;
	/* Where a period was given. */
	const struct census *census;
	struct period period;
	struct table in_period;

	struct table chosen, *matched;
	struct text offered;
};

static int64_t within_instants(int64_t ns)
{
	return MIN(MAX(ns, INSTANT_MIN), INSTANT_MAX);
}

static void count_event(struct event_sink *sink, const struct event *event)
{
	struct census *census = container_of(sink, struct census, sink);

	if (event->type == EVENT_START) {
		census->has_dates = event->start.wall_ns >= 0;
		census->to_wall_ns = census->has_dates ? event->start.wall_ns - event->time_ns : 0;
		census->whole.from_ns = census->whole.until_ns =
			event->time_ns + census->to_wall_ns;
		census->limit_ns = event->start.span_ns
					   ? census->whole.from_ns + event->start.span_ns
					   : INSTANT_MAX;
	}

	int64_t now_ns =
		MIN(within_instants(event->time_ns + census->to_wall_ns), census->limit_ns);

	census->whole.until_ns = MAX(census->whole.until_ns, now_ns);
	if (event->type == EVENT_JVM || event->type == EVENT_UNTRACED) {
		*vec_push(&census->presences) = (struct presence){event->jvm, {now_ns, INT64_MAX}};
		table_put(&census->present, event->jvm, (void *)census->presences.count);
	} else if (event->type == EVENT_JVM_GONE || event->type == EVENT_UNTRACED_GONE) {
		size_t place = (size_t)table_remove(&census->present, event->jvm);

		if (place)
			census->presences.items[place - 1].period.until_ns = now_ns;
	}
}

static void census_free(struct census *census)
{
	vec_free(&census->presences);
	table_free(&census->present, NULL);
}

static bool overlap(struct period a, struct period b)
{
	return a.from_ns < b.until_ns && b.from_ns < a.until_ns;
}

/* With no period, those that tell what the whole source covers. */
static bool bears_on(const struct shelved *file, const struct period *period)
{
	return period ? overlap(file->reach, *period) : !file->is_segment || file->is_outermost;
}

static int read_some(shelf *files, const struct period *period, const char *log,
		     struct event_sink *out)
{
	source_list sources = {0};

	vec_each(file, files)
		if (bears_on(file, period))
			*vec_push(&sources) = file->source;

	int error = files_read_sources(&sources, log, out);
	size_t taken = 0;

	vec_each(file, files) {
		if (bears_on(file, period) && taken < sources.count) {
			file->source = sources.items[taken++];
			source_close(&file->source);
		}
	}
	vec_free(&sources);
	return error;
}

static void start_at_period(const struct filter *filter, struct event start)
{
	start.time_ns = within_instants(filter->period.from_ns - filter->census->to_wall_ns);
	start.start.span_ns = MIN(filter->period.until_ns - filter->period.from_ns, AMOUNT_MAX);
	if (filter->census->has_dates)
		start.start.wall_ns = filter->period.from_ns;
	filter->out->event(filter->out, &start);
}

static void consider(struct filter *filter, const struct event *event)
{
	if (filter->census && !table_get(&filter->in_period, event->jvm))
		return;
	if (choose(filter->choices, &event->info, filter->matched))
		table_put(&filter->chosen, event->jvm, filter);
	if (filter->choices->count)
		choice_offer(&filter->offered, &event->info);
}

static void filter_event(struct event_sink *sink, const struct event *event)
{
	struct filter *filter = container_of(sink, struct filter, sink);

	if (event->type == EVENT_START && filter->census)
		return start_at_period(filter, *event);
	if (event->type == EVENT_JVM || event->type == EVENT_UNTRACED)
		consider(filter, event);
	/* What the host did bears on every JVM, through whichever it was seen. */
	if (!event->jvm || table_get(&filter->chosen, event->jvm) || event->type == EVENT_CPU_USE ||
	    event->type == EVENT_THROTTLE)
		filter->out->event(filter->out, event);
}

static void add_moment(struct text *out, const char *lead, int64_t ns, const struct census *census)
{
	text_add(out, lead);
	if (!census->has_dates || !words_time_of_day(out, ns, false, true))
		text_addf(out, "%+.3f s", ((double)ns - (double)census->whole.from_ns) / NS_PER_S);
}

static int fail_in_period(const struct selection *selection, struct period period,
			  const struct census *census)
{
	struct text message = {0};

	text_add(&message, "nothing was recorded");
	if (selection->since.kind)
		add_moment(&message, " since ", period.from_ns, census);
	if (selection->until.kind)
		add_moment(&message, " until ", period.until_ns, census);
	add_moment(&message, ". The source runs from ", census->whole.from_ns, census);
	add_moment(&message, " to ", census->whole.until_ns, census);
	diag_error("%s", text_str(&message));
	text_free(&message);
	return -ERANGE;
}

static int find_period(const struct selection *selection, const struct census *whole,
		       struct period *period)
{
	if (whole->whole.from_ns == whole->whole.until_ns)
		return diag_fail(ENODATA,
				 "--since and --until need times, and the source has none");
	if (!whole->has_dates &&
	    (moment_needs_dates(selection->since) || moment_needs_dates(selection->until)))
		return diag_fail(
			ENODATA,
			"the source has no dates: count from its start, as in +90s, or from its end, as in -5m");
	*period = moments_resolve(selection->since, selection->until, whole->whole);
	if (selection->since.kind && selection->until.kind && period->from_ns >= period->until_ns)
		return diag_fail(ERANGE, "--since must come before --until");
	if (!overlap(*period, whole->whole))
		return fail_in_period(selection, *period, whole);
	period->from_ns = MAX(period->from_ns, whole->whole.from_ns);
	period->until_ns = MIN(period->until_ns, whole->whole.until_ns);
	return 0;
}

static bool has_segments(const shelf *files)
{
	vec_each(file, files)
		if (file->is_segment)
			return true;
	return false;
}

static int read_period(const struct selection *selection, shelf *files, const char *log,
		       struct filter *filter)
{
	struct census whole = {.sink.event = count_event}, part = whole;
	int error = 0;

	vec_each(file, files)
		error = error ?: source_keep(&file->source);
	error = error ?: read_some(files, NULL, NULL, &whole.sink);
	error = error ?: find_period(selection, &whole, &filter->period);
	filter->census = has_segments(files) ? &part : &whole;
	if (!error && filter->census == &part)
		error = read_some(files, &filter->period, NULL, &part.sink);
	vec_each(presence, &filter->census->presences)
		if (overlap(presence->period, filter->period))
			table_put(&filter->in_period, presence->jvm, filter);
	if (!error && !filter->in_period.count)
		error = fail_in_period(selection, filter->period, &whole);
	error = error ?: read_some(files, &filter->period, log, &filter->sink);
	filter->census = NULL;
	census_free(&whole);
	census_free(&part);
	return error;
}

static const char *wrong_choice(const struct selection *selection, const struct filter *filter)
{
	if (filter->choices->count && !filter->chosen.count)
		return filter->choices->items[0];
	return selection->matched ? NULL : choice_unmatched(filter->choices, filter->matched);
}

int selection_read(const struct selection *selection, const char *const *paths, size_t count,
		   const char *log, struct event_sink *out)
{
	const struct period always = {INT64_MIN, INT64_MAX};
	struct table matched = {0};
	struct filter filter = {.sink.event = filter_event,
				.out = out,
				.choices = &selection->choices,
				.matched = selection->matched ?: &matched};
	bool has_period = selection->since.kind || selection->until.kind;
	shelf files = {0};
	int error = shelf_fill(&files, paths, count);

	if (!error && has_period)
		error = read_period(selection, &files, log, &filter);
	else if (!error)
		error = read_some(&files, &always, log, filter.choices->count ? &filter.sink : out);

	const char *wrong = error ? NULL : wrong_choice(selection, &filter);

	if (wrong)
		error = choice_fail(wrong,
				    has_period ? "of the source in that time" : "of the source",
				    &filter.offered);
	shelf_free(&files);
	table_free(&filter.in_period, NULL);
	table_free(&filter.chosen, NULL);
	table_free(&matched, NULL);
	text_free(&filter.offered);
	return error;
}
