#include "analysis/advice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/engine/detail.h"

#define TIER_C2 4
#define FIRST_JDK_WITH_ASYNC_LOG 17
/* Before this update of JDK 8, UseCountedLoopSafepoints can crash the JVM (JDK-8161147). */
#define FIRST_UPDATE_WITH_SAFE_POLLS 131

static bool can_enable(const struct inquiry *inquiry, const char *flag)
{
	int64_t value;

	return jvm_info_flag(inquiry->evidence->jvm, flag, &value) && !value;
}

static bool loop_polls_may_crash(const struct jvm_info *jvm)
{
	return jvm->version && starts_with(jvm->version, "8u") &&
	       strtol(jvm->version + 2, NULL, 10) < FIRST_UPDATE_WITH_SAFE_POLLS;
}

static const char *for_loop(const struct inquiry *inquiry)
{
	if (!can_enable(inquiry, "UseCountedLoopSafepoints") ||
	    loop_polls_may_crash(inquiry->evidence->jvm))
		return "Compiled code went this long without a poll: split the work into smaller calls.";
	if (can_enable(inquiry, "LoopStripMiningIter"))
		return "Counted loop: try -XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=1000, or split the loop.";
	return "Counted loop: split it, or try -XX:+UseCountedLoopSafepoints, which slows all such loops.";
}

static const char *for_running(const struct inquiry *inquiry)
{
	const struct verdict *verdict = inquiry->verdict;

	if (verdict->work)
		return "Nothing held it up: this is the operation's own work. For a collection, its GC log says what took the time.";
	if (!verdict->depth)
		return NULL;
	if (verdict->stack[0].kind == FRAME_STUB)
		return "One call of an intrinsic, such as a bulk copy or fill, cannot be interrupted: do it in pieces of a few megabytes.";
	if (verdict->stack[0].kind == FRAME_NATIVE)
		return verdict->method
			       ? "The VM cannot stop a thread inside this call. If it copies, clears, allocates or frees a large block, use smaller ones."
			       : NULL;
	return verdict->stack[0].tier == TIER_C2 ? for_loop(inquiry) : NULL;
}

static const char *for_runqueue(const struct inquiry *inquiry)
{
	if (inquiry->behind_nobody)
		return "The CPU had nothing else to do: look at the hypervisor's load, or at deep idle states.";
	if (inquiry->behind_own_threads && inquiry->verdict->step.phase == PHASE_LEAVE)
		return "The threads that it woke took its CPU (JDK-8350324). Give the JVM more CPUs, or run fewer busy threads.";
	if (inquiry->behind_own_threads)
		return "The JVM has more busy threads than CPUs. Give it more CPUs, or run fewer threads.";
	if (!inquiry->verdict->subject)
		return NULL;
	return arena_printf(
		inquiry->arena,
		"The thread's code is not at fault. %s%sMove %s to other CPUs, or lower its CPU weight.",
		inquiry->is_pinned ? "Let it use the idle CPUs. " : "",
		inquiry->nice > 0 ? "Raise its priority. " : "", inquiry->verdict->subject);
}

/* Inside the operation, any thread on the path but the one that runs it is a GC worker. */
static const char *for_gc_workers(const struct inquiry *inquiry, int64_t cpus)
{
	const struct jvm_info *jvm = inquiry->evidence->jvm;
	const struct step *step = &inquiry->verdict->step;
	int64_t workers, concurrent = 0;

	if (step->phase != PHASE_AT || step->tid == inquiry->episode->tid ||
	    !jvm_info_flag(jvm, "ParallelGCThreads", &workers) || workers <= cpus)
		return "";
	/* G1 and Shenandoah refuse to start with more of these. */
	jvm_info_flag(jvm, "ConcGCThreads", &concurrent);
	return arena_printf(
		inquiry->arena,
		" Its %" PRId64
		" GC workers spend the quota early: try -XX:ParallelGCThreads=%" PRId64 "%s.",
		workers, cpus, concurrent > cpus ? ", with -XX:ConcGCThreads no higher" : "");
}

static const char *for_quota(const struct inquiry *inquiry)
{
	const struct event_throttle *throttle = inquiry->longest->throttle;
	int64_t period = MAX(throttle->period_ns, 1);
	int64_t cpus = MAX(throttle->quota_ns / period + (throttle->quota_ns % period > 0), 1);

	return arena_printf(
		inquiry->arena,
		"Raise or remove that cgroup's CPU limit of %.2g CPUs, or allow it a burst.%s",
		(double)throttle->quota_ns / (double)period, for_gc_workers(inquiry, cpus));
}

/* A heap that does not fit would get the JVM killed as it starts. */
static const char *for_fresh_heap(const struct inquiry *inquiry)
{
	return can_enable(inquiry, "AlwaysPreTouch")
		       ? " If the whole heap fits in memory, -Xms equal to -Xmx with -XX:+AlwaysPreTouch takes its pages at start."
		       : "";
}

static const char *for_fault(const struct inquiry *inquiry)
{
	struct sleep_reason sleep = detail_sleep(inquiry->longest);

	if (sleep.role == ROLE_PERF_DATA)
		return can_enable(inquiry, "PerfDisableSharedMem")
			       ? "Set -XX:+PerfDisableSharedMem (jps and jstat then miss this JVM), or put that folder on tmpfs."
			       : "Put that folder on tmpfs.";
	if (sleep.role == ROLE_IN_MEMORY)
		return "That file has no disk: its page was swapped out, or another thread was filling or moving it. Look at the JVM's swap first.";
	if (sleep.kind == SLEEP_FILE_FAULT)
		return "A thread cannot stop while a mapped file is read for it. Keep the file in the page cache, or read it with system calls (FileChannel.read).";
	if (sleep.kind == SLEEP_MOVED_FAULT)
		return "Compaction or NUMA balancing had the page. Try vm.compaction_proactiveness=0, or kernel.numa_balancing=0.";
	if (sleep.kind == SLEEP_SWAP_FAULT)
		return "The JVM's memory was swapped out. Give it more memory, or turn swap off for it.";
	if (inquiry->verdict->step.phase == PHASE_REACH)
		return arena_printf(inquiry->arena, "Touch fresh memory in smaller steps.%s",
				    for_fresh_heap(inquiry));
	return arena_printf(inquiry->arena, "The VM used fresh memory, as when its heap grows.%s",
			    for_fresh_heap(inquiry));
}

static const char *for_reclaim(const struct inquiry *inquiry)
{
	const struct reclaim *reclaim = inquiry->longest->reclaim;

	if (reclaim && reclaim->compaction)
		return "Set transparent_hugepage/defrag to defer, so that a fault does not wait for a huge page.";
	return arena_printf(inquiry->arena, "%s, or shrink the heap.%s",
			    reclaim && reclaim->cgroup ? "Raise that memory limit"
						       : "Free some memory",
			    for_fresh_heap(inquiry));
}

static const char *for_io(const struct inquiry *inquiry)
{
	const struct jvm_info *jvm = inquiry->evidence->jvm;
	enum sleep_role role = detail_sleep(inquiry->longest).role;

	if (role == ROLE_OUTPUT || role == ROLE_STREAM)
		return "Its other end is slow or has stopped: look at whatever reads it, such as a log shipper or a terminal.";
	if (role != ROLE_LOG)
		return "Move that file to faster storage, or find out what keeps it busy.";
	if (jvm->feature >= FIRST_JDK_WITH_ASYNC_LOG && !jvm->log_is_async)
		return "The JVM writes its log inside the pause: add -Xlog:async, which drops lines rather than wait.";
	return "The JVM writes its log inside the pause: put it on tmpfs or a quiet disk.";
}

const char *advice_for(const struct inquiry *inquiry)
{
	enum cause cause = inquiry->verdict->step.cause;

	if (same_text(inquiry->verdict->subject, "Threads_lock") &&
	    (cause == CAUSE_RUNNING || cause == CAUSE_RUNQUEUE || cause == CAUSE_LOCK))
		return "Threads that start and exit hold Threads_lock (JDK-8340547): keep them in a pool.";
	if (strstr(inquiry->verdict->subject ?: "", "java_heap"))
		return "ZGC grows its heap one thread at a time. If the whole heap fits in memory, set -Xms equal to -Xmx.";
	switch (cause) {
	case CAUSE_RUNNING:
		return inquiry->verdict->held_lock ? NULL : for_running(inquiry);
	case CAUSE_RUNQUEUE:
		return inquiry->verdict->held_lock ? NULL : for_runqueue(inquiry);
	case CAUSE_THROTTLED:
		return for_quota(inquiry);
	case CAUSE_PAGE_FAULT:
		return for_fault(inquiry);
	case CAUSE_RECLAIM:
		return for_reclaim(inquiry);
	case CAUSE_IO:
		return for_io(inquiry);
	case CAUSE_STOPPED:
		return "The JVM is not at fault: find out why it was stopped from outside.";
	case CAUSE_STOLEN:
		return "The JVM is not at fault: look at the hypervisor's load, or at interrupts on that CPU.";
	case CAUSE_LOCK:
		return "The holder was not seen. If this repeats, `whystw report` shows what the other threads did.";
	case CAUSE_BACKOFF:
		return "The VM thread checks every millisecond. If it slept longer, its timer was late: look at the hypervisor's load, and at its timer slack.";
	default:
		return NULL;
	}
}
