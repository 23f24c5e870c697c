#include "views/words/episode.h"

#include <inttypes.h>

#include "views/words/holdups.h"
#include "views/words/names.h"

/* A phase with less than a twentieth of the time is left out. */
#define NOTABLE_SHARE 20

void words_collection(struct text *out, const struct collection *gc)
{
	if (gc->kind == COLLECTION_PHASE)
		text_add(out, "GC pause");
	else
		text_addf(out, "%s GC", collection_kind_names[gc->kind]);
	if (gc->cause) {
		text_add(out, " (");
		text_add_printable(out, gc->cause);
		text_add(out, ")");
	}
	if (gc->heap_before_bytes >= 0 && gc->heap_after_bytes >= 0)
		text_addf(out, ", %" PRId64 " -> %" PRId64, megabytes(gc->heap_before_bytes),
			  megabytes(gc->heap_after_bytes));
	else if (gc->heap_after_bytes >= 0)
		text_addf(out, ", leaving %" PRId64, megabytes(gc->heap_after_bytes));
	if (gc->heap_after_bytes >= 0 && gc->heap_max_bytes > 0)
		text_addf(out, " of %" PRId64, megabytes(gc->heap_max_bytes));
	text_add(out, gc->heap_after_bytes >= 0 ? " MB" : "");
	text_add(out, gc->evacuation_failed ? ", evacuation failed" : "");
}

void words_requester(struct text *out, const struct requester *requester)
{
	const struct frame *caller = requester_caller(requester);

	if (requester->process)
		return words_process(out, requester->process, requester->pid);
	if (requester->thread || requester->tid)
		words_thread(out, requester->thread, requester->thread ? 0 : requester->tid);
	if (!caller)
		return;
	text_add(out, requester->thread || requester->tid ? " in " : "");
	text_add_printable(out, caller->name);
}

static void add_times(struct text *out, const struct episode *episode, size_t start)
{
	bool has_path = !episode->jvm->from_log && episode->path.count;
	int64_t ns[PHASE_COUNT] = {episode->request_ns, episode->reach_ns, episode->cleanup_ns,
				   episode->at_ns, episode->leave_ns};
	int64_t whole = MAX(episode_length(episode), 0);

	if (has_path)
		memset(&ns[PHASE_REACH], 0, sizeof(ns) - sizeof(ns[0]));
	for (size_t i = 0; has_path && i < episode->path.count; i++)
		ns[episode->path.steps[i].phase] += episode->path.steps[i].ns;
	for (enum phase phase = 0; phase < PHASE_RESUME; phase++) {
		/* Nobody feels a request that takes no longer than an ordinary wake-up. */
		int64_t least = MAX(whole / NOTABLE_SHARE, phase == PHASE_REQUEST ? NS_PER_MS : 1);
		bool is_work = phase == PHASE_AT && episode->work_ns > ns[phase] / 10 * 9;

		if (ns[phase] >= least && kind_has_phase(episode->kind, phase))
			text_addf(out, "%s%s %s", out->length > start ? ", " : "",
				  is_work ? "work" : phase_names[phase], DURATION(ns[phase]));
	}
	if (episode->held_ns >= 0 && episode->held_ns < whole / 2 && whole >= ABNORMAL_DELAY_NS)
		text_addf(out, "%sJava threads held for only %s", out->length > start ? ", " : "",
			  DURATION(episode->held_ns));
}

void words_phases(struct text *out, const struct episode *episode)
{
	size_t start = out->length;

	if (episode->gc)
		words_collection(out, episode->gc);
	if (episode->holdup)
		words_holdup(out, episode);
	else if (!episode->gc_only)
		add_times(out, episode, start);
	if (episode->requester.process || episode->requester.depth) {
		text_add(out, out->length > start ? ", asked for by " : "asked for by ");
		words_requester(out, &episode->requester);
	}
	if (!episode->complete && !episode->stuck)
		text_add(out, out->length > start ? ", incomplete" : "incomplete");
}

void words_operation(struct text *out, const struct episode *episode)
{
	const struct kind_info *kind = &kinds[episode->kind];

	if (episode->holdup)
		return text_addf(out, "%s %s", episode->operation, kind->name);
	if (!kind->stops_the_world && episode->operation)
		text_addf(out, "%s ", kind->name);
	text_add_printable(out, episode->operation ?: kind->name);
}

void words_headline(struct text *out, const struct episode *episode)
{
	if (episode_is_open(episode))
		text_addf(out, episode->died ? "DIED after %s" : "OPEN for %s",
			  DURATION(episode->open_ns));
	else
		text_add(out, episode->total_ns == NS_UNKNOWN ? "?" : DURATION(episode->total_ns));
	text_add(out, "  ");
	words_operation(out, episode);

	struct text phases = {0};

	words_phases(&phases, episode);
	if (phases.length)
		text_addf(out, "  %s", text_str(&phases));
	text_free(&phases);
}

void words_phase_legend(struct text *out)
{
	static const enum phase shown[] = {PHASE_REQUEST, PHASE_REACH, PHASE_AT, PHASE_LEAVE};

	for (size_t i = 0; i < ARRAY_SIZE(shown); i++)
		text_addf(out, "%s%s%s: %s", i ? "; " : "", phase_names[shown[i]],
			  shown[i] == PHASE_AT ? " or work" : "", phase_meanings[shown[i]]);
}
