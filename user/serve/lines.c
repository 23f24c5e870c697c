#include "serve/lines.h"

#include <inttypes.h>
#include <time.h>

#include "serve/folder.h"
#include "views/json/json.h"
#include "views/json/origin.h"
#include "views/words/episode.h"
#include "views/words/findings.h"
#include "views/words/names.h"
#include "views/words/problems.h"
#include "views/words/verdict.h"

#define DEFAULT_MIN_NS (100 * NS_PER_MS)
/* A problem with this much of a review gets a line, as it would in time get an alert. */
#define NOTABLE_PROBLEM_NS (REVIEW_NS / 20)

struct jvm_lines {
	struct folder folder;
	struct printer *printer;
};

static struct serve_lines *lines_of(struct sink *sink)
{
	return container_of(printer_of(sink), struct serve_lines, printer);
}

static void print_folded(struct folder *folder, const struct text *line, struct fold fold)
{
	struct printer *printer = container_of(folder, struct jvm_lines, folder)->printer;
	struct text *out = &printer->pending;

	if (printer->json) {
		text_add(out, text_str(line));
		json_add_fold(out, fold.count, fold.span_ns);
	} else {
		text_add_printable(out, text_str(line));
		if (fold.count > 1)
			text_addf(out, " [the worst of %" PRId64 " in %s]", fold.count,
				  DURATION(fold.span_ns));
		text_add(out, "\n");
	}
	printer_write(printer);
}

static struct folder *folder_of(struct serve_lines *lines, const struct jvm_info *jvm)
{
	struct jvm_lines *own = table_get(&lines->jvms, jvm->id);

	if (!own) {
		table_put(&lines->jvms, jvm->id, own = xcalloc(1, sizeof(*own)));
		own->folder.print = print_folded;
		own->printer = &lines->printer;
	}
	return &own->folder;
}

static void add_time(struct text *out, const struct printer *printer, int64_t at_ns)
{
	int64_t wall_ns = printer_wall_ns(printer, at_ns);
	time_t seconds = wall_ns / NS_PER_S;
	struct tm date;
	char text[32];

	if (wall_ns < 0 || !gmtime_r(&seconds, &date) ||
	    !strftime(text, sizeof(text), "%FT%T", &date))
		return text_addf(out, "%+.3f ", (double)at_ns / NS_PER_S);
	text_addf(out, "%s.%03dZ ", text, (int)(wall_ns % NS_PER_S / NS_PER_MS));
}

/* One thing to say, which is put into words only if it may be printed. */
struct news {
	const struct jvm_info *jvm;
	uint64_t key;
	int64_t size, at_ns;
	void (*write)(struct text *out, const void *what, bool json);
	const void *what;
};

static void tell(struct serve_lines *lines, struct news news)
{
	const struct printer *printer = &lines->printer;
	struct folder *folder = folder_of(lines, news.jvm);
	struct text *out = folder_add(folder, news.key, news.size, news.at_ns, printer->now_ns);

	if (!out)
		return;
	if (!printer->json) {
		add_time(out, printer, news.at_ns);
		words_jvm(out, news.jvm);
		text_add(out, ": ");
	}
	news.write(out, news.what, printer->json);
	if (printer->json)
		json_add_origin(out, news.jvm, printer_wall_ns(printer, news.at_ns));
	folder_tick(folder, printer->now_ns);
}

static void write_episode(struct text *out, const void *what, bool json)
{
	const struct episode *episode = what;

	if (json)
		return json_episode(out, episode);
	words_headline(out, episode);
	if (!episode->abnormal || !episode->verdict_count)
		return;

	const struct verdict *verdict = root_verdict(episode, episode->verdicts);

	text_add(out, "  ");
	words_verdict(out, episode, verdict);
	words_innermost_frames(out, verdict);
}

static uint64_t story_of(const struct episode *episode)
{
	const struct verdict *verdict = episode->verdicts;
	uint64_t form = episode->kind << 2 | episode_is_open(episode) << 1 | episode->died;

	if (!episode->verdict_count)
		return table_key(episode->operation, form);
	/* On a busy host, each wait for a CPU has another subject. */
	if (verdict->queue)
		return table_key(NULL, form);
	return table_key(verdict->subject, verdict->problem << 8 | form);
}

/* By what the JVM lost, and not by its own figure, which may include time in which it ran. */
static void on_episode(struct sink *sink, const struct episode *episode)
{
	struct serve_lines *lines = lines_of(sink);
	struct printer *printer = &lines->printer;

	if (episode->jvm->from_log && episode->has_begin)
		printer->now_ns =
			MAX(printer->now_ns, episode->begin_ns + MAX(episode->total_ns, 0));
	if (episode->lost_ns < lines->min_ns && !episode->stuck)
		return;
	tell(lines, (struct news){episode->jvm, story_of(episode), episode->longest_ns,
				  episode->has_begin ? episode->begin_ns : printer->now_ns,
				  write_episode, episode});
}

static void write_finding(struct text *out, const void *what, bool json)
{
	const struct finding *finding = what;

	if (json)
		return json_finding(out, finding);
	text_addf(out, "%s: ", finding->kind);
	words_finding(out, finding);
}

static void on_finding(struct sink *sink, const struct finding *finding)
{
	int64_t at_ns = finding->begin_ns >= 0 ? finding->begin_ns : printer_of(sink)->now_ns;

	/* Every JVM that starts has this one. The metrics still count it. */
	if (finding->form == FINDING_LOADING && !finding->loading.cost.launched)
		return;
	tell(lines_of(sink), (struct news){finding->jvm, table_key(finding->kind, UINT32_MAX), 0,
					   at_ns, write_finding, finding});
}

static void write_diagnosis(struct text *out, const void *what, bool json)
{
	const struct diagnosis *diagnosis = what;

	if (json)
		return json_diagnosis(out, diagnosis);
	text_addf(out, "lost %s", DURATION(diagnosis->problems->ns));
	if (diagnosis->duration_ns >= diagnosis->problems->ns)
		text_addf(out, " of %s", DURATION(diagnosis->duration_ns));
	text_add(out, ". ");
	words_problem(out, diagnosis, diagnosis->problems);
	text_add(out, " ");
	words_problem_advice(out, diagnosis, diagnosis->problems);
	for (size_t i = 1;
	     i < diagnosis->problem_count && diagnosis->problems[i].ns >= NOTABLE_PROBLEM_NS; i++)
		text_addf(out, " Also %s: %s.", problems[diagnosis->problems[i].kind].name,
			  DURATION(diagnosis->problems[i].ns));
}

static void on_review(struct sink *sink, const struct diagnosis *diagnosis)
{
	const struct problem *first = diagnosis->problems;

	if (diagnosis->problem_count && first->ns >= NOTABLE_PROBLEM_NS)
		tell(lines_of(sink),
		     (struct news){diagnosis->jvm, first->kind, first->ns, printer_of(sink)->now_ns,
				   write_diagnosis, diagnosis});
}

static void on_tick(struct sink *sink, int64_t now_ns, const struct summary *so_far UNUSED)
{
	struct printer *printer = printer_of(sink);
	bool is_new_second = now_ns / NS_PER_S > printer->now_ns / NS_PER_S;

	printer->now_ns = MAX(printer->now_ns, now_ns);
	if (is_new_second)
		table_each(slot, &lines_of(sink)->jvms)
			folder_tick(&((struct jvm_lines *)slot->value)->folder, now_ns);
}

static void on_jvm_gone(struct sink *sink, const struct jvm_summary *jvm)
{
	/* What waits is older than the last diagnosis, which may be printed at once. */
	folder_finish(folder_of(lines_of(sink), jvm->info));
	on_review(sink, &jvm->diagnosis);
	folder_finish(folder_of(lines_of(sink), jvm->info));
	free(table_remove(&lines_of(sink)->jvms, jvm->info->id));
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	table_free(&lines_of(sink)->jvms, NULL);
	printer_finish(printer_of(sink), summary);
	return 0;
}

void serve_lines_init(struct serve_lines *lines, bool json, int64_t min_ns)
{
	*lines = (struct serve_lines){
		.printer.sink = {.episode = on_episode,
				 .finding = on_finding,
				 .review = on_review,
				 .jvm_gone = on_jvm_gone,
				 .end = on_end},
		.min_ns = min_ns == NS_UNKNOWN ? DEFAULT_MIN_NS : min_ns,
	};
	printer_init(&lines->printer, json);
	lines->printer.sink.tick = on_tick;
}
