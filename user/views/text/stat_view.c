#include "views/text/stat_view.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/diag.h"
#include "base/table.h"
#include "views/json/json.h"
#include "views/text/diagnosis.h"
#include "views/text/text.h"
#include "views/words/evidence.h"
#include "views/words/names.h"

#define NAME_WIDTH 32
#define SHOWN_REPEATS 5
#define SMALLEST_SHOWN_SHARE 1000
#define SHOWN_OPERATIONS 8
#define SHOWN_THREADS 5
#define SHOWN_JVMS 10
/* Until then, the time since the start says well enough when something happened. */
#define SHORT_TRACE_NS (60 * NS_PER_S)

static void add_heading(struct printer *view, const char *heading, const char *columns)
{
	text_add(&view->pending, "\n");
	text_style(&view->pending, STYLE_STRONG, view->colour);
	text_column(&view->pending, heading, *columns ? NAME_WIDTH + 2 : 0);
	text_add(&view->pending, columns);
	text_style(&view->pending, STYLE_PLAIN, view->colour);
	text_add(&view->pending, "\n");
}

static void start_row(struct text *out, const char *name)
{
	text_add(out, "  ");
	text_cell(out, name, NAME_WIDTH);
}

static void add_percentiles(struct text *out, const char *name, const struct histogram *histogram)
{
	if (!histogram->count)
		return;
	start_row(out, name);
	text_addf(out, "%10s%10s%10s%10s%10s\n", DURATION(histogram_percentile(histogram, 50)),
		  DURATION(histogram_percentile(histogram, 90)),
		  DURATION(histogram_percentile(histogram, 99)), DURATION(histogram->max_ns),
		  DURATION(histogram->sum_ns));
}

/* "Phase" for pauses, and "Handshake phase" for another kind. */
static void add_kinds_heading(struct printer *view, enum episode_kind kind, const char *topic,
			      const char *columns)
{
	char heading[64];

	if (kinds[kind].stops_the_world)
		snprintf(heading, sizeof(heading), "%s", topic);
	else
		snprintf(heading, sizeof(heading), "%s %s", kinds[kind].name, topic);
	heading[0] = (char)toupper((unsigned char)heading[0]);
	add_heading(view, heading, columns);
}

static void add_phase(struct text *out, const struct kind_summary *sum, enum phase phase)
{
	char name[64];

	snprintf(name, sizeof(name), "%s (%s)", phase_names[phase], phase_meanings[phase]);
	add_percentiles(out, name, &sum->phases[phase]);
}

static void add_phases(struct printer *view, enum episode_kind kind, const struct kind_summary *sum)
{
	struct text *out = &view->pending;

	add_kinds_heading(view, kind, kinds[kind].phases ? "phase" : "time",
			  "       p50       p90       p99       max       sum");
	for (enum phase phase = PHASE_REACH; phase < PHASE_RESUME; phase++)
		add_phase(out, sum, phase);
	add_percentiles(out, "total", &sum->total);
	add_phase(out, sum, PHASE_REQUEST);
	add_phase(out, sum, PHASE_RESUME);
}

static void add_causes(struct printer *view, enum episode_kind kind, const struct kind_summary *sum)
{
	struct text *out = &view->pending;
	double whole = (double)sum->delay.sum_ns + (double)sum->work_ns;
	int64_t left[CAUSE_COUNT + 1];

	if (whole <= 0)
		return;
	memcpy(left, sum->cause_ns, sizeof(sum->cause_ns));
	left[CAUSE_COUNT] = sum->work_ns;
	add_kinds_heading(view, kind, "cause", "       sum     share");
	for (;;) {
		int largest = 0;

		for (int cause = 1; cause <= CAUSE_COUNT; cause++)
			if (left[cause] > left[largest])
				largest = cause;
		if ((double)left[largest] < whole / SMALLEST_SHOWN_SHARE)
			return;
		start_row(out, largest == CAUSE_COUNT ? "(the operations' own work)"
						      : causes[largest].name);
		text_addf(out, "%10s%9.1f%%\n", DURATION(left[largest]),
			  100 * (double)left[largest] / whole);
		left[largest] = 0;
	}
}

static void add_operations(struct printer *view, enum episode_kind kind,
			   const struct kind_summary *sum)
{
	struct text *out = &view->pending;
	size_t count = sum->operations.count;

	if (count == 1 && !sum->operations.items[0]->name)
		return;
	add_kinds_heading(view, kind, kinds[kind].sorted_by,
			  sum->delay.count ? "     count       max       sum     delay"
					   : "     count       max       sum");
	for (size_t i = 0; i < MIN(count, SHOWN_OPERATIONS); i++) {
		const struct operation_summary *operation = sum->operations.items[i];

		start_row(out, operation->name ?: "(not named)");
		text_addf(out, "%10" PRId64 "%10s%10s", operation->count,
			  DURATION(operation->max_ns), DURATION(operation->total_ns));
		if (sum->delay.count)
			text_addf(out, "%10s", DURATION(operation->delay_ns));
		text_add(out, "\n");
	}
	if (count > SHOWN_OPERATIONS)
		text_addf(out, "  and %zu more\n", count - SHOWN_OPERATIONS);
}

/* Percentiles of different JVMs are not pooled: each has its own in the first table. */
static void add_kind(struct printer *view, const struct summary *summary, enum episode_kind kind)
{
	const struct kind_summary *sum = &summary->kinds[kind];

	if (!sum->count)
		return;
	if (summary->jvms.count == 1 && (kinds[kind].stops_the_world || sum->abnormal))
		add_phases(view, kind, sum);
	if (kinds[kind].stops_the_world || sum->abnormal)
		add_causes(view, kind, sum);
	add_operations(view, kind, sum);
}

static void add_repeats(struct printer *view, const struct summary *summary)
{
	struct text subject = {0};

	for (size_t i = 0;
	     summary->repeats.count > 1 && i < MIN(summary->repeats.count, SHOWN_REPEATS); i++) {
		const struct repeat *repeat = summary->repeats.items[i];
		const struct verdict *verdict = repeat->worst->verdicts;

		if (!i)
			add_heading(view, "Verdicts of slow ones", "     count       sum");
		start_row(&view->pending, kinds[repeat->worst->kind].name);
		text_addf(&view->pending, "%10" PRId64 "%10s  %s", repeat->count,
			  DURATION(repeat->ns),
			  view->start.live
				  ? verdict->work ? "work" : causes[verdict->step.cause].name
				  : phase_names[verdict->step.phase]);
		text_clear(&subject);
		words_subject(&subject, repeat->worst, verdict);
		text_add(&view->pending, subject.length ? ": " : "");
		text_add_printable(&view->pending, text_str(&subject));
		text_add(&view->pending, "\n");
	}
	text_free(&subject);
}

static void add_threads(struct printer *view, const struct summary *summary)
{
	struct text *out = &view->pending;
	size_t shown = 0;

	vec_each(listed, &summary->threads) {
		const struct thread_summary *thread = *listed;

		if (!thread->awaited || shown == SHOWN_THREADS)
			continue;
		if (!shown++)
			add_heading(view, "Slowest threads to stop",
				    "       tid   awaited       max   held up");
		start_row(out, thread->name ?: "-");
		text_addf(out, "%10d%10" PRId64 "%10s%10s\n", thread->tid, thread->awaited,
			  DURATION(thread->longest_awaited_ns),
			  thread->delay_ns ? DURATION(thread->delay_ns) : "-");
	}
}

static void add_date(struct printer *view, const struct episode *episode)
{
	if (!episode->has_begin || view->start.wall_ns == NS_UNKNOWN ||
	    (view->start.live && episode->begin_ns < SHORT_TRACE_NS))
		return;
	text_add(&view->pending, "    It began at ");
	printer_add_time(view, episode->begin_ns);
	words_date(&view->pending, printer_wall_ns(view, episode->begin_ns),
		   !episode->jvm->zone_is_unknown);
	text_add(&view->pending, "\n");
}

/* A piece of advice is given once. */
static void add_slowest(struct printer *view, enum episode_kind kind, const episode_list *slowest)
{
	struct text words = {0};
	struct table given = {0};

	text_addf(&words, "Slowest %s", kinds[kind].plural);
	if (slowest->count)
		add_heading(view, words.data, "");
	vec_each(episode, slowest) {
		text_clear(&words);
		text_episode_advice(&words, *episode);
		text_episode_block(&view->pending, *episode,
				   !table_put(&given, table_key(text_str(&words), 0), view),
				   view->colour);
		add_date(view, *episode);
	}
	table_free(&given, NULL);
	text_free(&words);
}

/* The pause that made somebody press Ctrl-C. A stuck one has been printed already. */
static void add_cut_off(struct printer *view, const struct summary *summary)
{
	const struct episode *oldest = summary->open.count ? summary->open.items[0] : NULL;

	if (!oldest || oldest->stuck || !oldest->abnormal ||
	    (summary->kinds[oldest->kind].abnormal &&
	     oldest->open_ns < summary->kinds[oldest->kind].total.max_ns))
		return;
	add_heading(view, "Under way as the trace ended", "");
	text_episode_block(&view->pending, oldest, true, view->colour);
}

static void add_jvms(struct printer *view, const struct summary *summary)
{
	for (size_t i = 0; i < MIN(summary->jvms.count, SHOWN_JVMS); i++) {
		const struct jvm_info *jvm = summary->jvms.items[i]->info;

		text_jvm(&view->pending, jvm);
		if (summary->jvms.items[i]->exited && !jvm->from_log)
			text_add(&view->pending, "  It exited during the trace.\n");
		for (size_t limit = 0; limit < jvm->limit_count; limit++)
			text_advice(&view->pending, "  ", jvm->limits[limit], false);
	}
	if (summary->jvms.count > SHOWN_JVMS)
		text_addf(&view->pending, "and %zu more JVMs\n", summary->jvms.count - SHOWN_JVMS);
}

/* The kind that took the most time comes first. */
static void rank_kinds(const struct summary *summary, enum episode_kind ranked[KIND_COUNT])
{
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++) {
		size_t place = kind;

		for (; place && summary->kinds[ranked[place - 1]].total.sum_ns <
					summary->kinds[kind].total.sum_ns;
		     place--)
			ranked[place] = ranked[place - 1];
		ranked[place] = kind;
	}
}

static void add_text(struct printer *view, const struct summary *summary)
{
	struct text *out = &view->pending;
	enum episode_kind ranked[KIND_COUNT];

	rank_kinds(summary, ranked);
	text_diagnoses(out, summary, view->colour);
	vec_each(finding, &summary->findings) {
		text_add(out, "\n");
		text_finding(out, *finding, view->colour);
	}
	for (size_t i = 0; i < KIND_COUNT; i++)
		add_kind(view, summary, ranked[i]);
	add_threads(view, summary);
	add_repeats(view, summary);
	for (size_t i = 0; i < KIND_COUNT; i++)
		add_slowest(view, ranked[i], &summary->kinds[ranked[i]].slowest);
	add_cut_off(view, summary);
	text_add(out, "\n");
	add_jvms(view, summary);
}

static void add_json(struct printer *view, const struct summary *summary)
{
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++)
		vec_each(episode, &summary->kinds[kind].slowest)
			json_episode(&view->pending, *episode);
	vec_each(thread, &summary->threads) {
		json_thread(&view->pending, *thread, -1, NS_UNKNOWN);
		printer_write(view);
	}
	vec_each(finding, &summary->findings)
		json_finding(&view->pending, *finding);
}

/* A JVM that is stuck cannot wait for the end of the trace. */
static void on_episode(struct sink *sink, const struct episode *episode)
{
	struct printer *view = printer_of(sink);

	if (!episode->stuck)
		return;
	if (view->json) {
		json_episode(&view->pending, episode);
	} else {
		text_episode_block(&view->pending, episode, true, view->colour);
		text_add(&view->pending, "\n");
	}
	printer_write(view);
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct printer *view = printer_of(sink);

	if (sink->wishes.ranking == RANK_BY_REACH && summary_pauses(summary)->count &&
	    !summary_pauses(summary)->phases[PHASE_REACH].count) {
		text_free(&view->pending);
		return diag_fail(
			ENODATA,
			"this source does not say how long threads took to stop: leave out --by reach");
	}
	(view->json ? add_json : add_text)(view, summary);
	printer_finish(view, summary);
	return 0;
}

void stat_view_init(struct printer *view, bool json, size_t top, enum ranking ranking)
{
	*view = (struct printer){
		.sink = {.wishes = {.threads = true, .slowest = top, .ranking = ranking},
			 .episode = on_episode,
			 .end = on_end}};
	printer_init(view, json);
}
