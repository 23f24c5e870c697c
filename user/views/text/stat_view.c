#include "views/text/stat_view.h"

#include <errno.h>
#include <inttypes.h>

#include "base/diag.h"
#include "views/json/json.h"
#include "views/text/text.h"
#include "views/words/words.h"

#define NAME_WIDTH 30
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
	text_column(out, name, NAME_WIDTH);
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

static void add_phases(struct printer *view, const struct summary *summary)
{
	struct text *out = &view->pending;

	add_heading(view, "Phase", "       p50       p90       p99       max       sum");
	for (int phase = PHASE_REACH; phase < PHASE_RESUME; phase++)
		add_percentiles(out, phase_names[phase], &summary->phases[phase]);
	add_percentiles(out, "total", &summary->total);
	add_percentiles(out, "request (before the pause)", &summary->phases[PHASE_REQUEST]);
	add_percentiles(out, "resume (the last thread's)", &summary->phases[PHASE_RESUME]);
}

static void add_causes(struct printer *view, const struct summary *summary)
{
	struct text *out = &view->pending;
	double whole = (double)summary->delay.sum_ns + (double)summary->work_ns;
	int64_t left[CAUSE_COUNT + 1];

	/* A log's one cause says nothing. */
	if (!view->start.live || whole <= 0)
		return;
	memcpy(left, summary->cause_ns, sizeof(summary->cause_ns));
	left[CAUSE_COUNT] = summary->work_ns;
	add_heading(view, "Cause", "       sum     share");
	for (;;) {
		int largest = 0;

		for (int cause = 1; cause <= CAUSE_COUNT; cause++)
			if (left[cause] > left[largest])
				largest = cause;
		if (!left[largest])
			return;
		start_row(out, largest == CAUSE_COUNT ? "(the operations' own work)"
						      : cause_names[largest]);
		text_addf(out, "%10s%9.1f%%\n", DURATION(left[largest]),
			  100 * (double)left[largest] / whole);
		left[largest] = 0;
	}
}

static void add_operations(struct printer *view, const struct summary *summary)
{
	struct text *out = &view->pending;
	size_t count = summary->operations.count;

	if (count == 1 && !summary->operations.items[0]->name)
		return;
	add_heading(view, "Operation",
		    view->start.live ? "     count       max       sum     delay"
				     : "     count       max       sum");
	for (size_t i = 0; i < MIN(count, SHOWN_OPERATIONS); i++) {
		const struct operation_summary *operation = summary->operations.items[i];

		start_row(out, operation->name ?: "(not named)");
		text_addf(out, "%10" PRId64 "%10s%10s", operation->count,
			  DURATION(operation->max_ns), DURATION(operation->total_ns));
		if (view->start.live)
			text_addf(out, "%10s", DURATION(operation->delay_ns));
		text_add(out, "\n");
	}
	if (count > SHOWN_OPERATIONS)
		text_addf(out, "  and %zu more\n", count - SHOWN_OPERATIONS);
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

static const char *advice_of(const struct episode *safepoint)
{
	return safepoint->abnormal && safepoint->verdict_count ? safepoint->verdicts->advice : NULL;
}

static bool shows_slowest(struct printer *view)
{
	return container_of(view, struct stat_view, printer)->top;
}

static void add_date(struct printer *view, const struct episode *safepoint)
{
	if (!safepoint->has_begin || view->start.wall_ns == NS_UNKNOWN ||
	    (view->start.live && safepoint->begin_ns < SHORT_TRACE_NS))
		return;
	text_add(&view->pending, "    It began at ");
	printer_add_time(view, safepoint->begin_ns, true);
	text_add(&view->pending, "\n");
}

static void add_slowest(struct printer *view, const char *heading, const episode_list *slowest)
{
	if (slowest->count)
		add_heading(view, heading, "");
	vec_each(safepoint, slowest) {
		bool is_new_advice = true;

		for (const struct episode **earlier = slowest->items; earlier < safepoint;
		     earlier++)
			is_new_advice &= !same_text(advice_of(*earlier), advice_of(*safepoint));
		text_safepoint_block(&view->pending, *safepoint, is_new_advice, view->colour);
		add_date(view, *safepoint);
	}
}

/* The pause that made somebody press Ctrl-C. A stuck one has been printed already. */
static void add_cut_off(struct printer *view, const struct summary *summary)
{
	const struct episode *oldest = summary->open.count ? summary->open.items[0] : NULL;

	if (!oldest || oldest->stuck || !oldest->abnormal ||
	    (summary->abnormal && oldest->open_ns < summary->total.max_ns))
		return;
	add_heading(view, "Under way as the trace ended", "");
	text_safepoint_block(&view->pending, oldest, true, view->colour);
}

static void add_jvms(struct printer *view, const struct summary *summary)
{
	for (size_t i = 0; i < MIN(summary->jvms.count, SHOWN_JVMS); i++) {
		const struct jvm_info *jvm = summary->jvms.items[i].info;

		text_jvm(&view->pending, jvm);
		if (summary->jvms.items[i].exited && !jvm->from_log)
			text_add(&view->pending, "  It exited during the trace.\n");
		for (size_t limit = 0; limit < jvm->limit_count; limit++)
			text_advice(&view->pending, "  ", jvm->limits[limit], false);
	}
	if (summary->jvms.count > SHOWN_JVMS)
		text_addf(&view->pending, "and %zu more JVMs\n", summary->jvms.count - SHOWN_JVMS);
}

static void add_text(struct printer *view, const struct summary *summary)
{
	struct text *out = &view->pending;

	text_style(out, STYLE_STRONG, view->colour);
	words_diagnosis(out, summary);
	text_style(out, STYLE_PLAIN, view->colour);
	text_add(out, "\n");
	if (summary->repeats.count)
		text_advice(out, "", advice_of(summary->repeats.items[0]->worst), view->colour);
	vec_each(finding, &summary->findings) {
		text_add(out, "\n");
		text_finding(out, *finding, view->colour);
	}
	if (summary->safepoints) {
		add_phases(view, summary);
		add_causes(view, summary);
		add_operations(view, summary);
		add_threads(view, summary);
	}
	if (shows_slowest(view)) {
		add_slowest(view, "Slowest safepoints", &summary->slowest);
		add_slowest(view, "Slow handshakes", &summary->slowest_handshakes);
	}
	add_cut_off(view, summary);
	text_add(out, "\n");
	add_jvms(view, summary);
}

static void add_json(struct printer *view, const struct summary *summary)
{
	if (shows_slowest(view)) {
		vec_each(safepoint, &summary->slowest)
			json_safepoint(&view->pending, *safepoint);
		vec_each(handshake, &summary->slowest_handshakes)
			json_safepoint(&view->pending, *handshake);
	}
	vec_each(thread, &summary->threads) {
		json_thread(&view->pending, *thread, -1, NS_UNKNOWN);
		printer_write(view);
	}
	vec_each(finding, &summary->findings)
		json_finding(&view->pending, *finding);
}

/* A JVM that is stuck cannot wait for the end of the trace. */
static void on_safepoint(struct sink *sink, const struct episode *safepoint)
{
	struct printer *view = printer_of(sink);

	if (!safepoint->stuck)
		return;
	if (view->json) {
		json_safepoint(&view->pending, safepoint);
	} else {
		text_safepoint_block(&view->pending, safepoint, true, view->colour);
		text_add(&view->pending, "\n");
	}
	printer_write(view);
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct printer *view = printer_of(sink);

	if (sink->wishes.ranking == RANK_BY_REACH && summary->safepoints &&
	    !summary->phases[PHASE_REACH].count) {
		text_free(&view->pending);
		return diag_fail(
			ENODATA,
			"this source does not say how long threads took to stop: leave out --by reach");
	}
	(view->json ? add_json : add_text)(view, summary);
	printer_finish(view, summary);
	return 0;
}

void stat_view_init(struct stat_view *view, bool json, size_t top, enum ranking ranking)
{
	/* The diagnosis needs the slowest, even where none is to be shown. */
	struct wishes wishes = {.threads = true, .slowest = MAX(top, 1), .ranking = ranking};

	*view = (struct stat_view){
		.printer.sink = {.wishes = wishes, .safepoint = on_safepoint, .end = on_end},
		.top = top};
	printer_init(&view->printer, json);
}
