#include "views/html/html.h"

#include "views/html/detail.h"
#include "views/html/shortlist.h"
#include "views/html/summary.h"
#include "views/json/json_writer.h"
#include "views/text/warnings.h"

/* What mk/web.mk makes of web/. */
static const unsigned char page[] = {
#include "web_page.inc"
	0};

#define DATA_MARK "\"@DATA@\""

struct html_view {
	struct sink sink;
	FILE **out;
	int64_t wall_ns;
	struct overview overview;
	struct shortlist shortlist;
	struct text json;
};

static void add_episode(struct html_view *view, const struct episode *episode)
{
	struct point point = overview_add(&view->overview, episode);

	if (!shortlist_wants(&view->shortlist, &point))
		return;
	text_clear(&view->json);
	detail_write(&view->json, episode, &point);
	shortlist_add(&view->shortlist, &point, &view->json);
}

static void on_start(struct sink *sink, const struct trace_start *start)
{
	container_of(sink, struct html_view, sink)->wall_ns = start->wall_ns;
}

static void on_episode(struct sink *sink, const struct episode *episode)
{
	warn_if_stuck(sink, episode);
	/* An open one comes again: when it has ended, or in the summary. */
	if (!episode_is_open(episode))
		add_episode(container_of(sink, struct html_view, sink), episode);
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct html_view *view = container_of(sink, struct html_view, sink);
	const char *text = (const char *)page, *mark = strstr(text, DATA_MARK);
	struct text *json = &view->json;

	for (size_t i = 0; i < summary->open.count; i++)
		add_episode(view, summary->open.items[i]);
	text_clear(json);
	json_open(json, NULL, '{');
	json_string(json, "version", WHYSTW_VERSION);
	if (view->wall_ns != NS_UNKNOWN)
		json_int(json, "startMs", view->wall_ns / NS_PER_MS);
	json_open(json, "causeNames", '[');
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		json_string(json, NULL, causes[cause].name);
	json_close(json, ']');
	json_strings(json, "phaseNames", phase_names, PHASE_COUNT);
	summary_write(json, summary);
	overview_write(&view->overview, json);
	shortlist_write(&view->shortlist, json, "details");
	json_close(json, '}');

	fwrite(text, 1, mark - text, *view->out);
	fwrite(json->data, 1, json->length, *view->out);
	fputs(mark + strlen(DATA_MARK), *view->out);
	return 0;
}

struct sink *html_view_new(FILE **out)
{
	struct html_view *view = xcalloc(1, sizeof(*view));

	view->sink = (struct sink){
		.wishes = {.timelines = true, .threads = true},
		.start = on_start,
		.episode = on_episode,
		.end = on_end,
	};
	view->out = out;
	view->wall_ns = NS_UNKNOWN;
	return &view->sink;
}

void html_view_free(struct sink *sink)
{
	struct html_view *view = container_of(sink, struct html_view, sink);

	overview_free(&view->overview);
	shortlist_free(&view->shortlist);
	text_free(&view->json);
	free(view);
}
