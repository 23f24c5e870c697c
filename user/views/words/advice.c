#include "views/words/advice.h"

#include <inttypes.h>
#include <stdlib.h>

#include "model/cgroup.h"
#include "model/operation.h"
#include "views/words/evidence.h"
#include "views/words/holdups.h"
#include "views/words/homes.h"
#include "views/words/names.h"
#include "views/words/verdict.h"

#define FIRST_JDK_WITH_ASYNC_LOG 17
/* Before this update of JDK 8, UseCountedLoopSafepoints can crash the JVM (JDK-8161147). */
#define FIRST_UPDATE_WITH_SAFE_POLLS 131

#define TRACE_IT "A log cannot show why. Trace the JVM while it happens: sudo whystw stat -p PID"

/* What a piece of advice is about, and where it goes. */
struct consultation {
	struct text *out;
	const struct jvm_info *jvm;
	const struct episode *episode;
	const struct verdict *verdict;
};

static bool can_enable(const struct jvm_info *jvm, const char *flag)
{
	int64_t value;

	return jvm_info_flag(jvm, flag, &value) && !value;
}

static bool loop_polls_may_crash(const struct jvm_info *jvm)
{
	return jvm->version && starts_with(jvm->version, "8u") &&
	       strtol(jvm->version + 2, NULL, 10) < FIRST_UPDATE_WITH_SAFE_POLLS;
}

/* Graal's code is of tier 4 too, and C2's flags do nothing to it. */
static const char *for_loop(const struct jvm_info *jvm)
{
	if (!can_enable(jvm, "UseCountedLoopSafepoints") || loop_polls_may_crash(jvm) ||
	    jvm_info_flag_is_set(jvm, "UseJVMCICompiler"))
		return "Compiled code went this long without a poll: split the work into smaller calls.";
	if (can_enable(jvm, "LoopStripMiningIter"))
		return "Counted loop: try -XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=1000, or split the loop.";
	return "Counted loop: split it, or try -XX:+UseCountedLoopSafepoints, which slows all such loops.";
}

static void for_work(const struct consultation *about)
{
	const struct operation_info *operation = operation_info(about->episode->operation);

	text_add(about->out, "Nothing held it up: this is the operation's own work.");
	if (!(operation->traits & OPERATION_COLLECTS) && operation->advice)
		text_addf(about->out, " %s", operation->advice);
}

static void for_running(const struct consultation *about)
{
	const struct verdict *verdict = about->verdict;
	const struct frame *innermost = verdict->stack;

	if (verdict->work)
		for_work(about);
	else if (!verdict->depth)
		return;
	else if (innermost->kind == FRAME_STUB)
		text_add(
			about->out,
			"One call of an intrinsic, such as a bulk copy, a hash or a String search, cannot be interrupted: do it in pieces of a few megabytes.");
	else if (innermost->kind == FRAME_NATIVE && verdict->method)
		text_add(
			about->out,
			"The VM cannot stop a thread inside this call. If it copies, clears, allocates or frees a large block, use smaller ones.");
	else if (innermost->tier == TIER_C2)
		text_add(about->out, for_loop(about->jvm));
}

/* `reason` says what harm too many of them do. */
static void for_gc_workers(const struct consultation *about, int64_t cpus, const char *reason)
{
	int64_t workers, concurrent = 0;

	if (!cpus || !jvm_info_flag(about->jvm, "ParallelGCThreads", &workers) || workers <= cpus)
		return;
	/* Far too many are in the way of every thread, not only of each other. */
	if (!about->verdict->is_gc_worker &&
	    (about->verdict->step.cause != CAUSE_RUNQUEUE || workers <= 2 * cpus))
		return;
	/* G1 and Shenandoah refuse to start with more of these. */
	jvm_info_flag(about->jvm, "ConcGCThreads", &concurrent);
	text_addf(about->out,
		  " Its %" PRId64 " GC workers %s: try -XX:ParallelGCThreads=%" PRId64 "%s.",
		  workers, reason, cpus,
		  concurrent > cpus ? ", with -XX:ConcGCThreads no higher" : "");
}

static void for_own_threads(const struct consultation *about)
{
	if (about->verdict->step.phase == PHASE_LEAVE)
		return text_add(
			about->out,
			"The threads that it woke took its CPU (JDK-8350324). Give the JVM more CPUs, or run fewer busy threads.");
	text_add(
		about->out,
		"The JVM has more busy threads than CPUs. Give it more CPUs, or run fewer threads.");
	for_gc_workers(about, about->verdict->queue->allowed_count,
		       "take the CPUs from each other");
}

void advise_on_saturation(struct text *out, const struct episode *episode,
			  const struct verdict *verdict)
{
	text_add(
		out,
		"The host is saturated, and no one process is the cause. Raise the JVM's CPU weight, give it CPUs of its own, or move work off the host.");
	if (verdict && verdict->queue)
		for_gc_workers(&(struct consultation){.out = out,
						      .jvm = episode->jvm,
						      .episode = episode,
						      .verdict = verdict},
			       verdict->queue->allowed_count, "add to it");
}

static void for_runqueue(const struct consultation *about)
{
	const struct run_queue *queue = about->verdict->queue;
	struct text *out = about->out;

	switch (verdict_behind(about->verdict)) {
	case BEHIND_NOBODY:
		return text_add(
			out,
			"The CPU had nothing else to do: look at the hypervisor's load, or at deep idle states.");
	case BEHIND_OWN_THREADS:
		return for_own_threads(about);
	case BEHIND_MANY:
		return advise_on_saturation(out, about->episode, about->verdict);
	case BEHIND_NEIGHBOUR:
		text_add(out, about->verdict->is_jvm_cleared ? "The thread's code is not at fault. "
							     : "");
		text_add(out, queue->may_not_use_it ? "Let it use the idle CPUs. " : "");
		text_add(out, queue->nice > 0 ? "Raise its priority. Move " : "Move ");
		words_subject(out, about->episode, about->verdict);
		return text_add(out, " to other CPUs, or lower its CPU weight.");
	default:
		return;
	}
}

void advise_on_quota(struct text *out, const struct jvm_info *jvm, const struct quota *quota)
{
	bool is_managed = cgroup_owner(quota->cgroup).manager;

	text_add(out, is_managed ? "Raise or remove its CPU limit"
				 : "Raise or remove that cgroup's CPU limit");
	if (quota->quota_ns > 0 && quota->period_ns > 0)
		text_addf(out, " of %.2g CPUs", (double)quota->quota_ns / (double)quota->period_ns);
	words_limit_setting(out, jvm, quota->cgroup, RESOURCE_CPU);
	/* None of the managers has a setting for a burst. */
	text_add(out, is_managed ? "." : ", or allow it a burst.");
}

static void for_quota(const struct consultation *about)
{
	const struct quota *quota = &about->verdict->quota;
	int64_t period = MAX(quota->period_ns, 1);

	advise_on_quota(about->out, about->jvm, quota);
	for_gc_workers(about, MAX(quota->quota_ns / period + (quota->quota_ns % period > 0), 1),
		       "spend the quota early");
}

/* A heap that does not fit would get the JVM killed as it starts. */
static void for_fresh_heap(const struct consultation *about)
{
	int64_t initial, largest;

	if (can_enable(about->jvm, "AlwaysPreTouch"))
		text_add(
			about->out,
			" If the whole heap fits in memory, -Xms equal to -Xmx with -XX:+AlwaysPreTouch takes its pages at start.");
	else if (jvm_info_flag(about->jvm, "InitialHeapSize", &initial) &&
		 jvm_info_flag(about->jvm, "MaxHeapSize", &largest) && initial < largest)
		text_add(
			about->out,
			" Its heap is touched as it grows: if all of it fits in memory, set -Xms equal to -Xmx.");
}

static const char *for_sleeping_fault(const struct jvm_info *jvm, const struct sleep_reason *sleep)
{
	if (sleep->role == ROLE_PERF_DATA)
		return can_enable(jvm, "PerfDisableSharedMem")
			       ? "Set -XX:+PerfDisableSharedMem (jps and jstat then miss this JVM), or put that folder on tmpfs."
			       : "Put that folder on tmpfs.";
	if (sleep->role == ROLE_IN_MEMORY)
		return "That file has no disk: its page was swapped out, or another thread was filling or moving it. Look at the JVM's swap first.";
	if (sleep->kind == SLEEP_FILE_FAULT)
		return "A thread cannot stop while a mapped file is read for it. Keep the file in the page cache, or read it with system calls (FileChannel.read).";
	if (sleep->kind == SLEEP_MOVED_FAULT)
		return "Compaction or NUMA balancing had the page. Try vm.compaction_proactiveness=0, or kernel.numa_balancing=0.";
	if (sleep->kind == SLEEP_SWAP_FAULT)
		return "The JVM's memory was swapped out. Give it more memory, or turn swap off for it.";
	return NULL;
}

static void for_fault(const struct consultation *about)
{
	const char *advice = for_sleeping_fault(about->jvm, &about->verdict->sleep);

	if (advice)
		return text_add(about->out, advice);
	text_add(about->out, about->verdict->step.phase == PHASE_REACH
				     ? "Touch fresh memory in smaller steps."
				     : "The VM used fresh memory, as when its heap grows.");
	for_fresh_heap(about);
}

static void for_reclaim(const struct consultation *about)
{
	enum reclaim_reason reason = about->verdict->reclaim;

	if (reason == RECLAIM_TO_COMPACT)
		return text_add(
			about->out,
			"Set transparent_hugepage/defrag to defer, so that a fault does not wait for a huge page.");
	text_add(about->out,
		 reason == RECLAIM_FOR_CGROUP ? "Raise that memory limit" : "Free some memory");
	words_limit_setting(about->out, about->jvm, about->verdict->cgroup, RESOURCE_MEMORY);
	text_add(about->out, ", or shrink the heap.");
	for_fresh_heap(about);
}

static void for_io(const struct consultation *about)
{
	enum sleep_role role = about->verdict->sleep.role;

	if (role == ROLE_OUTPUT || role == ROLE_STREAM)
		text_add(
			about->out,
			"Its other end is slow or has stopped: look at whatever reads it, such as a log shipper or a terminal.");
	else if (role != ROLE_LOG)
		text_add(about->out,
			 "Move that file to faster storage, or find out what keeps it busy.");
	else if (about->jvm->feature >= FIRST_JDK_WITH_ASYNC_LOG && !about->jvm->log_is_async)
		text_add(
			about->out,
			"The JVM writes its log inside the pause: add -Xlog:async, which drops lines rather than wait.");
	else
		text_add(
			about->out,
			"The JVM writes its log inside the pause: put it on tmpfs or a quiet disk.");
}

static void for_stop(const struct consultation *about)
{
	text_add(about->out,
		 about->verdict->is_jvm_cleared ? "The JVM is not at fault: find" : "Find");
	text_add(about->out, " out why it was stopped from outside.");
}

static void for_theft(const struct consultation *about)
{
	text_add(about->out,
		 about->verdict->is_jvm_cleared ? "The JVM is not at fault: look" : "Look");
	text_add(about->out, " at the hypervisor's load, or at interrupts on that CPU.");
}

static void for_lock(const struct consultation *about)
{
	text_add(
		about->out,
		"The holder was not seen. If this repeats, `whystw report` shows what the other threads did.");
}

static void for_probe(const struct consultation *about)
{
	text_add(
		about->out,
		"Tracing did this, and not the JVM. Before Linux 6.12, trace JVMs that share a libjvm.so with one `whystw --all`, which attaches only once.");
}

static void for_backoff(const struct consultation *about)
{
	text_add(
		about->out,
		"The VM thread checks every millisecond. If it slept longer, its timer was late: look at the hypervisor's load, and at its timer slack.");
}

static void (*const advisers[CAUSE_COUNT])(const struct consultation *about) = {
	[CAUSE_STOPPED] = for_stop,	 [CAUSE_THROTTLED] = for_quota,
	[CAUSE_RUNQUEUE] = for_runqueue, [CAUSE_RECLAIM] = for_reclaim,
	[CAUSE_PAGE_FAULT] = for_fault,	 [CAUSE_IO] = for_io,
	[CAUSE_PROBE] = for_probe,	 [CAUSE_LOCK] = for_lock,
	[CAUSE_BACKOFF] = for_backoff,	 [CAUSE_STOLEN] = for_theft,
	[CAUSE_RUNNING] = for_running,
};

#define POOL_THEM \
	"Threads that start and exit hold Threads_lock (JDK-8340547): keep them in a pool."
#define SAMPLE_LESS \
	"sampler holds Threads_lock as it visits the threads: give jdk.ExecutionSample a longer period, or use JDK 25."

static const char *for_threads_lock(const char *holder)
{
	/* On JDK 11 the sampler has no name but the launcher's. */
	if (!holder || same_text(holder, "java"))
		return POOL_THEM " If Flight Recorder is on, its " SAMPLE_LESS;
	return starts_with(holder, "JFR ") ? "Flight Recorder's " SAMPLE_LESS : POOL_THEM;
}

/* Returns whether it is a lock that is known. */
static bool for_vm_lock(const struct consultation *about)
{
	const struct verdict *verdict = about->verdict;
	const struct sleep_reason *lock =
		held_a_lock(verdict) ? &verdict->held_lock : &verdict->sleep;

	if (lock->role == ROLE_HEAP_FILE)
		text_add(
			about->out,
			"ZGC grows its heap one thread at a time. If the whole heap fits in memory, set -Xms equal to -Xmx.");
	else if (verdict->problem != PROBLEM_CONTENTION ||
		 !same_text(lock->subject, "Threads_lock"))
		return false;
	else
		text_add(about->out, for_threads_lock(verdict->holder));
	return true;
}

static void for_log(const struct consultation *about)
{
	const struct episode *episode = about->episode;
	const struct verdict *verdict = about->verdict;
	const char *more = kinds[episode->kind].log_advice;

	if (verdict->step.phase == PHASE_CLEANUP)
		text_addf(about->out, "From JDK 9, -Xlog:%s+cleanup times each task.",
			  kinds[episode->kind].name);
	else if (verdict->step.thread)
		text_add(
			about->out,
			"A log cannot show why. Look at what that thread does, and at whether the process is short of CPU or is paging.");
	else if (verdict->step.phase != PHASE_AT || verdict->is_no_collection)
		text_add(about->out, TRACE_IT);
	else if (!episode->gc)
		text_add(
			about->out,
			"A log cannot tell its work from waits for a CPU, memory or a disk. Give whystw the GC log of that time too, or trace the JVM: sudo whystw stat -p PID");
	if (verdict->step.phase == PHASE_REACH && !verdict->lateness && !episode->thread_count &&
	    more)
		text_addf(about->out, ". %s", more);
}

void words_advice(struct text *out, const struct episode *episode, const struct verdict *verdict)
{
	const struct consultation about = {out, episode->jvm, episode,
					   root_verdict(episode, verdict)};
	enum cause cause = about.verdict->step.cause;

	if (!verdict->has_evidence || !(episode->abnormal || episode->jvm->from_log))
		return;
	if (episode->holdup && words_holdup_advice(out, episode, verdict))
		return;
	if (episode->jvm->from_log)
		for_log(&about);
	else if (!for_vm_lock(&about) && advisers[cause] &&
		 !(held_a_lock(verdict) && (cause == CAUSE_RUNNING || cause == CAUSE_RUNQUEUE)))
		advisers[cause](&about);
}
