#include "views/words/verdict.h"

#include "views/words/evidence.h"
#include "views/words/holdups.h"
#include "views/words/names.h"

#define NOTABLE_SHARE 20

static const struct {
	const char *clause; /* before a verdict */
	const char *noun;   /* for a log, which knows no more than the phase */
} phase_words[PHASE_COUNT] = {
	[PHASE_REQUEST] = {"Before it could begin, ", "The request"},
	[PHASE_REACH] = {"", "Stopping the threads"},
	[PHASE_CLEANUP] = {"In the clean-up, ", "The clean-up"},
	[PHASE_AT] = {"In the operation, ", "The operation"},
	[PHASE_LEAVE] = {"While leaving, ", "Leaving"},
	[PHASE_RESUME] = {"", "Resuming"},
};

/* Returns whether it has any. */
static bool add_detail(struct text *out, const char *joint, const struct episode *episode,
		       const struct verdict *verdict)
{
	struct text detail = {0};

	words_detail(&detail, episode, verdict);
	if (!detail.length) {
		text_free(&detail);
		return false;
	}
	text_add(out, joint);
	text_add_printable(out, detail.data);
	text_free(&detail);
	return true;
}

static void add_logged(struct text *out, const struct episode *episode,
		       const struct verdict *verdict)
{
	const struct step *step = &verdict->step;
	bool is_whole = step->phase == PHASE_AT && episode->reach_ns == NS_UNKNOWN;

	text_addf(out, "%s took %s", is_whole ? "The pause" : phase_words[step->phase].noun,
		  DURATION(step->ns));
	if (step->tid || step->thread) {
		text_add(out, ", waiting for ");
		words_thread(out, step->thread, step->tid);
	}
	add_detail(out, ": ", episode, verdict);
}

static void add_work(struct text *out, const struct episode *episode, const struct verdict *verdict)
{
	const struct collection *gc = episode->gc ?: &no_collection;

	text_addf(out, "The operation's own work took %s", DURATION(verdict->step.ns));
	for (size_t i = 0; i < gc->phase_count && gc->phases[i].ns >= verdict->step.ns / 10; i++)
		text_addf(out, "%s%s %s", i ? ", " : ": ", gc_phase_names[gc->phases[i].phase],
			  DURATION(gc->phases[i].ns));
	if (gc->busy_workers && gc->busy_workers < gc->workers)
		text_addf(out, "; %d of %d workers were busy", gc->busy_workers, gc->workers);
}

const struct verdict *root_verdict(const struct episode *episode, const struct verdict *verdict)
{
	for (size_t i = 0; verdict->prolongs_no_poll && i < episode->verdict_count; i++)
		if (episode->verdicts[i].problem == PROBLEM_NO_POLL)
			return &episode->verdicts[i];
	return verdict;
}

static void add_time(struct text *out, const struct verdict *verdict)
{
	const struct step *step = &verdict->step;

	words_mounted(out, verdict->virtual_thread);
	text_addf(out, " %s %s%s%s", causes[step->cause].verb, step->estimated ? "about " : "",
		  DURATION(verdict->thread_ns), causes[step->cause].object);
}

void words_delay(struct text *out, const struct verdict *verdict)
{
	if (verdict->step.tid || verdict->step.thread)
		words_thread(out, verdict->step.thread, verdict->step.tid);
	else
		text_add(out, verdict->is_gc_worker ? "Its collector" : "The JVM");
	add_time(out, verdict);
}

/* The stall's own sentence has named the lock and who waited for it. */
static void add_holdup(struct text *out, const struct episode *episode, struct verdict verdict)
{
	const struct holdup *holdup = episode->holdup;

	if (holdup->is_deadlock)
		return words_deadlock(out, holdup);
	if (verdict.step.cause == CAUSE_LOCK && held_a_lock(&verdict))
		return text_addf(out, "For %s no one thread was seen to hold it for long",
				 DURATION(verdict.step.ns));
	if (verdict.step.cause == CAUSE_COLLECTOR && holdup->kind == STALL_ALLOCATION)
		return text_add(out, "The collector could not keep up");
	verdict.held_lock.subject = NULL;
	if (holdup->is_whole_process || verdict.is_gc_worker) {
		text_add(out, verdict.is_gc_worker ? "The collector" : "It");
	} else {
		words_holders(out, holdup, &verdict);
		words_thread(out, verdict.step.thread, verdict.step.tid);
	}
	add_time(out, &verdict);
	if (!add_detail(out, causes[verdict.step.cause].joint, episode, &verdict) &&
	    verdict.step.cause == CAUSE_RUNQUEUE)
		text_add(out, " for a CPU");
	if (verdict.step.ns - verdict.thread_ns > verdict.step.ns / NOTABLE_SHARE &&
	    holdup->holder_count)
		text_addf(out, " (other holders: %s more)",
			  DURATION(verdict.step.ns - verdict.thread_ns));
}

void words_verdict(struct text *out, const struct episode *episode, const struct verdict *verdict)
{
	const struct step *step = &verdict->step;
	const struct cause_info *cause = &causes[step->cause];
	int64_t others_ns = step->ns - verdict->thread_ns;

	if (episode->holdup)
		return add_holdup(out, episode, *verdict);
	if (episode->jvm->from_log)
		return add_logged(out, episode, verdict);
	if (verdict->work)
		return add_work(out, episode, verdict);
	/* The time may come from several phases. */
	if (verdict->thread_ns <=
	    (step->phase == PHASE_REQUEST ? episode->request_ns : episode_length(episode)))
		text_add(out, phase_words[step->phase].clause);
	words_delay(out, verdict);
	if (step->cause == CAUSE_RUNNING && verdict->was_awaited)
		text_addf(out, " without a %s", kinds[episode->kind].poll);
	if (!add_detail(out, cause->joint, episode, verdict) && step->cause == CAUSE_RUNQUEUE)
		text_add(out, " for a CPU");
	if (others_ns > step->ns / NOTABLE_SHARE)
		text_addf(out, " (other threads on the path: %s more)", DURATION(others_ns));
	if (verdict == episode->verdicts && episode->has_begin && episode->begin_ns < -NS_PER_MS)
		text_addf(out, " (the first %s were before the trace)",
			  DURATION(-episode->begin_ns));
}

void words_innermost_frames(struct text *out, const struct verdict *verdict)
{
	for (size_t i = 0; i < verdict->depth; i++) {
		bool is_method = same_text(verdict->stack[i].name, verdict->method);

		if (i && !is_method)
			continue;
		text_add(out, i ? ", called from " : ", in ");
		words_frame(out, &verdict->stack[i]);
		if (is_method)
			return;
	}
}
