#include "views/words/holdups.h"

#include <inttypes.h>

#include "views/words/names.h"

#define FIRST_JDK_WITH_REGION_PINNING 22
#define FIRST_JDK_WITH_UNPINNED_MONITORS 24

/* What is waited for reads: `before`, the subject, `after`; or without a subject, `unnamed`. */
static const struct {
	const char *before, *after, *unnamed;
} awaited[STALL_KIND_COUNT] = {
	[STALL_ALLOCATION] = {"the collector (", ")", "the collector"},
	[STALL_JNI_CRITICAL] = {"a JNI critical region in ", "", "a JNI critical region"},
	[STALL_MONITOR] = {"the monitor of ", "", "a monitor"},
	[STALL_LOCK] = {"a ", "", "a lock"},
	[STALL_CLASS_INIT] = {"the initialisation of ", "", "the initialisation of a class"},
};

static void add_awaited(struct text *out, enum holdup_kind kind, const char *subject)
{
	if (!awaited[kind].unnamed)
		return text_add(out, "a CPU");
	if (!subject)
		return text_add(out, awaited[kind].unnamed);
	text_add(out, awaited[kind].before);
	text_add_printable(out, subject);
	text_add(out, awaited[kind].after);
}

static void add_victims(struct text *out, const struct holdup *holdup)
{
	if (holdup->is_whole_process) {
		text_add(out, "the whole process");
	} else if (holdup->thread_count == 1 && holdup->victim_count) {
		words_thread(out, holdup->victims->name,
			     holdup->victims->name ? 0 : holdup->victims->tid);
		words_mounted(out, holdup->victims->virtual_thread);
	} else {
		text_addf(out, "%" PRId64 " thread%s", holdup->thread_count,
			  PLURAL(holdup->thread_count));
	}
}

static void add_place(struct text *out, const struct holdup *holdup)
{
	for (size_t i = 0; i < holdup->victim_count; i++) {
		const struct frame *caller =
			stack_caller(holdup->victims[i].stack, holdup->victims[i].depth);

		if (!caller)
			continue;
		text_add(out, ", in ");
		text_add_printable(out, caller->name);
		if (caller->line)
			text_addf(out, ":%d", caller->line);
		return;
	}
}

void words_holdup(struct text *out, const struct episode *episode)
{
	const struct holdup *holdup = episode->holdup;

	add_victims(out, holdup);
	if (holdup->is_whole_process)
		return text_add(out, " stood still");
	if (holdup->kind == STALL_HOST || holdup->kind == STALL_PINNED) {
		text_addf(out, " %s %s", holdup->thread_count == 1 ? "was" : "were",
			  holdup->kind == STALL_HOST ? "held up" : "pinned");
	} else {
		text_add(out, " waited for ");
		add_awaited(out, holdup->kind, holdup->subject);
	}
	add_place(out, holdup);
	if (holdup->thread_count > 1)
		text_addf(out, "; %s in all", DURATION(holdup->thread_ns));
}

static void add_holder(struct text *out, const struct holder *holder)
{
	words_thread(out, holder->name, holder->tid);
	words_mounted(out, holder->virtual_thread);
}

static void add_wait_of(struct text *out, const struct holder *holder, const struct holder *next)
{
	text_add(out, " waited for ");
	add_awaited(out, next->kind, next->subject);
	if (!holder->method)
		return;
	text_add(out, " in ");
	text_add_printable(out, holder->method);
}

void words_holders(struct text *out, const struct holdup *holdup, const struct verdict *verdict)
{
	size_t last = 0;

	while (last < holdup->holder_count && holdup->holders[last].tid != verdict->step.tid)
		last++;
	if (last == holdup->holder_count)
		return;
	text_add(out, "Its holder ");
	for (size_t i = 0; i < last; i++) {
		add_holder(out, &holdup->holders[i]);
		add_wait_of(out, &holdup->holders[i], &holdup->holders[i + 1]);
		text_add(out, ", whose holder ");
	}
}

void words_deadlock(struct text *out, const struct holdup *holdup)
{
	size_t first = holdup->deadlock_from;

	text_add(out, "Deadlock: ");
	for (size_t i = first; i < holdup->holder_count; i++) {
		add_holder(out, &holdup->holders[i]);
		add_wait_of(out, &holdup->holders[i],
			    &holdup->holders[i + 1 < holdup->holder_count ? i + 1 : first]);
		text_add(out,
			 i + 1 < holdup->holder_count ? ", whose holder " : ", whose holder is ");
	}
	words_thread(out, holdup->holders[first].name, holdup->holders[first].tid);
}

static void advise_on_lock(struct text *out, const struct episode *episode,
			   const struct verdict *verdict)
{
	enum cause cause = verdict->step.cause;

	if (episode->holdup->is_deadlock)
		text_add(
			out,
			"Only a restart ends this. Then take these locks in one order everywhere.");
	else if (episode->holdup->kind == STALL_CLASS_INIT)
		text_add(
			out,
			"Initialise that class before the load comes, or do less in its static initialiser.");
	else if (cause == CAUSE_LOCK)
		text_add(out,
			 "Many threads take this lock in turn: split it, or take it less often.");
	else
		text_addf(out,
			  "Move that %s out of the lock, and hold it only to publish the result.",
			  cause == CAUSE_RUNNING || cause == CAUSE_RUNQUEUE ? "work" : "wait");
}

static void advise_on_jni(struct text *out, const struct jvm_info *jvm)
{
	text_add(
		out,
		"No collection can run during that native call: give it smaller arrays or direct buffers");
	if (jvm->feature >= FIRST_JDK_WITH_REGION_PINNING)
		text_add(out, ", or use G1, which does not wait for it.");
	else
		text_add(out, ". From JDK 22, G1 does not wait for it.");
}

static void advise_on_pinning(struct text *out, const struct jvm_info *jvm)
{
	text_addf(
		out,
		"A virtual thread keeps its carrier while it waits inside %sa static initialiser or a call from native code: move the wait out of there%s.",
		jvm->feature < FIRST_JDK_WITH_UNPINNED_MONITORS ? "synchronized, " : "",
		jvm->feature < FIRST_JDK_WITH_UNPINNED_MONITORS
			? ", or use a ReentrantLock. From JDK 24, synchronized does not pin"
			: "");
}

bool words_holdup_advice(struct text *out, const struct episode *episode,
			 const struct verdict *verdict)
{
	if (verdict->sleep.kind == SLEEP_KERNEL_LOCK && !verdict->subject) {
		text_add(
			out,
			"Look for a monitoring agent that reads /proc/PID/smaps or numa_maps, and for threads that map or unmap much memory.");
		return true;
	}
	if (verdict->reclaim && verdict->step.cause == CAUSE_PAGE_FAULT) {
		text_add(
			out,
			"Raise that memory limit, or shrink the heap, so that the mapped pages stay in memory.");
		return true;
	}
	if (episode->holdup->kind == STALL_HOST)
		return false;
	if (verdict->problem == PROBLEM_CONTENTION)
		advise_on_lock(out, episode, verdict);
	else if (verdict->problem == PROBLEM_JNI_CRITICAL)
		advise_on_jni(out, episode->jvm);
	else if (verdict->problem == PROBLEM_PINNED)
		advise_on_pinning(out, episode->jvm);
	/* Only the diagnosis knows whether the heap is full. */
	return verdict->problem == holdup_kinds[episode->holdup->kind].problem;
}
