#include "views/text/trace_view.h"

#include <inttypes.h>

#include "views/json/json.h"
#include "views/text/diagnosis.h"
#include "views/text/text.h"
#include "views/words/episode.h"

static void add_legend(struct trace_view *view)
{
	struct text *out = &view->printer.pending;

	if (view->has_legend)
		return;
	view->has_legend = true;
	text_style(out, STYLE_FAINT, view->printer.colour);
	words_phase_legend(out);
	text_style(out, STYLE_PLAIN, view->printer.colour);
	text_add(out, "\n");
}

static void on_episode(struct sink *sink, const struct episode *episode)
{
	struct printer *printer = printer_of(sink);
	struct trace_view *view = container_of(printer, struct trace_view, printer);

	/* A slow request counts too, although it lies outside the total. */
	int64_t ns = MAX(episode_length(episode), MAX(episode->delay_ns, 0));

	if (episode->jvm->from_log && episode->has_begin)
		printer->now_ns =
			MAX(printer->now_ns, episode->begin_ns + MAX(episode->total_ns, 0));
	if (ns < view->min_ns && !episode->stuck)
		return;
	if (printer->json) {
		json_episode(&printer->pending, episode);
		printer_add_origin(printer, episode->jvm,
				   episode->has_begin ? episode->begin_ns : printer->now_ns);
	} else if (episode->stuck) {
		text_episode_block(&printer->pending, episode, true, printer->colour);
	} else {
		add_legend(view);
		if (episode->has_begin) {
			printer_add_time(printer, episode->begin_ns);
			text_add(&printer->pending, "  ");
		}
		text_episode_line(&printer->pending, episode, printer->colour);
	}
	printer_write(printer);
}

static void on_finding(struct sink *sink, const struct finding *finding)
{
	struct printer *printer = printer_of(sink);

	if (printer->json) {
		json_finding(&printer->pending, finding);
		printer_add_origin(printer, finding->jvm,
				   finding->begin_ns >= 0 ? finding->begin_ns : printer->now_ns);
	} else {
		text_finding(&printer->pending, finding, printer->colour);
	}
	printer_write(printer);
}

static void on_jvm_gone(struct sink *sink, const struct jvm_summary *jvm)
{
	struct printer *printer = printer_of(sink);

	if (printer->json) {
		json_diagnosis(&printer->pending, &jvm->diagnosis);
		printer_add_origin(printer, jvm->info, printer->now_ns);
	} else {
		text_diagnosis(&printer->pending, &jvm->diagnosis, printer->colour);
	}
	printer_write(printer);
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct printer *printer = printer_of(sink);

	for (enum episode_kind kind = 0; kind < KIND_COUNT && !printer->json; kind++) {
		const struct kind_summary *sum = &summary->kinds[kind];

		/* One that has no phases is not even reported unless it is slow. */
		if (sum->count && !kinds[kind].phases)
			text_addf(&printer->pending, "%" PRId64 " %s, %s in all.\n", sum->count,
				  kind_noun(kind, sum->count), DURATION(sum->total.sum_ns));
		else if (sum->count)
			text_addf(&printer->pending, "%" PRId64 " %s, %" PRId64 " %s, %s in all.\n",
				  sum->count, kind_noun(kind, sum->count), sum->abnormal,
				  printer->start.live ? "slow" : "of 2 ms or more",
				  DURATION(sum->total.sum_ns));
	}
	printer_finish(printer, summary);
	return 0;
}

void trace_view_init(struct trace_view *view, bool json, int64_t min_ns)
{
	*view = (struct trace_view){
		.printer.sink = {.wishes.endless = true,
				 .episode = on_episode,
				 .finding = on_finding,
				 .jvm_gone = on_jvm_gone,
				 .end = on_end},
		.min_ns = min_ns,
	};
	printer_init(&view->printer, json);
}
