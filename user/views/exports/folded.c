#include "views/exports/folded.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/diag.h"
#include "base/table.h"
#include "base/text.h"
#include "views/text/warnings.h"
#include "views/words/evidence.h"

/* Past this, new stacks count under their cause alone. */
#define MAX_STACK_BYTES (64 << 20)
#define WORK_ROOT "work"

struct stack {
	const char *frames;
	int64_t ns;
};

struct folded_view {
	struct sink sink;
	FILE **out;
	struct arena arena;
	struct table stacks;
	size_t stack_bytes;
	struct text line, subject;
	bool merged;
};

/* The format has no escapes: a semicolon would begin another frame. */
static void add_frame(struct text *line, const char *name)
{
	size_t first = line->length + 1;

	text_add(line, ";");
	text_add_printable(line, name);
	for (size_t i = first; i < line->length; i++)
		if (line->data[i] == ';')
			line->data[i] = ':';
}

/* flamegraph.pl would take a number at the end of the stack for a differential graph's count. */
static void tie_last_number(struct text *line)
{
	char *space = strrchr(line->data, ' ');

	if (space && isdigit((unsigned char)space[1]) &&
	    !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
}

/* A pause's stack starts with its cause, and that of any other kind with the kind's name. */
static size_t begin_stack(struct folded_view *view, const struct episode *episode, enum cause cause)
{
	text_clear(&view->line);
	if (!kinds[episode->kind].stops_the_world)
		text_addf(&view->line, "%s;", kinds[episode->kind].name);
	text_add(&view->line, causes[cause].name);
	return view->line.length;
}

/* Counts the line that has been built. Its first `root` bytes stand for it if there is no room. */
static void count_stack(struct folded_view *view, size_t root, int64_t ns)
{
	struct stack *stack = table_get(&view->stacks, table_key(view->line.data, 0));

	if (!stack && view->stack_bytes > MAX_STACK_BYTES) {
		view->merged = true;
		view->line.data[view->line.length = root] = '\0';
		stack = table_get(&view->stacks, table_key(view->line.data, 0));
	}
	if (!stack) {
		stack = arena_alloc(&view->arena, sizeof(*stack));
		stack->frames = arena_strdup(&view->arena, view->line.data);
		table_put(&view->stacks, table_key(stack->frames, 0), stack);
		view->stack_bytes += sizeof(*stack) + view->line.length;
	}
	stack->ns = add_saturating(stack->ns, ns);
}

static void add_verdict(struct folded_view *view, const struct episode *episode,
			const struct verdict *verdict)
{
	struct text *line = &view->line;

	if (verdict->step.thread && *verdict->step.thread)
		add_frame(line, verdict->step.thread);
	else if (verdict->step.tid)
		text_addf(line, ";tid %d", verdict->step.tid);
	for (size_t i = verdict->depth; i-- > 0;)
		if (verdict->stack[i].name)
			add_frame(line, verdict->stack[i].name);
	text_clear(&view->subject);
	words_subject(&view->subject, episode, verdict);
	if (view->subject.length && !(verdict->depth && verdict->step.cause == CAUSE_RUNNING))
		add_frame(line, view->subject.data);
	tie_last_number(line);
}

static void count_cause(struct folded_view *view, const struct episode *episode, enum cause cause,
			int64_t rest)
{
	for (size_t i = 0; rest > 0 && i < episode->verdict_count; i++) {
		const struct verdict *verdict = &episode->verdicts[i];
		int64_t share = MIN(rest, verdict->thread_ns);

		if (verdict->work || verdict->step.cause != cause || share <= 0)
			continue;

		size_t root = begin_stack(view, episode, cause);

		add_verdict(view, episode, verdict);
		count_stack(view, root, share);
		rest -= share;
	}
	if (rest > 0)
		count_stack(view, begin_stack(view, episode, cause), rest);
}

static void count_work_in(struct folded_view *view, const struct episode *episode,
			  const char *phase, int64_t ns)
{
	if (ns <= 0)
		return;
	text_clear(&view->line);
	text_add(&view->line, WORK_ROOT);
	if (episode->gc)
		text_addf(&view->line, ";%s GC", collection_kind_names[episode->gc->kind]);
	else if (episode->operation)
		add_frame(&view->line, episode->operation);
	if (phase)
		add_frame(&view->line, phase);
	tie_last_number(&view->line);
	count_stack(view, strlen(WORK_ROOT), ns);
}

/* The phases' times include their waits for a CPU, so they only divide the work. */
static void count_work(struct folded_view *view, const struct episode *episode)
{
	const struct collection *gc = episode->gc ?: &no_collection;
	int64_t rest = episode->work_ns;
	double all = 0;

	for (size_t i = 0; i < gc->phase_count; i++)
		all += (double)gc->phases[i].ns;
	for (size_t i = gc->phase_count; all > 0 && i-- > 0;) {
		double share = (double)episode->work_ns * (double)gc->phases[i].ns / all;
		int64_t ns = i ? MIN((int64_t)share, rest) : rest;

		count_work_in(view, episode, gc_phase_names[gc->phases[i].phase], ns);
		rest -= ns;
	}
	count_work_in(view, episode, NULL, rest);
}

static void on_episode(struct sink *sink, const struct episode *episode)
{
	struct folded_view *view = container_of(sink, struct folded_view, sink);

	warn_if_stuck(sink, episode);
	if (!episode->complete)
		return;
	if (episode->delay_ns == NS_UNKNOWN)
		return count_cause(view, episode, CAUSE_UNEXPLAINED, episode->total_ns);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		count_cause(view, episode, cause, episode->cause_ns[cause]);
	if (kinds[episode->kind].stops_the_world)
		count_work(view, episode);
}

static int compare_stacks(const void *a, const void *b)
{
	return strcmp(((const struct stack *)a)->frames, ((const struct stack *)b)->frames);
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct folded_view *view = container_of(sink, struct folded_view, sink);
	VEC(struct stack) sorted = {0};

	tell_diagnoses(summary);
	if (view->merged)
		diag_warn(
			"too many different stacks: the later ones count under their cause alone");
	table_each(slot, &view->stacks)
		*vec_push(&sorted) = *(struct stack *)slot->value;
	vec_sort(&sorted, compare_stacks);
	vec_each(stack, &sorted)
		fprintf(*view->out, "%s %" PRId64 "\n", stack->frames, stack->ns);
	vec_free(&sorted);
	return 0;
}

struct sink *folded_view_new(FILE **out)
{
	struct folded_view *view = xcalloc(1, sizeof(*view));

	view->sink = (struct sink){.episode = on_episode, .end = on_end};
	view->out = out;
	return &view->sink;
}

void folded_view_free(struct sink *sink)
{
	struct folded_view *view = container_of(sink, struct folded_view, sink);

	table_free(&view->stacks, NULL);
	arena_free(&view->arena);
	text_free(&view->line);
	text_free(&view->subject);
	free(view);
}
