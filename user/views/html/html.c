#include "views/html/html.h"

#include <time.h>

#include "views/html/cycles.h"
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
	struct trace_start start;
	struct overview overview;
	struct cycles cycles;
	struct shortlist shortlist;
	struct text json;
};

static void add_episode(struct html_view *view, const struct episode *episode)
{
	struct point point = overview_add(&view->overview, episode);

	if (!shortlist_wants(&view->shortlist, &point, DETAIL_WORDS))
		return;
	text_clear(&view->json);
	detail_write_words(&view->json, episode, &point);

	size_t word_bytes = view->json.length;

	if (shortlist_wants(&view->shortlist, &point, DETAIL_DRAWING))
		detail_write_drawing(&view->json, episode);
	shortlist_add(&view->shortlist, &point, &view->json, word_bytes);
}

static void on_start(struct sink *sink, const struct trace_start *start)
{
	container_of(sink, struct html_view, sink)->start = *start;
}

static void on_episode(struct sink *sink, const struct episode *episode)
{
	warn_if_stuck(sink, episode);
	/* An open one comes again: when it has ended, or in the summary. */
	if (!episode_is_open(episode))
		add_episode(container_of(sink, struct html_view, sink), episode);
}

static void on_cycle(struct sink *sink, const struct jvm_info *jvm, int64_t now_ns,
		     const struct collection *cycle)
{
	cycles_add(&container_of(sink, struct html_view, sink)->cycles, jvm->id, now_ns, cycle);
}

/* The page shows the times of day that the sentences in it have, wherever it is opened. */
static void write_clock(struct text *out, const struct trace_start *start,
			const struct summary *summary)
{
	time_t seconds = start->wall_ns / NS_PER_S;
	struct tm date;

	if (start->wall_ns < 0 || !localtime_r(&seconds, &date))
		return;
	json_int(out, "startMs", start->wall_ns / NS_PER_MS + date.tm_gmtoff * 1000);
	if (!summary->jvms.count || !summary->jvms.items[0]->info->zone_is_unknown)
		json_name(out, "zone", date.tm_zone);
}

static void write_term(struct text *out, const char *name, const char *meaning)
{
	json_open(out, NULL, '{');
	json_string(out, "name", name);
	json_string(out, "meaning", meaning);
	json_close(out, '}');
}

static void write_terms(struct text *out)
{
	json_open(out, "causes", '[');
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		write_term(out, causes[cause].name, causes[cause].meaning);
	json_close(out, ']');
	json_open(out, "phases", '[');
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		write_term(out, phase_names[phase], phase_meanings[phase]);
	json_close(out, ']');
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
	write_clock(json, &view->start, summary);
	write_terms(json);
	summary_write(json, summary);
	overview_write(&view->overview, json);
	cycles_write(&view->cycles, json);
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
		.cycle = on_cycle,
		.end = on_end,
	};
	view->out = out;
	view->start.wall_ns = NS_UNKNOWN;
	return &view->sink;
}

void html_view_free(struct sink *sink)
{
	struct html_view *view = container_of(sink, struct html_view, sink);

	overview_free(&view->overview);
	vec_free(&view->cycles.points);
	shortlist_free(&view->shortlist);
	text_free(&view->json);
	free(view);
}
