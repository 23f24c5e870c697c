#include "views/words/evidence.h"

#include <inttypes.h>

#include "model/cgroup.h"
#include "views/words/homes.h"

/* Fewer faults than this are no part of the story. */
#define NOTABLE_FAULTS 10

/* What a sleep is for, where nothing more has a name. */
static const char *const unnamed_sleeps[SLEEP_KIND_COUNT] = {
	[SLEEP_SWAP_FAULT] = "swap",
	[SLEEP_MOVED_FAULT] = "memory that the kernel was moving",
	[SLEEP_ANONYMOUS_FAULT] = "first touch of memory",
};

void words_sleep(struct text *out, const struct sleep_reason *sleep)
{
	if (sleep->role == ROLE_HEAP_FILE)
		return text_add(out, "the lock of ZGC's heap file");
	if (sleep->signal)
		text_addf(out, "SIG%s from %s", sigabbrev_np(sleep->signal) ?: "?",
			  sleep->subject ? "" : "its terminal");
	else if (sleep->kind == SLEEP_KERNEL_LOCK && sleep->subject)
		text_add(out, "the lock of ");
	text_add(out, sleep->subject ?: unnamed_sleeps[sleep->kind] ?: "");
	if (sleep->pid > 0)
		text_addf(out, " (pid %d)", sleep->pid);
}

static void add_own_threads(struct text *out, const struct offender *own)
{
	if (own->threads == 1 && own->busiest_thread)
		return text_addf(out, "this JVM's \"%s\" (%s)", own->busiest_thread,
				 DURATION(own->ns));
	text_addf(out, "%d thread%s of this JVM (%s", own->threads, PLURAL(own->threads),
		  DURATION(own->ns));
	if (own->busiest_thread)
		text_addf(out, ", most of all \"%s\"", own->busiest_thread);
	text_add(out, ")");
}

/* Where it runs is news only if the JVM runs elsewhere. */
static void add_neighbour(struct text *out, const struct jvm_info *jvm,
			  const struct offender *offender, const char *name)
{
	struct process_names own = jvm_info_names(jvm);

	text_add(out, offender->names.main ?: name);
	if (!process_names_same_home(&offender->names, &own))
		words_home(out, &offender->names);
}

static void add_offender(struct text *out, const struct jvm_info *jvm,
			 const struct offender *offender)
{
	if (offender->is_own_jvm)
		return add_own_threads(out, offender);
	add_neighbour(out, jvm, offender, offender->name);
	if (offender->pid > 0)
		text_addf(out, " (pid %d%s, %s)", offender->pid,
			  offender->is_several ? " and others" : "", DURATION(offender->ns));
	else
		text_addf(out, " (in another PID namespace, %s)", DURATION(offender->ns));
}

static void add_allowed_cpus(struct text *out, const struct run_queue *queue)
{
	const char *comma = "";

	if (__builtin_popcountll(queue->allowed) != queue->allowed_count)
		return text_addf(out, "%d allowed CPUs", queue->allowed_count);
	text_add(out, "allowed CPUs {");
	for (int first = 0; first < 64; first++) {
		int last = first;

		if (!(queue->allowed >> first & 1))
			continue;
		while (last < 63 && queue->allowed >> (last + 1) & 1)
			last++;
		text_addf(out, last > first ? "%s%d-%d" : "%s%d", comma,
			  queue->allowed_from + first, queue->allowed_from + last);
		comma = ",";
		first = last;
	}
	text_add(out, "}");
}

static void add_queue(struct text *out, const struct jvm_info *jvm, const struct verdict *verdict)
{
	const struct run_queue *queue = verdict->queue;

	if (!queue)
		return;
	text_addf(out, "CPU %d", queue->cpu);
	if (queue->behind == BEHIND_NOBODY)
		text_addf(out, ", which was idle for %s and slow to wake",
			  DURATION(queue->idle_ns));
	for (size_t i = 0; i < queue->offender_count; i++) {
		text_add(out, i ? " and " : ", behind ");
		add_offender(out, jvm, &queue->offenders[i]);
	}
	if (queue->nice)
		text_addf(out, "; nice %d", queue->nice);
	if (queue->is_confined) {
		text_add(out, queue->nice ? ", " : "; ");
		add_allowed_cpus(out, queue);
	}
	if (queue->idle_cpu >= 0)
		text_addf(out, "; CPU %d was idle", queue->idle_cpu);
}

static void add_quota(struct text *out, const struct jvm_info *jvm, const struct verdict *verdict)
{
	const struct quota *quota = &verdict->quota;

	text_add(out, "CPU quota of ");
	words_cgroup(out, jvm, quota->cgroup, "cgroup ");
	if (quota->quota_ns == NS_UNKNOWN)
		text_add(out, " (since lifted) had run out");
	else
		text_addf(out, " (%g of %g ms) had run out", (double)quota->quota_ns / NS_PER_MS,
			  (double)quota->period_ns / NS_PER_MS);
}

static void add_reclaim(struct text *out, const struct jvm_info *jvm, const struct verdict *verdict)
{
	if (verdict->reclaim == RECLAIM_TO_COMPACT) {
		text_add(out, "compaction, to find contiguous memory");
	} else if (verdict->reclaim == RECLAIM_FOR_CGROUP) {
		words_cgroup(out, jvm, verdict->cgroup, "memory cgroup ");
		text_add(out, cgroup_owner(verdict->cgroup).manager
				      ? ", or a cgroup above it, was at its memory limit"
				      : ", or one above it, was at its limit");
	} else if (verdict->reclaim == RECLAIM_FOR_HOST) {
		text_add(out, "the host was short of free memory");
	}
}

static void add_fault(struct text *out, const struct jvm_info *jvm, const struct verdict *verdict)
{
	const struct sleep_reason *sleep = &verdict->sleep;

	if (sleep->kind == SLEEP_FILE_FAULT)
		text_addf(out, "%s %s",
			  sleep->role == ROLE_PERF_DATA ? "the JVM's hsperfdata file"
							: "mapped file",
			  sleep->subject ?: "(name not known)");
	else if (sleep->kind)
		words_sleep(out, sleep);
	else
		text_addf(out, "%" PRId64 " page faults that needed no I/O, as on first touch",
			  verdict->faults);
	if (!verdict->reclaim)
		return;
	text_add(out, "; ");
	add_reclaim(out, jvm, verdict);
}

static void add_run(struct text *out, const struct jvm_info *jvm UNUSED,
		    const struct verdict *verdict)
{
	if (verdict->faults >= NOTABLE_FAULTS)
		text_addf(out, "with %" PRId64 " page faults", verdict->faults);
}

static void add_sleep(struct text *out, const struct jvm_info *jvm, const struct verdict *verdict)
{
	static const char *const stoppers[SLEEP_KIND_COUNT] = {
		[SLEEP_SIGNAL] = "a stop signal",
		[SLEEP_DEBUGGER] = "a debugger",
		[SLEEP_FREEZER] = "the cgroup freezer",
	};
	const struct sleep_reason *sleep = &verdict->sleep;

	if (stoppers[sleep->kind] && !sleep->signal)
		text_addf(out, "%s%s", stoppers[sleep->kind], sleep->subject ? ": " : "");
	else if (sleep->role == ROLE_LOG)
		text_add(out, "the JVM's own log, ");
	else if (sleep->role == ROLE_OUTPUT)
		text_add(out, "the JVM's own stdout or stderr, ");
	else if (sleep->kind == SLEEP_KERNEL_LOCK && !sleep->subject)
		text_add(out, "one in the kernel, such as mmap_lock");
	if (verdict_cgroup(verdict))
		words_cgroup(out, jvm, verdict_cgroup(verdict), "");
	else
		words_sleep(out, sleep);
}

/* For the causes that have more to them than the reason for a sleep. */
static void (*const describers[CAUSE_COUNT])(struct text *out, const struct jvm_info *jvm,
					     const struct verdict *verdict) = {
	[CAUSE_THROTTLED] = add_quota,	[CAUSE_RUNQUEUE] = add_queue, [CAUSE_RECLAIM] = add_reclaim,
	[CAUSE_PAGE_FAULT] = add_fault, [CAUSE_RUNNING] = add_run,
};

static void add_late_thread(struct text *out, const struct episode *episode,
			    const struct verdict *verdict)
{
	const struct episode_thread *thread = episode_thread_of(episode, verdict);

	text_add(out,
		 verdict->step.thread ? "the last thread to respond" : "the last thread to stop");
	if (episode->abnormal && thread && thread->poll_kind)
		text_addf(out, ", at a %s poll at 0x%" PRIx64, thread->poll_kind, thread->poll_pc);
}

static void add_logged_detail(struct text *out, const struct episode *episode,
			      const struct verdict *verdict)
{
	enum phase phase = verdict->step.phase;

	if (verdict->lateness == LATE_THREAD)
		add_late_thread(out, episode, verdict);
	else if (verdict->lateness == LATE_VM_THREAD)
		text_add(out, "every thread had stopped long before the VM thread went on");
	else if (phase == PHASE_REACH)
		text_add(out, "the log does not say which thread was late");
	else if (phase == PHASE_AT && episode->reach_ns == NS_UNKNOWN && !episode->gc)
		text_add(out, "this log does not tell stopping the threads from the operation");
	else if (phase == PHASE_CLEANUP)
		text_add(out, "the VM's cleanup tasks before the operation");
	else if (phase == PHASE_LEAVE)
		text_add(out, "the VM thread was slow to finish waking the threads");
}

void words_detail(struct text *out, const struct episode *episode, const struct verdict *verdict)
{
	size_t start = out->length;

	if (!verdict->has_evidence)
		return;
	if (episode->jvm->from_log)
		return add_logged_detail(out, episode, verdict);
	(describers[verdict->step.cause] ?: add_sleep)(out, episode->jvm, verdict);
	if (!held_a_lock(verdict))
		return;
	text_add(out, out->length > start ? "; while " : "while ");
	if (!verdict->delayed_holder)
		text_add(out, "it held ");
	else
		text_addf(out, "\"%s\" waited for it and held ", verdict->holder ?: "?");
	words_sleep(out, &verdict->held_lock);
	text_addf(out, ", which \"%s\" waited for", verdict->waiter ?: "?");
}

static void add_logged_subject(struct text *out, const struct episode *episode,
			       const struct verdict *verdict)
{
	const struct kind_info *kind = &kinds[episode->kind];
	enum phase phase = verdict->step.phase;

	if (verdict->subject)
		text_add(out, verdict->subject);
	else if (!kind->stops_the_world)
		text_add(out, kind->plural);
	else if (verdict->lateness == LATE_VM_THREAD)
		text_add(out, "the VM thread");
	else if (episode->reach_ns == NS_UNKNOWN)
		text_add(out, "the whole pause");
	else if (phase == PHASE_CLEANUP)
		text_add(out, phase_names[phase]);
	else if (phase == PHASE_LEAVE)
		text_addf(out, "leaving the %s", kind->name);
}

/* "java" would read as the JVM that is being traced. */
static const char *as_neighbour(const char *name)
{
	return same_text(name, "java") ? "the neighbouring JVM" : name;
}

void words_subject(struct text *out, const struct episode *episode, const struct verdict *verdict)
{
	const char *cgroup = verdict_cgroup(verdict);

	if (episode->jvm->from_log)
		add_logged_subject(out, episode, verdict);
	else if (held_a_lock(verdict))
		words_sleep(out, &verdict->held_lock);
	else if (verdict_behind(verdict) == BEHIND_OWN_THREADS)
		text_add(out, "this JVM's own threads");
	else if (verdict_behind(verdict) == BEHIND_NEIGHBOUR)
		add_neighbour(out, episode->jvm, verdict->queue->offenders,
			      as_neighbour(verdict->queue->offenders->name));
	else if (cgroup)
		words_cgroup(out, episode->jvm, cgroup, "");
	else if (verdict->sleep.kind && !verdict->reclaim)
		words_sleep(out, &verdict->sleep);
	else
		text_add(out, verdict->subject ?: "");
}
