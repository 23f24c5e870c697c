#include "capture/stalls/vm_waits.h"

#include <fnmatch.h>
#include <sys/syscall.h>

#define MAX_REMEMBERED 4096

struct rule {
	const char *pattern;
	struct vm_wait wait;
};

#define NO_STALL                                  \
	{                                         \
		false, STALL_HOST, HEAP_WAIT_NONE \
	}
#define FOR_JNI                                          \
	{                                                \
		true, STALL_JNI_CRITICAL, HEAP_WAIT_NONE \
	}
#define FOR_HEAP(what)                                   \
	{                                                \
		true, STALL_ALLOCATION, HEAP_WAIT_##what \
	}

/* The first rule that any frame fits. */
static const struct rule frame_rules[] = {
	/* Whoever calls System.gc() has asked to wait. */
	{"java.lang.Runtime.gc", NO_STALL},
	{"JVM_GC", NO_STALL},
	{"java.lang.ref.Reference.waitForReferencePendingList", NO_STALL},
	{"GCLocker::block", FOR_HEAP(COLLECTION)},
	{"GC*ocker::*", FOR_JNI},
	{"ZJNICritical::*", FOR_JNI},
	{"[XZ]PageAllocator::alloc_page*", FOR_HEAP(ALLOCATION)},
	{"[XZ]Forwarding::*", FOR_HEAP(RELOCATION)},
	{"ZRelocateQueue::*", FOR_HEAP(RELOCATION)},
	{"[XZ]ObjectAllocator::*", FOR_HEAP(ALLOCATION)},
	{"ShenandoahPacer::*", FOR_HEAP(PACING)},
	{"Shenandoah*::handle_alloc_failure*", FOR_HEAP(FAILURE)},
	{"*Heap::mem_allocate*", FOR_HEAP(COLLECTION)},
	{"*Policy::mem_allocate*", FOR_HEAP(COLLECTION)},
	{"G1CollectedHeap::attempt_allocation*", FOR_HEAP(COLLECTION)},
	{"*::satisfy_failed_metadata_allocation", FOR_HEAP(COLLECTION)},
};

/* For a wait of which no stack was taken, or a build that has no symbols. */
static const struct rule lock_rules[] = {
	{"ShenandoahWaitMonitor_lock", FOR_HEAP(PACING)},
	{"_wait_monitor", FOR_HEAP(PACING)},
	{"ShenandoahAllocFailure*", FOR_HEAP(FAILURE)},
	{"Heap_lock", FOR_HEAP(COLLECTION)},
};

static const struct vm_wait no_stall = NO_STALL, for_jni = FOR_JNI, for_page = FOR_HEAP(ALLOCATION);

static const struct vm_wait *by_frames(const struct joined_wait *wait, const struct frame *frames,
				       size_t depth)
{
	bool polls = wait->sleep.syscall != SYS_futex;

	for (const struct rule *rule = frame_rules; rule < frame_rules + ARRAY_SIZE(frame_rules);
	     rule++)
		for (size_t i = 0; i < depth; i++) {
			if (fnmatch(rule->pattern, frames[i].name, 0))
				continue;
			/*
			 * From JDK 25 every requester takes its lock. Only one that polls is held
			 * up.
			 */
			return polls && starts_with(frames[i].name, "GCLocker::") ? &for_jni
										  : &rule->wait;
		}
	return NULL;
}

static const struct vm_wait *by_futex(struct stalls *stalls, const struct joined_wait *wait)
{
	struct jvm *jvm = stalls->target->jvm;

	if (wait->doing == DOING_FUTURE)
		return jvm_info_flag_is_set(jvm_describe(jvm), "UseZGC") ? &for_page : &no_stall;

	const char *name =
		wait->sleep.syscall == SYS_futex ? jvm_lock_name(jvm, wait->sleep.argument) : NULL;

	for (size_t i = 0; name && i < ARRAY_SIZE(lock_rules); i++)
		if (!fnmatch(lock_rules[i].pattern, name, 0))
			return &lock_rules[i].wait;
	/* It waited while another ran native code, and until there had been a pause. */
	if (stalls->native_seen_at > (int64_t)wait->begin &&
	    stalls->native_seen_at <= (int64_t)wait->end &&
	    stalls->target->decoder.safepoints > stalls->safepoints_by_then)
		return &for_jni;
	return &no_stall;
}

struct vm_wait vm_wait_of(struct stalls *stalls, const struct joined_wait *wait,
			  const struct frame *frames, size_t depth)
{
	uint64_t key =
		(uint64_t)wait->depth << 32 | (uint32_t)wait->sleep.syscall << 8 | wait->doing;
	const struct vm_wait *found = by_frames(wait, frames, depth);

	if (found && stalls->vm_waits.count < MAX_REMEMBERED)
		table_put(&stalls->vm_waits, key, (void *)found);
	else if (!depth)
		found = table_get(&stalls->vm_waits, key);
	return *(found ?: by_futex(stalls, wait));
}
