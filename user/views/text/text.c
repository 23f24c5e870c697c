#include "views/text/text.h"

#include <ctype.h>
#include <inttypes.h>

#include "views/words/advice.h"
#include "views/words/episode.h"
#include "views/words/findings.h"
#include "views/words/homes.h"
#include "views/words/names.h"
#include "views/words/verdict.h"

#define OPERATION_WIDTH 26
#define SHOWN_FRAMES 5
#define SHOWN_NATIVE_FRAMES 2 /* before the Java method that called them */
#define SHOWN_THREADS 10

void text_style(struct text *out, enum style style, bool colour)
{
	static const char *const escapes[] = {"\033[1m", "\033[2m", "\033[1;31m", "\033[36m",
					      "\033[0m"};

	if (colour)
		text_add(out, escapes[style]);
}

void text_column(struct text *out, const char *name, int width)
{
	size_t start = out->length;

	text_add_printable(out, name);
	for (const char *cursor = text_str(out) + start; *cursor; utf8_next(&cursor))
		width--;
	for (; width > 0; width--)
		text_add(out, " ");
}

void text_cell(struct text *out, const char *name, int width)
{
	struct text printable = {0};
	const char *tail;
	int length = 0;

	text_add_printable(&printable, name);
	for (tail = text_str(&printable); *tail; utf8_next(&tail))
		length++;
	/* The end of a class's or a pooled thread's name tells it from the others. */
	for (tail = text_str(&printable); length > width && *tail; length--)
		utf8_next(&tail);
	if (tail > text_str(&printable)) {
		utf8_next(&tail);
		utf8_next(&tail);
		text_add(out, "..");
	}
	text_addf(out, "%s%*s", tail, width - length, "");
	text_free(&printable);
}

void text_episode_line(struct text *out, const struct episode *episode, bool colour)
{
	int64_t ns = episode_is_open(episode) ? episode->open_ns : episode->total_ns;
	const struct verdict *verdict = episode->verdicts;
	size_t start;

	if (episode->jvm->pid)
		text_addf(out, "%-7d ", episode->jvm->pid);
	text_style(out, episode->abnormal ? STYLE_ALARM : STYLE_PLAIN, colour);
	text_addf(out, "%8s", ns == NS_UNKNOWN ? "?" : DURATION(ns));
	text_style(out, STYLE_PLAIN, colour);
	text_add(out, !episode->stuck ? "  " : episode->died ? "  DIED IN IT  " : "  STILL OPEN  ");
	start = out->length;
	words_operation(out, episode);
	text_column(out, "", OPERATION_WIDTH - (int)(out->length - start));
	text_add(out, "  ");
	words_phases(out, episode);
	if (episode->mean_of)
		text_addf(out, "  (the mean of %d)", episode->mean_of);
	if (episode->abnormal && episode->verdict_count &&
	    (!episode->jvm->from_log || verdict->step.tid || verdict->step.thread)) {
		verdict = root_verdict(episode, verdict);
		text_add(out, "  ");
		text_style(out, STYLE_STRONG, colour);
		words_verdict(out, episode, verdict);
		words_innermost_frames(out, verdict);
		if (verdict != episode->verdicts)
			text_addf(out, "; %s of %s prolonged that",
				  DURATION(episode->verdicts->thread_ns),
				  causes[episode->verdicts->step.cause].name);
		text_style(out, STYLE_PLAIN, colour);
	}
	text_add(out, "\n");
}

static void add_stack(struct text *out, const struct verdict *verdict)
{
	bool is_before_method = verdict->method;
	size_t shown = 0;

	for (size_t i = 0; i < verdict->depth && shown < SHOWN_FRAMES; i++) {
		const struct frame *frame = &verdict->stack[i];

		is_before_method &= !same_text(frame->name, verdict->method);
		/* The JDK's own frames must not crowd out the method that called them. */
		if (shown && is_before_method && frame_is_java(frame))
			continue;
		/* Java's own stack traces hide these generated classes too. */
		if (i && strstr(frame->name, "$$Lambda"))
			continue;
		if (shown >= SHOWN_NATIVE_FRAMES && !frame_is_java(frame) && verdict->method)
			continue;
		text_add(out, shown++ ? "      called from " : "    in ");
		words_frame(out, frame);
		if (!i && frame->kind == FRAME_COMPILED && !frame->line)
			text_add(out, ", or code inlined into it");
		text_add(out, "\n");
	}
}

static void add_awaited(struct text *out, const struct episode *episode)
{
	size_t count = 0;

	for (size_t i = 0; i < episode->thread_count; i++) {
		const struct episode_thread *thread = &episode->threads[i];

		if (!thread->still_awaited || ++count > SHOWN_THREADS)
			continue;
		text_add(out, "    still waiting for ");
		words_thread(out, thread->name, thread->tid);
		text_addf(out, ": %s\n", causes[thread->cause].name);
	}
	if (count > SHOWN_THREADS)
		text_addf(out, "    and for %zu more\n", count - SHOWN_THREADS);
}

static void add_resumes(struct text *out, const struct episode *episode)
{
	int64_t first = INT64_MAX, last = NS_UNKNOWN;
	size_t count = 0;

	for (size_t i = 0; i < episode->thread_count; i++) {
		int64_t ns = episode->threads[i].ns[METRIC_RESUME];

		if (ns == NS_UNKNOWN)
			continue;
		count++;
		first = MIN(first, ns);
		last = MAX(last, ns);
	}
	if (last < ABNORMAL_DELAY_NS)
		return;
	if (count == 1)
		text_addf(out, "    The stopped thread was running again after %s\n",
			  DURATION(last));
	else
		text_addf(out, "    The %zu stopped threads were running again after %s to %s\n",
			  count, DURATION(first), DURATION(last));
}

static void add_logged_split(struct text *out, const struct episode *episode)
{
	const struct episode_thread *thread =
		episode->verdict_count ? episode_thread_of(episode, episode->verdicts) : NULL;

	if (thread && logged_runqueue_ns(thread) != NS_UNKNOWN)
		text_addf(
			out,
			"    The JVM's log has it blocking after %s: %s of scheduler latency, %s else\n",
			DURATION(thread->logged_arrive_ns), DURATION(logged_runqueue_ns(thread)),
			DURATION(thread->logged_arrive_ns - logged_runqueue_ns(thread)));
}

void text_advice(struct text *out, const char *indent, const char *advice, bool colour)
{
	if (!advice || !*advice)
		return;
	text_add(out, indent);
	text_style(out, STYLE_ADVICE, colour);
	text_add_printable(out, advice);
	text_style(out, STYLE_PLAIN, colour);
	text_add(out, "\n");
}

static void add_verdict(struct text *out, const char *lead, const struct episode *episode,
			const struct verdict *verdict)
{
	text_add(out, lead);
	words_verdict(out, episode, verdict);
	text_add(out, "\n");
	add_stack(out, verdict);
}

static void add_verdicts(struct text *out, const struct episode *episode)
{
	const struct verdict *root = root_verdict(episode, episode->verdicts);

	add_verdict(out, "    ", episode, root);
	for (size_t i = 0; i < episode->verdict_count; i++)
		if (&episode->verdicts[i] != root)
			add_verdict(out, "    Also: ", episode, &episode->verdicts[i]);
}

void text_episode_advice(struct text *out, const struct episode *episode)
{
	if (episode->abnormal && episode->verdict_count)
		words_advice(out, episode, episode->verdicts);
}

void text_episode_block(struct text *out, const struct episode *episode, bool with_advice,
			bool colour)
{
	text_add(out, "  ");
	text_style(out, episode->open_ns == NS_UNKNOWN ? STYLE_STRONG : STYLE_ALARM, colour);
	words_headline(out, episode);
	text_style(out, STYLE_PLAIN, colour);
	text_style(out, STYLE_FAINT, colour);
	if (episode->jvm->pid)
		text_addf(out, "  [pid %d", episode->jvm->pid);
	if (episode->has_begin && episode->begin_ns >= 0)
		text_addf(out, "%s+%.3f s]", episode->jvm->pid ? " at " : "  [at ",
			  (double)episode->begin_ns / NS_PER_S);
	else if (episode->jvm->pid)
		text_add(out, "]");
	text_style(out, STYLE_PLAIN, colour);
	text_add(out, "\n");
	if (episode->abnormal && episode->verdict_count)
		add_verdicts(out, episode);
	add_awaited(out, episode);
	add_resumes(out, episode);
	add_logged_split(out, episode);
	if (with_advice) {
		struct text advice = {0};

		text_episode_advice(&advice, episode);
		text_advice(out, "    ", text_str(&advice), colour);
		text_free(&advice);
	}
}

void text_finding(struct text *out, const struct finding *finding, bool colour)
{
	struct text words = {0};

	text_style(out, STYLE_STRONG, colour);
	text_add_printable(out, finding->kind);
	text_style(out, STYLE_PLAIN, colour);
	if (finding->jvm && finding->jvm->pid)
		text_addf(out, " (pid %d)", finding->jvm->pid);
	text_add(out, ": ");
	words_finding(&words, finding);
	text_add_printable(out, text_str(&words));
	text_add(out, "\n");
	text_clear(&words);
	words_finding_advice(&words, finding);
	text_advice(out, "  ", text_str(&words), colour);
	text_free(&words);
}

static void add_labelled(struct text *out, size_t line_start, const char *label, const char *value)
{
	if (!value)
		return;
	text_addf(out, "%s%s", out->length > line_start ? "  " : "", label);
	text_add_printable(out, value);
}

void text_jvm(struct text *out, const struct jvm_info *jvm)
{
	size_t start = out->length;

	if (jvm->pid)
		text_addf(out, "pid %d", jvm->pid);
	add_labelled(out, start, "", jvm->main);
	add_labelled(out, start,
		     jvm->version && isdigit((unsigned char)*jvm->version) ? "JDK " : "",
		     jvm->version);
	if (jvm->pod || jvm->container || jvm->unit)
		text_add(out, "  ");
	words_whole_home(out, jvm);
	if (out->length > start)
		text_add(out, "\n");
}

void text_losses(struct text *out, const struct summary *summary)
{
	if (summary->lost_events)
		text_addf(
			out,
			"%" PRId64
			" events were lost because the tracer fell behind; a larger --buffer helps.\n",
			summary->lost_events);
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++) {
		int64_t count = summary->kinds[kind].incomplete;

		if (count)
			text_addf(out,
				  "%" PRId64 " %s %s cut off by %s, and left out of the sums.\n",
				  count, kind_noun(kind, count), count == 1 ? "was" : "were",
				  summary->lost_events ? "lost events, the start or the end"
						       : "the start or the end");
	}
	if (summary->damaged_lines)
		text_addf(out, "%" PRId64 " damaged line%s skipped.\n", summary->damaged_lines,
			  summary->damaged_lines == 1 ? " was" : "s were");
}
