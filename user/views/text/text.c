#include "views/text/text.h"

#include <ctype.h>
#include <inttypes.h>

#include "views/words/findings.h"
#include "views/words/words.h"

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

static void add_innermost_frames(struct text *out, const struct verdict *verdict)
{
	for (size_t i = 0; i < verdict->depth; i++) {
		if (i && !frame_is_java(&verdict->stack[i]))
			continue;
		text_add(out, i ? ", called from " : ", in ");
		words_frame(out, &verdict->stack[i]);
		if (frame_is_java(&verdict->stack[i]))
			return;
	}
}

void text_safepoint_line(struct text *out, const struct episode *safepoint, bool colour)
{
	bool is_open = safepoint->open_ns != NS_UNKNOWN;
	int64_t ns = is_open ? safepoint->open_ns : safepoint->total_ns;

	if (safepoint->jvm->pid)
		text_addf(out, "%-7d ", safepoint->jvm->pid);
	text_style(out, safepoint->abnormal ? STYLE_ALARM : STYLE_PLAIN, colour);
	text_addf(out, "%8s", ns == NS_UNKNOWN ? "?" : DURATION(ns));
	text_style(out, STYLE_PLAIN, colour);
	text_add(out, safepoint->stuck ? "  STILL OPEN  " : "  ");
	text_add(out, safepoint->handshake ? "handshake " : "");
	text_column(out, safepoint->operation ?: "-",
		    OPERATION_WIDTH - (safepoint->handshake ? (int)strlen("handshake ") : 0));
	text_add(out, "  ");
	words_phases(out, safepoint);
	if (safepoint->abnormal && safepoint->verdict_count &&
	    (!safepoint->jvm->from_log || safepoint->verdicts->step.tid ||
	     safepoint->verdicts->step.thread)) {
		text_add(out, "  ");
		text_style(out, STYLE_STRONG, colour);
		words_verdict(out, safepoint, safepoint->verdicts);
		add_innermost_frames(out, safepoint->verdicts);
		text_style(out, STYLE_PLAIN, colour);
	}
	text_add(out, "\n");
}

static void add_stack(struct text *out, const struct verdict *verdict)
{
	size_t shown = 0;

	for (size_t i = 0; i < verdict->depth && shown < SHOWN_FRAMES; i++) {
		const struct frame *frame = &verdict->stack[i];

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

static void add_awaited(struct text *out, const struct episode *safepoint)
{
	size_t count = 0;

	for (size_t i = 0; i < safepoint->thread_count; i++) {
		const struct episode_thread *thread = &safepoint->threads[i];

		if (!thread->still_awaited || ++count > SHOWN_THREADS)
			continue;
		text_add(out, "    still waiting for ");
		words_thread(out, thread->name, thread->tid);
		text_addf(out, ": %s\n", cause_names[thread->cause]);
	}
	if (count > SHOWN_THREADS)
		text_addf(out, "    and for %zu more\n", count - SHOWN_THREADS);
}

static void add_resumes(struct text *out, const struct episode *safepoint)
{
	int64_t first = INT64_MAX, last = NS_UNKNOWN;
	size_t count = 0;

	for (size_t i = 0; i < safepoint->thread_count; i++) {
		int64_t ns = safepoint->threads[i].ns[METRIC_RESUME];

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

static void add_logged_split(struct text *out, const struct episode *safepoint)
{
	for (size_t i = 0; safepoint->verdict_count && i < safepoint->thread_count; i++) {
		const struct episode_thread *thread = &safepoint->threads[i];

		if (thread->tid == safepoint->verdicts->step.tid &&
		    logged_runqueue_ns(thread) != NS_UNKNOWN)
			text_addf(
				out,
				"    The JVM's log has it blocking after %s: %s of scheduler latency, %s else\n",
				DURATION(thread->logged_arrive_ns),
				DURATION(logged_runqueue_ns(thread)),
				DURATION(thread->logged_arrive_ns - logged_runqueue_ns(thread)));
	}
}

void text_advice(struct text *out, const char *indent, const char *advice, bool colour)
{
	if (!advice)
		return;
	text_add(out, indent);
	text_style(out, STYLE_ADVICE, colour);
	text_add_printable(out, advice);
	text_style(out, STYLE_PLAIN, colour);
	text_add(out, "\n");
}

void text_safepoint_block(struct text *out, const struct episode *safepoint, bool with_advice,
			  bool colour)
{
	text_add(out, "  ");
	text_style(out, safepoint->open_ns == NS_UNKNOWN ? STYLE_STRONG : STYLE_ALARM, colour);
	words_headline(out, safepoint);
	text_style(out, STYLE_PLAIN, colour);
	text_style(out, STYLE_FAINT, colour);
	if (safepoint->jvm->pid)
		text_addf(out, "  [pid %d", safepoint->jvm->pid);
	if (safepoint->has_begin && safepoint->begin_ns >= 0)
		text_addf(out, "%s+%.3f s]", safepoint->jvm->pid ? " at " : "  [at ",
			  (double)safepoint->begin_ns / NS_PER_S);
	else if (safepoint->jvm->pid)
		text_add(out, "]");
	text_style(out, STYLE_PLAIN, colour);
	text_add(out, "\n");
	for (size_t i = 0; safepoint->abnormal && i < safepoint->verdict_count; i++) {
		text_add(out, i ? "    Also: " : "    ");
		words_verdict(out, safepoint, &safepoint->verdicts[i]);
		text_add(out, "\n");
		add_stack(out, &safepoint->verdicts[i]);
	}
	add_awaited(out, safepoint);
	add_resumes(out, safepoint);
	add_logged_split(out, safepoint);
	if (with_advice && safepoint->abnormal && safepoint->verdict_count)
		text_advice(out, "    ", safepoint->verdicts->advice, colour);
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
	text_advice(out, "  ", words.length ? words.data : NULL, colour);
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
	add_labelled(out, start, "pod ", jvm->pod);
	add_labelled(out, start, "container ", jvm->container);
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
	if (summary->incomplete)
		text_addf(out, "%" PRId64 " safepoint%s cut off by %s, and not counted.\n",
			  summary->incomplete, summary->incomplete == 1 ? " was" : "s were",
			  summary->lost_events ? "lost events, the start or the end"
					       : "the start or the end");
	if (summary->damaged_lines)
		text_addf(out, "%" PRId64 " damaged line%s skipped.\n", summary->damaged_lines,
			  summary->damaged_lines == 1 ? " was" : "s were");
}
