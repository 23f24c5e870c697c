#include "views/words/collections.h"

#include <inttypes.h>

#include "model/log_events.h"
#include "model/operation.h"
#include "views/words/episode.h"
#include "views/words/homes.h"

#define MB (INT64_C(1) << 20)
/* Beside its heap a JVM needs a quarter of its memory, and at least this. */
#define LEAST_BESIDE_HEAP (128 * MB)
#define FIRST_WITH_CONCURRENT_DEFLATION 15
#define FIRST_WITH_MATURE_ZGC 17
#define FIRST_WITH_LARGE_REGIONS 18
#define LARGEST_OLD_REGION (32 * MB)

static const struct phase_words {
	const char *what, *advice; /* NULL: it is the live data's doing */
} phases[GC_PHASE_COUNT] = {
	[GC_COPY] = {"copying what survives", NULL},
	[GC_MARK] = {"marking the live data", NULL},
	[GC_COMPACT] = {"compacting the live data", NULL},
	[GC_THREAD_STACKS] =
		{"scanning the threads' stacks",
		 "Each collection walks every frame of every thread: run fewer threads, or keep their stacks shallower"},
	[GC_ROOTS] = {"scanning class loaders, compiled code and JNI handles",
		      "Keep fewer class loaders and JNI global references alive"},
	[GC_REMEMBERED_SET] =
		{"finding old objects that point to young ones",
		 "Large old arrays or caches keep getting new objects: replace their entries less often, or update those in place"},
	[GC_REFERENCES] =
		{"finalizers and weak, soft or phantom references",
		 "Make fewer objects that have finalize() or a Reference: close resources explicitly, and bound caches by size"},
	[GC_WEAK_TABLES] =
		{"the table of interned strings, or another weak table",
		 "Call String.intern() on fewer strings: a map of your own is not walked in each collection"},
	[GC_CLASS_UNLOADING] = {"unloading classes",
				"Define fewer classes and class loaders that die"},
	[GC_EVACUATION_FAILURE] = {"undoing copies that found no room", NULL},
	[GC_CLEANUP] = {"the VM's cleanup before the operation", NULL},
	[GC_IDLE] =
		{"one worker's job, while the others are idle",
		 "Only one worker at a time can follow a long linked list or queue, or copy one huge array: keep that data in arrays of moderate size, or keep less of it"},
	[GC_OTHER] = {"steps that are not timed", NULL},
};

static const struct phase_words *phase_words(const char *name)
{
	enum gc_phase phase = 0;

	while (phase < GC_OTHER && !same_text(name, gc_phase_names[phase]))
		phase++;
	return &phases[phase];
}

void tell_of_full_heap(struct text *out, const struct diagnosis *diagnosis,
		       const struct problem *problem)
{
	const struct heap_use *heap = &diagnosis->heap;

	text_addf(out, ": %" PRId64 " of %" PRId64 " MB are live after a collection",
		  megabytes(heap->live_bytes), megabytes(heap->max_bytes));
	if (heap->trend == LIVE_DATA_GROWING)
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
	/* The rest of it is another problem's. */
	if (worst->gc && worst->total_ns / 10 * 9 > problem->longest_ns)
		text_addf(out, ", in a pause of %s", DURATION(worst->total_ns));
	text_add(out, problem->count > 1 ? ". The longest: " : ", ");
	if (worst->gc)
		words_collection(out, worst->gc);
	else
		words_operation(out, worst);
	if (problem->kind == PROBLEM_GC_WORK && problem->subject) {
		text_addf(out, ". The time goes into %s", phase_words(problem->subject)->what);
	} else if (problem->subject ||
		   (problem->kind == PROBLEM_EXPLICIT_GC && worst->requester.thread &&
		    !(operation_info(worst->operation)->traits & OPERATION_IS_THE_VMS))) {
		text_add(out, ", asked for by ");
		words_requester(out, &worst->requester);
	}
	text_add(out, ".");
}

void tell_of_off_cpu(struct text *out, const struct diagnosis *diagnosis UNUSED,
		     const struct problem *problem)
{
	const struct episode *worst = problem->worst;

	text_addf(out, ": %" PRId64 " collection%s ", problem->count, PLURAL(problem->count));
	if (collection_ran_in_kernel(worst->gc))
		text_add(out, "had high system time: the kernel ran, not the collector");
	else
		text_addf(out, "took far longer than %s CPU time",
			  problem->count == 1 ? "its" : "their");
	text_addf(out, ". %s took %s, with %s of user and %s of system time",
		  problem->count == 1 ? "It" : "The longest", DURATION(worst->total_ns),
		  DURATION(worst->gc->user_ns), DURATION(worst->gc->sys_ns));
	if (worst->gc->workers)
		text_addf(out, " in %d worker%s", worst->gc->workers, PLURAL(worst->gc->workers));
	text_add(out, ".");
}

static void add_raise_limit_and_heap(struct text *out, const struct jvm_info *jvm,
				     int64_t heap_bytes)
{
	text_add(out, "raise its memory limit");
	words_limit_setting(out, jvm, jvm->cgroup, RESOURCE_MEMORY);
	text_addf(out, " from %" PRId64 " to %" PRId64 " MB, and only then -Xmx to %" PRId64 " MB",
		  megabytes(jvm->memory_limit_bytes),
		  megabytes(heap_bytes + MAX(heap_bytes / 3, LEAST_BESIDE_HEAP)),
		  megabytes(heap_bytes));
}

/* Twice the heap, or as much as fits: a cgroup kills a JVM that outgrows its limit. */
static void add_raise_heap(struct text *out, const struct jvm_info *jvm, int64_t heap_bytes)
{
	int64_t limit = jvm->memory_limit_bytes, wanted = 2 * heap_bytes;
	int64_t fits = limit - MAX(limit / 4, LEAST_BESIDE_HEAP);

	if (heap_bytes <= 0)
		text_add(out, "raise -Xmx");
	else if (!limit)
		text_addf(out, "raise -Xmx to %" PRId64 " MB or more", megabytes(wanted));
	else if (fits >= heap_bytes + heap_bytes / 2)
		text_addf(out,
			  "raise -Xmx to %" PRId64 " MB, which its memory limit of %" PRId64
			  " MB can hold",
			  MIN(wanted, fits) / MB, megabytes(limit));
	else
		add_raise_limit_and_heap(out, jvm, wanted);
}

void advise_on_full_heap(struct text *out, const struct diagnosis *diagnosis,
			 const struct problem *problem UNUSED)
{
	static const char *const evidence[] = {
		[LIVE_DATA_UNKNOWN] = "It is too small, or something leaks: ",
		[LIVE_DATA_STEADY] =
			"Live data is steady, which points to a heap that is too small: ",
		[LIVE_DATA_GROWING] =
			"Live data keeps growing, which points to a leak: find what grows with a heap dump, and meanwhile ",
	};

	text_add(out, evidence[diagnosis->heap.trend]);
	add_raise_heap(out, diagnosis->jvm, diagnosis->heap.max_bytes);
	text_add(out, diagnosis->heap.trend == LIVE_DATA_GROWING
			      ? "."
			      : ". If it fills again, look for a leak.");
}

static int64_t flag_or_0(const struct jvm_info *jvm, const char *name)
{
	int64_t value = 0;

	jvm_info_flag(jvm, name, &value);
	return value > 0 && value < INT64_MAX / 4 ? value : 0;
}

void advise_on_allocation(struct text *out, const struct diagnosis *diagnosis,
			  const struct problem *problem UNUSED)
{
	const struct jvm_info *jvm = diagnosis->jvm;

	text_add(out, "Allocate less, or give new objects more room: ");
	add_raise_heap(out, jvm, flag_or_0(jvm, "MaxHeapSize"));
	text_add(out,
		 jvm_info_flag_is_set(jvm, "UseZGC") || jvm_info_flag_is_set(jvm, "UseShenandoahGC")
			 ? "."
			 : ". Raise -Xms with it, and -Xmn if that is set.");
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
	if (problem->subject && strstr(problem->subject, ".GC$Daemon."))
		return text_add(
			out,
			"RMI asks for these on a timer: raise -Dsun.rmi.dgc.server.gcInterval and -Dsun.rmi.dgc.client.gcInterval.");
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

static void add_size_flag(struct text *out, const struct jvm_info *jvm, const char *name)
{
	text_addf(out, "-XX:%s", name);
	if (flag_or_0(jvm, name))
		text_addf(out, " from %" PRId64 " MB", megabytes(flag_or_0(jvm, name)));
}

void advise_on_metaspace(struct text *out, const struct diagnosis *diagnosis,
			 const struct problem *problem UNUSED)
{
	text_add(out, "Raise ");
	add_size_flag(out, diagnosis->jvm, "MetaspaceSize");
	text_add(
		out,
		" to more than its classes need, and any -XX:MaxMetaspaceSize with it. Or define fewer classes.");
}

void advise_on_humongous(struct text *out, const struct diagnosis *diagnosis,
			 const struct problem *problem UNUSED)
{
	const struct jvm_info *jvm = diagnosis->jvm;

	text_add(out, "Allocate smaller arrays, or reuse them");
	if (jvm->feature >= FIRST_WITH_LARGE_REGIONS ||
	    flag_or_0(jvm, "G1HeapRegionSize") < LARGEST_OLD_REGION) {
		text_add(out, ". Or raise ");
		add_size_flag(out, jvm, "G1HeapRegionSize");
		text_add(out, " to over twice their size");
		text_add(out, jvm->feature >= FIRST_WITH_LARGE_REGIONS ? "" : ", up to 32 MB");
	}
	text_add(out, ".");
}

static void advise_on_cleanup(struct text *out, const struct jvm_info *jvm)
{
	if (jvm->feature >= FIRST_WITH_CONCURRENT_DEFLATION)
		return text_add(out, "-Xlog:safepoint+cleanup tells which task it is.");
	text_add(
		out,
		"Before JDK 15 each safepoint releases the idle monitors, and most walk every thread's stack: synchronize on fewer objects, run fewer threads, or move to JDK 17.");
}

static void advise_on_live_data(struct text *out, const struct jvm_info *jvm, bool is_young)
{
	text_add(out, "A collection's time follows the live data that it visits: keep less");
	if (is_young)
		text_add(out, jvm_info_flag_is_set(jvm, "UseG1GC") ? ", lower -XX:MaxGCPauseMillis"
								   : ", lower -Xmn");
	if (jvm->feature >= FIRST_WITH_MATURE_ZGC && !jvm_info_flag_is_set(jvm, "UseZGC"))
		text_add(out,
			 ", or collect concurrently with -XX:+UseZGC, given spare CPU and memory");
	else if (!jvm->flag_count)
		text_add(out, ", or use a concurrent collector");
	else if (!is_young && !jvm_info_flag_is_set(jvm, "UseG1GC"))
		text_add(out, ", or avoid full collections with -XX:+UseG1GC");
	text_add(out, ".");
}

void advise_on_gc_work(struct text *out, const struct diagnosis *diagnosis,
		       const struct problem *problem)
{
	const struct jvm_info *jvm = diagnosis->jvm;
	const struct phase_words *phase = phase_words(problem->subject);
	const struct collection *gc = problem->worst ? problem->worst->gc : NULL;
	int64_t is_parallel = true;

	if (phase == &phases[GC_CLEANUP])
		return advise_on_cleanup(out, jvm);
	if (!phase->advice) {
		advise_on_live_data(out, jvm, gc && gc->kind == COLLECTION_YOUNG);
		if (jvm->from_log && !problem->subject)
			text_add(
				out,
				" This log does not tell which phase is long. To see that: sudo whystw stat -p PID");
		return;
	}
	text_add(out, phase->advice);
	jvm_info_flag(jvm, "ParallelRefProcEnabled", &is_parallel);
	if (phase == &phases[GC_REFERENCES] && !is_parallel &&
	    flag_or_0(jvm, "ParallelGCThreads") > 1)
		text_add(out, ". -XX:+ParallelRefProcEnabled shares the work among the workers");
	text_add(out, ".");
}

void advise_on_off_cpu(struct text *out, const struct diagnosis *diagnosis UNUSED,
		       const struct problem *problem)
{
	text_add(
		out,
		collection_ran_in_kernel(problem->worst->gc)
			? "That is page faults in a heap that grows or is swapped, memory reclaim, or the making of huge pages"
			: "Something kept the collector from running: a CPU limit, a busy host, swap, or a slow disk under its log");
	text_add(out, ". To see which: sudo whystw stat -p PID");
}
