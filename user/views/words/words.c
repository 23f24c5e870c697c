#include "views/words/words.h"

#include <inttypes.h>

/* A phase with less than a twentieth of the time is left out of a headline. */
#define NOTABLE_SHARE 20
#define REPEATS_IN_DIAGNOSIS 3
#define TIER_C2 4

static const char *noun(const struct episode *safepoint)
{
	return safepoint->handshake ? "handshake" : "safepoint";
}

void words_phases(struct text *out, const struct episode *safepoint)
{
	bool from_log = safepoint->jvm->from_log || !safepoint->path.count;
	int64_t ns[PHASE_COUNT] = {safepoint->request_ns, safepoint->reach_ns,
				   safepoint->cleanup_ns, safepoint->at_ns, safepoint->leave_ns};
	int64_t whole = MAX(MAX(safepoint->total_ns, safepoint->open_ns), 0);
	const char *comma = "";

	if (!from_log)
		memset(&ns[PHASE_REACH], 0, sizeof(ns) - sizeof(ns[0]));
	for (size_t i = 0; !from_log && i < safepoint->path.count; i++)
		ns[safepoint->path.steps[i].phase] += safepoint->path.steps[i].ns;
	for (enum phase phase = 0; phase < PHASE_RESUME; phase++) {
		/* Nobody feels a request that takes no longer than an ordinary wake-up. */
		int64_t least = phase == PHASE_REQUEST ? MAX(whole / NOTABLE_SHARE, NS_PER_MS)
						       : MAX(whole / NOTABLE_SHARE, 1);
		bool is_work =
			phase == PHASE_AT && !from_log && safepoint->work_ns > ns[phase] / 10 * 9;

		if (ns[phase] < least)
			continue;
		text_addf(out, "%s%s %s", comma, is_work ? "work" : phase_names[phase],
			  DURATION(ns[phase]));
		comma = ", ";
	}
	if (!safepoint->complete && !safepoint->stuck)
		text_addf(out, "%sincomplete", comma);
}

void words_headline(struct text *out, const struct episode *safepoint)
{
	if (safepoint->open_ns != NS_UNKNOWN)
		text_addf(out, "OPEN for %s", DURATION(safepoint->open_ns));
	else
		text_add(out,
			 safepoint->total_ns == NS_UNKNOWN ? "?" : DURATION(safepoint->total_ns));
	text_add(out, safepoint->handshake && safepoint->operation ? "  handshake " : "  ");
	text_add_printable(out, safepoint->operation ?: noun(safepoint));
	text_add(out, "  ");
	words_phases(out, safepoint);
}

void words_thread(struct text *out, const char *name, int32_t tid)
{
	if (name) {
		text_add(out, "\"");
		text_add_printable(out, name);
		text_add(out, "\"");
	}
	if (tid)
		text_addf(out, name ? " (tid %d)" : "tid %d", tid);
	else if (!name)
		text_add(out, "a thread");
}

void words_frame(struct text *out, const struct frame *frame)
{
	text_add_printable(out, frame->name);
	if (frame->line > 0)
		text_addf(out, ":%d", frame->line);
	if (frame->kind == FRAME_COMPILED && frame->tier)
		text_add(out, frame->tier == TIER_C2 ? " (C2)" : " (C1)");
	else if (frame->kind == FRAME_INTERPRETED)
		text_add(out, " (interpreted)");
	else if (frame->kind == FRAME_INLINED)
		text_add(out, " (inlined)");
	else if (frame->kind == FRAME_STUB)
		text_add(out, " (stub)");
}

static bool was_awaited(const struct episode *safepoint, const struct verdict *verdict)
{
	for (size_t i = 0; i < safepoint->thread_count; i++)
		if (safepoint->threads[i].tid == verdict->step.tid)
			return safepoint->threads[i].waited_for &&
			       verdict->step.phase == PHASE_REACH;
	return false;
}

/* Each reads: THREAD, before, the time, after, then the joint and the detail. */
static const struct phrase {
	const char *before, *after, *joint;
} phrases[CAUSE_COUNT] = {
	[CAUSE_STOPPED] = {"was stopped for", "", " by "},
	[CAUSE_THROTTLED] = {"was throttled for", "", ": "},
	[CAUSE_RUNQUEUE] = {"waited", "", " for "},
	[CAUSE_RECLAIM] = {"spent", " reclaiming memory", ": "},
	[CAUSE_PAGE_FAULT] = {"spent", " in page faults", ": "},
	[CAUSE_IO] = {"was blocked for", " in I/O", " on "},
	[CAUSE_LOCK] = {"waited", " for a lock whose holder is not known", ": "},
	[CAUSE_BACKOFF] = {"slept", " after every thread had stopped", "; "},
	[CAUSE_STOLEN] = {"lost", " of its CPU to the hypervisor or to interrupts", "; "},
	[CAUSE_RUNNING] = {"ran", "", ", "},
	[CAUSE_UNEXPLAINED] = {"took", " for a reason that was not seen", ": "},
};

static const char *const phase_clauses[PHASE_COUNT] = {
	[PHASE_REQUEST] = "Before it could begin, ", [PHASE_REACH] = "",
	[PHASE_CLEANUP] = "In the clean-up, ",	     [PHASE_AT] = "In the operation, ",
	[PHASE_LEAVE] = "While leaving, ",	     [PHASE_RESUME] = "",
};

static void add_detail(struct text *out, const char *joint, const struct verdict *verdict)
{
	if (!verdict->detail)
		return;
	text_add(out, joint);
	text_add_printable(out, verdict->detail);
}

/* The oldest logs give only the total, which then stands under the operation. */
static bool has_phases(const struct episode *logged)
{
	return logged->reach_ns != NS_UNKNOWN || logged->verdicts->step.phase != PHASE_AT;
}

/* A log gives the phase and at most the thread, never the reason. */
static void logged_verdict(struct text *out, const struct episode *safepoint,
			   const struct verdict *verdict)
{
	static const char *const subjects[PHASE_COUNT] = {"The request",  "Stopping the threads",
							  "The clean-up", "The operation",
							  "Leaving",	  "Resuming"};

	text_addf(out, "%s took %s",
		  has_phases(safepoint) ? subjects[verdict->step.phase] : "The pause",
		  DURATION(verdict->thread_ns));
	if (verdict->step.tid || verdict->step.thread) {
		text_add(out, ", waiting for ");
		words_thread(out, verdict->step.thread, verdict->step.tid);
	}
	add_detail(out, ": ", verdict);
}

void words_verdict(struct text *out, const struct episode *safepoint, const struct verdict *verdict)
{
	const struct step *step = &verdict->step;
	const struct phrase *phrase = &phrases[step->cause];
	int64_t others_ns = step->ns - verdict->thread_ns;

	if (safepoint->jvm->from_log)
		return logged_verdict(out, safepoint, verdict);
	if (verdict->work)
		return text_addf(out, "The operation's own work took %s", DURATION(step->ns));
	/* The time may come from several phases. */
	if (step->phase == PHASE_REQUEST
		    ? verdict->thread_ns <= safepoint->request_ns
		    : verdict->thread_ns <= MAX(safepoint->total_ns, safepoint->open_ns))
		text_add(out, phase_clauses[step->phase]);
	words_thread(out, step->thread, step->tid);
	text_addf(out, " %s %s%s%s", phrase->before, step->estimated ? "about " : "",
		  DURATION(verdict->thread_ns), phrase->after);
	if (step->cause == CAUSE_RUNNING && was_awaited(safepoint, verdict))
		text_add(out, " without a safepoint poll");
	if (step->cause == CAUSE_RUNQUEUE && !verdict->detail)
		text_add(out, " for a CPU");
	add_detail(out, phrase->joint, verdict);
	if (others_ns > step->ns / NOTABLE_SHARE)
		text_addf(out, " (other threads on the path: %s more)", DURATION(others_ns));
	if (verdict == safepoint->verdicts && safepoint->has_begin &&
	    safepoint->begin_ns < -NS_PER_MS)
		text_addf(out, " (the first %s were before the trace)",
			  DURATION(-safepoint->begin_ns));
}

static void describe_logged_repeat(struct text *out, const struct episode *worst)
{
	const struct verdict *verdict = worst->verdicts;

	if (!has_phases(worst))
		return text_add(out, "pauses that the log does not split into phases");
	if (verdict->step.phase == PHASE_CLEANUP)
		return text_add(out, "the clean-up before the operation");
	if (verdict->step.phase == PHASE_LEAVE)
		return text_add(out, "letting the threads go");
	text_add(out, verdict->step.phase == PHASE_REACH ? "waiting for threads to stop"
							 : "the operation itself");
	text_add(out, verdict->subject ? ", " : "");
	text_add_printable(out, verdict->subject ?: "");
}

static void describe_repeat(struct text *out, const struct repeat *repeat)
{
	static const char *const summaries[CAUSE_COUNT][2] = {
		[CAUSE_STOPPED] = {"stopped from outside", "stopped from outside: "},
		[CAUSE_THROTTLED] = {"a CPU quota", "the CPU quota of cgroup "},
		[CAUSE_RUNQUEUE] = {"waiting for a CPU", "waiting for a CPU, because of "},
		[CAUSE_RECLAIM] = {"memory reclaim", "memory reclaim in cgroup "},
		[CAUSE_PAGE_FAULT] = {"page faults", "page faults: "},
		[CAUSE_IO] = {"I/O", "I/O on "},
		[CAUSE_LOCK] = {"a lock", "waiting for "},
		[CAUSE_BACKOFF] = {"the VM thread's sleep between checks", ""},
		[CAUSE_STOLEN] = {"CPU time taken by the hypervisor or interrupts", ""},
		[CAUSE_RUNNING] = {"running", ""},
		[CAUSE_UNEXPLAINED] = {"unexplained", ""},
	};
	const struct verdict *verdict = repeat->worst->verdicts;

	if (repeat->worst->jvm->from_log)
		return describe_logged_repeat(out, repeat->worst);
	if (verdict->work) {
		text_add(out, verdict->subject ? "the operation's own work, "
					       : "the operation's own work");
	} else {
		text_add(out, verdict->held_lock
				      ? "waiting for the holders of "
				      : summaries[verdict->step.cause][verdict->subject != NULL]);
	}
	text_add_printable(out, verdict->subject ?: "");
	if (verdict->step.cause == CAUSE_RUNNING && verdict->method &&
	    was_awaited(repeat->worst, verdict))
		text_add(out, " ran without a safepoint poll");
	if (!verdict->subject && !verdict->work && verdict->step.thread) {
		text_add(out, ", in ");
		words_thread(out, verdict->step.thread, 0);
	}
}

static void add_window(struct text *out, const struct summary *summary)
{
	if (summary->duration_ns > 0)
		text_addf(out, " in %s", DURATION(summary->duration_ns));
}

static void diagnose_slow(struct text *out, const struct summary *summary)
{
	/* A log cannot tell a collection's own work from delay, so there "slow" would be unfair. */
	bool from_log = summary->jvms.items[0].info->from_log;

	text_addf(out, "%" PRId64 " of %" PRId64 " safepoint%s", summary->abnormal,
		  summary->safepoints, PLURAL(summary->safepoints));
	add_window(out, summary);
	text_addf(out, " %s; the longest pause was %s",
		  from_log		   ? "took 2 ms or more"
		  : summary->abnormal == 1 ? "was slow"
					   : "were slow",
		  DURATION(summary->total.max_ns));
	if (summary->phases[PHASE_REQUEST].max_ns > summary->total.max_ns)
		text_addf(out, ", but one took %s to begin",
			  DURATION(summary->phases[PHASE_REQUEST].max_ns));
	text_add(out, ".");
	for (size_t i = 0; i < MIN(summary->repeats.count, REPEATS_IN_DIAGNOSIS); i++) {
		const struct repeat *repeat = summary->repeats.items[i];

		if (repeat->ns < summary->repeats.items[0]->ns / NOTABLE_SHARE)
			break;
		text_addf(out, "\n%" PRId64 " of %" PRId64 "%s%s: ", repeat->count,
			  summary->abnormal, from_log ? "" : " slow safepoint",
			  from_log ? "" : PLURAL(summary->abnormal));
		describe_repeat(out, repeat);
		text_addf(out, " (%s in all", DURATION(repeat->ns));
		if (summary->jvms.count > 1 && repeat->worst->jvm->pid)
			text_addf(out, ", pid %d", repeat->worst->jvm->pid);
		text_add(out, ").");
	}
}

static void diagnose_healthy(struct text *out, const struct summary *summary)
{
	text_add(out, summary->safepoints ? "There was no slow safepoint" : "No safepoints");
	add_window(out, summary);
	if (summary->safepoints)
		text_addf(out, ": the longest of %" PRId64 " took %s", summary->safepoints,
			  DURATION(summary->total.max_ns));
	text_add(out, ".");
	vec_each(jvm, &summary->jvms)
		if (jvm->throttled_ns != NS_UNKNOWN)
			text_addf(
				out,
				"\nThe cgroup of pid %d was throttled for %s in that time, summed over CPUs.",
				jvm->info->pid, DURATION(jvm->throttled_ns));
	text_add(
		out,
		"\nAllocation stalls and waits for JNI critical sections are not safepoints: the GC log shows those.");
}

/* Returns whether there is one. */
static bool diagnose_stuck(struct text *out, const struct summary *summary)
{
	const struct episode *oldest = summary->open.count ? summary->open.items[0] : NULL;

	if (!oldest || !oldest->stuck)
		return false;
	text_addf(out, "A %s of pid %d was still open after %s.", noun(oldest), oldest->jvm->pid,
		  DURATION(oldest->open_ns));
	if (oldest->verdict_count) {
		text_add(out, " ");
		words_verdict(out, oldest, oldest->verdicts);
		text_add(out, ".");
	}
	return true;
}

static bool has_slow_incomplete(const struct summary *summary)
{
	vec_each(slow, &summary->slowest)
		if (!(*slow)->complete)
			return true;
	return summary->open.count && summary->open.items[0]->abnormal;
}

static bool is_unconfirmed(const struct summary *summary)
{
	vec_each(jvm, &summary->jvms)
		if (jvm->unconfirmed)
			return true;
	return false;
}

void words_diagnosis(struct text *out, const struct summary *summary)
{
	bool is_stuck = diagnose_stuck(out, summary);

	if (is_stuck && !summary->abnormal)
		return;
	text_add(out, is_stuck ? "\n" : "");
	if (!summary->jvms.count)
		text_add(out, "There was no JVM to trace.");
	else if (summary->abnormal)
		diagnose_slow(out, summary);
	else if (has_slow_incomplete(summary))
		text_add(out,
			 "A slow safepoint was seen only in part, and is in none of the sums.");
	else if (!summary->safepoints && (summary->incomplete || summary->lost_events))
		text_add(out, "No safepoint was seen from its begin to its end.");
	else if (!summary->safepoints && is_unconfirmed(summary))
		text_add(
			out,
			"No safepoint was seen, but the JVM's own count does not confirm that there was none.");
	else
		diagnose_healthy(out, summary);
	if (summary->slowest_handshakes.count)
		text_addf(out, "\nHandshakes, which no safepoint log shows, were slow: up to %s.",
			  DURATION(summary->slowest_handshakes.items[0]->total_ns));
}
