#include "views/words/diagnosis.h"

#include <inttypes.h>

#include "views/words/episode.h"
#include "views/words/evidence.h"
#include "views/words/names.h"

#define DAY_NS (24 * 3600 * NS_PER_S)

static void add_loss(struct text *out, const struct diagnosis *diagnosis)
{
	/* A few lines of a log are mostly pause, however healthy the JVM is. */
	bool is_excerpt = diagnosis->jvm->from_log &&
			  (diagnosis->pauses < 2 || (diagnosis->state == HEALTH_GOOD &&
						     diagnosis->duration_ns < SHORTEST_LOG_NS));

	if (diagnosis->duration_ns <= 0 || is_excerpt)
		return text_addf(out, "lost %s", DURATION(diagnosis->lost_ns));
	text_add(out, "lost ");
	if (diagnosis->lost_ns)
		words_share(out, diagnosis_lost_share(diagnosis));
	text_addf(out, "%s %s", diagnosis->lost_ns ? " of" : "no time in",
		  DURATION(diagnosis->duration_ns));
}

static void add_longest(struct text *out, const struct diagnosis *diagnosis)
{
	bool with_date = diagnosis->jvm->from_log || diagnosis->duration_ns >= DAY_NS;

	if (!diagnosis->longest_ns)
		return;
	text_addf(out, "; the longest %s was %s", diagnosis->longest_is_pause ? "pause" : "wait",
		  DURATION(diagnosis->longest_ns));
	if (!diagnosis->longest_has_begin)
		return;
	text_add(out, ", at ");
	if (diagnosis->start_wall_ns == NS_UNKNOWN ||
	    !words_time_of_day(out, diagnosis->start_wall_ns + diagnosis->longest_begin_ns, false,
			       false))
		text_addf(out, "%+.3f s", (double)diagnosis->longest_begin_ns / NS_PER_S);
	else if (with_date)
		words_date(out, diagnosis->start_wall_ns + diagnosis->longest_begin_ns,
			   !diagnosis->jvm->zone_is_unknown);
}

static void add_stuck(struct text *out, const struct episode *stuck)
{
	if (stuck->holdup && stuck->holdup->is_deadlock && !stuck->died)
		return text_addf(out,
				 " is stuck: %zu of its threads have been deadlocked for %s. It ",
				 stuck->holdup->holder_count - stuck->holdup->deadlock_from,
				 DURATION(stuck->open_ns));
	text_add(out, !stuck->died ? " is stuck" : stuck->killer ? " was killed by " : " died");
	if (stuck->killer)
		words_sleep(out, stuck->killer);
	text_addf(out, " in a %s", kinds[stuck->kind].name);
	if (stuck->operation) {
		text_add(out, " (");
		text_add_printable(out, stuck->operation);
		text_add(out, ")");
	}
	text_addf(out, " that %s been open for %s. It ", stuck->died ? "had" : "has",
		  DURATION(stuck->open_ns));
}

static void add_healthy(struct text *out, const struct diagnosis *diagnosis)
{
	bool all_collect = diagnosis->pauses == diagnosis->collections;

	text_add(out, " is healthy: it ");
	add_loss(out, diagnosis);
	if (diagnosis->pauses && diagnosis->longest_is_pause)
		text_addf(out, ", to %" PRId64 " %s%s of %s%s", diagnosis->pauses,
			  all_collect ? "collection" : "pause", PLURAL(diagnosis->pauses),
			  diagnosis->pauses > 1 ? "at most " : "", DURATION(diagnosis->longest_ns));
	else
		add_longest(out, diagnosis);
}

static void add_unknown(struct text *out, const struct diagnosis *diagnosis)
{
	if (diagnosis->lost_events)
		text_addf(out,
			  " cannot be cleared: %" PRId64 " events were lost. In what was seen it ",
			  diagnosis->lost_events);
	else if (!diagnosis->unconfirmed)
		text_addf(out,
			  " cannot be cleared: %s stalls were not traced. In what was seen it ",
			  diagnosis->lacks_stalls ? "its" : "some threads'");
	else
		text_add(
			out,
			" cannot be cleared: no probe fired, and its own count does not confirm that it had no pause. In what was seen it ");
}

void words_health(struct text *out, const struct diagnosis *diagnosis)
{
	struct text raw = {0};

	words_jvm(&raw, diagnosis->jvm);
	if (diagnosis->state == HEALTH_GOOD) {
		add_healthy(&raw, diagnosis);
	} else {
		if (diagnosis->state == HEALTH_STUCK)
			add_stuck(&raw, diagnosis->stuck);
		else if (diagnosis->state == HEALTH_UNKNOWN)
			add_unknown(&raw, diagnosis);
		else
			text_add(&raw, " ");
		add_loss(&raw, diagnosis);
		add_longest(&raw, diagnosis);
	}
	text_add_printable(out, text_str(&raw));
	text_add(out, ".");
	text_free(&raw);
}

void words_caveats(struct text *out, const struct diagnosis *diagnosis)
{
	if (diagnosis->queued_ns >= diagnosis->duration_ns / 10 && diagnosis->queued_ns > 0)
		text_addf(
			out,
			"It is short of CPU: its threads waited %s in all behind each other. That is load, and no pause.\n",
			DURATION(diagnosis->queued_ns));
	if (diagnosis->state != HEALTH_GOOD)
		return;
	if (diagnosis->jvm->from_log)
		text_add(
			out,
			"A log clears only what it logs: a CPU limit, a freeze or a lock would not show. To see those: sudo whystw stat -p PID\n");
	else if (diagnosis->queued_ns == NS_UNKNOWN)
		text_add(
			out,
			"Only pauses were watched: a wait for memory, for a lock or for a JNI critical region would not show.\n");
}
