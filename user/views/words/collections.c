#include "views/words/collections.h"

#include <inttypes.h>

#include "views/words/episode.h"

void tell_of_full_heap(struct text *out, const struct diagnosis *diagnosis,
		       const struct problem *problem)
{
	const struct heap_use *heap = &diagnosis->heap;

	text_addf(out, ": %" PRId64 " of %" PRId64 " MB are live after a collection",
		  megabytes(heap->live_bytes), megabytes(heap->max_bytes));
	if (heap->is_growing)
		text_addf(out, ", up from %" PRId64 " MB", megabytes(heap->first_live_bytes));
	text_addf(out, ". That cost %" PRId64 " pause%s or wait%s of up to %s.", problem->count,
		  PLURAL(problem->count), PLURAL(problem->count), DURATION(problem->longest_ns));
}

void tell_of_collections(struct text *out, const struct diagnosis *diagnosis UNUSED,
			 const struct problem *problem)
{
	const struct episode *worst = problem->worst;

	text_addf(out, ": %" PRId64 " of %s%s", problem->count, problem->count > 1 ? "up to " : "",
		  DURATION(problem->longest_ns));
	if (!worst)
		return text_add(out, ".");
	text_add(out, problem->count > 1 ? ". The longest: " : ", ");
	if (worst->gc)
		words_collection(out, worst->gc);
	else
		words_operation(out, worst);
	if (problem->kind == PROBLEM_GC_WORK && problem->subject) {
		text_addf(out, ", mostly %s", problem->subject);
	} else if (problem->subject ||
		   (problem->kind == PROBLEM_EXPLICIT_GC && worst->requester.thread)) {
		text_add(out, ", asked for by ");
		words_requester(out, &worst->requester);
	}
	text_add(out, ".");
}

void tell_of_off_cpu(struct text *out, const struct diagnosis *diagnosis UNUSED,
		     const struct problem *problem)
{
	const struct episode *worst = problem->worst;

	text_addf(
		out,
		": %" PRId64
		" collection%s took far longer than %s CPU time. The longest took %s, with %s of user and %s of system time.",
		problem->count, PLURAL(problem->count), problem->count == 1 ? "its" : "their",
		DURATION(worst->total_ns), DURATION(worst->gc->user_ns),
		DURATION(worst->gc->sys_ns));
}

/* The JVM needs memory beside its heap, and a cgroup kills one that outgrows its limit. */
static void add_raise_heap(struct text *out, const struct jvm_info *jvm, int64_t heap_bytes)
{
	if (jvm->memory_limit_bytes > 0 && heap_bytes > jvm->memory_limit_bytes / 2)
		text_addf(out, "raise the memory limit of %" PRId64 " MB and then -Xmx",
			  megabytes(jvm->memory_limit_bytes));
	else
		text_add(out, "raise -Xmx");
}

void advise_on_full_heap(struct text *out, const struct diagnosis *diagnosis,
			 const struct problem *problem UNUSED)
{
	text_add(
		out,
		diagnosis->heap.is_growing
			? "Live data is growing, which points to a leak: find what grows with a heap dump, and meanwhile "
			: "Live data is steady, which points to a heap that is too small: ");
	add_raise_heap(out, diagnosis->jvm, diagnosis->heap.max_bytes);
	text_add(out, ".");
}

void advise_on_allocation(struct text *out, const struct diagnosis *diagnosis,
			  const struct problem *problem UNUSED)
{
	int64_t heap_bytes = 0;

	jvm_info_flag(diagnosis->jvm, "MaxHeapSize", &heap_bytes);
	text_add(out, "Allocate less, or give new objects more room: ");
	add_raise_heap(out, diagnosis->jvm, heap_bytes);
	text_add(out, " and -Xms, and -Xmn if that is set.");
}

void advise_on_explicit_gc(struct text *out, const struct diagnosis *diagnosis,
			   const struct problem *problem)
{
	const struct jvm_info *jvm = diagnosis->jvm;

	if (problem->worst && problem->worst->requester.process)
		return text_add(out, "Have that process stop asking for collections.");
	if (same_text(problem->subject, "java.nio.Bits.reserveMemory"))
		return text_add(
			out,
			"Direct buffers have reached their limit: raise -XX:MaxDirectMemorySize, or reuse them.");
	text_add(
		out,
		problem->worst && problem->worst->gc && problem->worst->gc->cause
			? "Remove the call of System.gc()"
			: "System.gc(), jcmd and the end of a JNI critical region ask for these. Remove any such call");
	if (jvm_info_flag_is_set(jvm, "UseG1GC") &&
	    !jvm_info_flag_is_set(jvm, "ExplicitGCInvokesConcurrent"))
		text_add(out, ", or set -XX:+ExplicitGCInvokesConcurrent");
	text_add(out, ".");
}

void advise_on_metaspace(struct text *out, const struct diagnosis *diagnosis UNUSED,
			 const struct problem *problem UNUSED)
{
	text_add(out,
		 "Raise -XX:MetaspaceSize and any -XX:MaxMetaspaceSize, or define fewer classes.");
}

void advise_on_humongous(struct text *out, const struct diagnosis *diagnosis UNUSED,
			 const struct problem *problem UNUSED)
{
	text_add(
		out,
		"Allocate smaller arrays or reuse them, or raise -XX:G1HeapRegionSize to over twice their size.");
}

void advise_on_gc_work(struct text *out, const struct diagnosis *diagnosis UNUSED,
		       const struct problem *problem UNUSED)
{
	text_add(
		out,
		"A collection's time follows the live data that it visits: keep less, or use a concurrent collector.");
}

void advise_on_off_cpu(struct text *out, const struct diagnosis *diagnosis UNUSED,
		       const struct problem *problem UNUSED)
{
	text_add(
		out,
		"Something kept the collector from running: a CPU limit, a busy host, swap, or a slow disk under its log. To see which: sudo whystw stat -p PID");
}
