#include "serve/serve_view.h"

#include <inttypes.h>

#include "base/diag.h"
#include "serve/messages.h"
#include "serve/outbox.h"

static struct serve_view *view_of(struct sink *sink)
{
	return container_of(sink, struct serve_view, sink);
}

static ssize_t send_lines(void *cookie, const char *lines, size_t size)
{
	struct serve_view *view = cookie;

	outbox_send(view->outbox, lines, size, view->from_files);
	return (ssize_t)size;
}

static void on_start(struct sink *sink, const struct trace_start *start)
{
	struct serve_view *view = view_of(sink);
	struct printer *printer = &view->lines.printer;

	prometheus_start(view->metrics, start->obstacle);
	view->outbox = outbox_open(fileno(view->out));
	printer->out = fopencookie(view, "w", (cookie_io_functions_t){.write = send_lines});
	if (!view->outbox || !printer->out)
		exit(EXIT_FAILURE);
	/* Unbuffered, each record arrives in one piece, and is kept or dropped whole. */
	setvbuf(printer->out, NULL, _IONBF, 0);
	sink_call(&printer->sink, start, start);
}

static void on_jvm(struct sink *sink, const struct jvm_info *jvm)
{
	prometheus_jvm(view_of(sink)->metrics, jvm);
	sink_call(&view_of(sink)->lines.printer.sink, jvm, jvm);
}

static void on_jvm_gone(struct sink *sink, const struct jvm_summary *jvm)
{
	prometheus_review(view_of(sink)->metrics, &jvm->diagnosis);
	prometheus_jvm_gone(view_of(sink)->metrics, jvm->info->id);
	sink_call(&view_of(sink)->lines.printer.sink, jvm_gone, jvm);
}

static void on_untraced(struct sink *sink, const struct jvm_info *jvm)
{
	prometheus_jvm(view_of(sink)->metrics, jvm);
}

static void on_untraced_gone(struct sink *sink, uint32_t id)
{
	prometheus_jvm_gone(view_of(sink)->metrics, id);
}

static void on_episode(struct sink *sink, const struct episode *episode)
{
	prometheus_episode(view_of(sink)->metrics, episode);
	sink_call(&view_of(sink)->lines.printer.sink, episode, episode);
}

static void on_review(struct sink *sink, const struct diagnosis *diagnosis)
{
	prometheus_review(view_of(sink)->metrics, diagnosis);
	sink_call(&view_of(sink)->lines.printer.sink, review, diagnosis);
}

static void on_cycle(struct sink *sink, const struct jvm_info *jvm, int64_t now_ns UNUSED,
		     const struct collection *cycle)
{
	prometheus_cycle(view_of(sink)->metrics, jvm, cycle);
}

static void on_finding(struct sink *sink, const struct finding *finding)
{
	prometheus_finding(view_of(sink)->metrics, finding);
	sink_call(&view_of(sink)->lines.printer.sink, finding, finding);
}

static void on_tick(struct sink *sink, int64_t now_ns, const struct summary *so_far)
{
	struct serve_view *view = view_of(sink);

	sink_call(&view->lines.printer.sink, tick, now_ns, so_far);
	prometheus_tick(view->metrics, now_ns, so_far,
			messages_dropped() + (view->outbox ? outbox_dropped(view->outbox) : 0));
}

static void close_lines(struct serve_view *view)
{
	int64_t dropped;

	if (!view->outbox)
		return;
	fclose(view->lines.printer.out);
	dropped = outbox_close(view->outbox, view->from_files);
	view->outbox = NULL;
	if (dropped)
		diag_warn("dropped %" PRId64 " line%s that the output did not take", dropped,
			  PLURAL(dropped));
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct serve_view *view = view_of(sink);

	on_tick(sink, 0, summary);
	if (view->outbox)
		sink_call(&view->lines.printer.sink, end, summary);
	close_lines(view);
	return 0;
}

void serve_view_init(struct serve_view *view, struct prometheus *metrics, bool json, int64_t min_ns,
		     bool from_files)
{
	*view = (struct serve_view){
		.sink = {.wishes = {.endless = true, .review_ns = REVIEW_NS},
			 .start = on_start,
			 .jvm = on_jvm,
			 .jvm_gone = on_jvm_gone,
			 .untraced = on_untraced,
			 .untraced_gone = on_untraced_gone,
			 .episode = on_episode,
			 .review = on_review,
			 .cycle = on_cycle,
			 .finding = on_finding,
			 .tick = on_tick,
			 .end = on_end},
		.metrics = metrics,
		.from_files = from_files,
	};
	serve_lines_init(&view->lines, json, min_ns);
}

void serve_view_free(struct serve_view *view)
{
	close_lines(view);
	text_free(&view->lines.printer.pending);
}
