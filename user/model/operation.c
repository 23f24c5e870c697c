#include "model/operation.h"

#include <fnmatch.h>

#define EXPLICIT_GC (OPERATION_COLLECTS | OPERATION_IS_EXPLICIT)
#define CONCURRENT_GC (OPERATION_COLLECTS | OPERATION_IS_THE_VMS)

/* Setting -Xmn would keep G1 from sizing it for its pause goal. */
static const char young_is_full[] =
	"The young generation fills too fast: allocate less, or give it more room (-Xms, -Xmx, and -Xmn if that is set).";
static const char cycles_are_frequent[] =
	"The collector asks for these itself, in each of its cycles: allocate less, call System.gc() less, or raise -Xmx.";

/* The first that matches counts. */
static const struct operation_info operations[] = {
	{"ThreadDump", 0,
	 "Each Thread.getAllStackTraces or ThreadMXBean dump stops every thread: take them less often and without locked synchronizers, or sample with JFR or async-profiler."},
	{"*StackTrace*", 0,
	 "Something takes threads' stacks: lower its rate, or sample with JFR or async-profiler."},
	{"FindDeadlocks", 0,
	 "Each ThreadMXBean deadlock check stops every thread: run it less often."},
	{"PrintThreads", 0, "Each jstack or SIGQUIT stops every thread: send them less often."},
	{"Heap*Dump*", 0,
	 "A heap dump stops every thread until it is written: take it from an instance that is out of service."},
	{"*Heap*Inspection*", 0,
	 "A class histogram walks the whole heap with every thread stopped: take them less often."},
	{"JFROldObject", 0, "JFR walks the whole heap for path-to-gc-roots: turn that off."},
	{"RedefineClasses", 0, "Have the agent redefine its classes in one batch, or at start-up."},
	{"CloseScopedMemory", 0,
	 "Each close of a shared Arena stops every thread in turn: use Arena.ofConfined(), or close fewer, larger ones."},
	{"*ForMetadata*", OPERATION_COLLECTS,
	 "Metaspace keeps filling: raise -XX:MetaspaceSize and any -XX:MaxMetaspaceSize, or define fewer classes."},
	{"*CollectForAllocation", OPERATION_COLLECTS, young_is_full},
	{"*FailedAllocation", OPERATION_COLLECTS, young_is_full},
	{"G1IncCollectionPause", OPERATION_COLLECTS, young_is_full},
	{"*CollectFull*", EXPLICIT_GC, NULL},
	{"*GCCollect", EXPLICIT_GC, NULL},
	{"ParallelGCSystemGC", EXPLICIT_GC, NULL},
	{"*Collect*", OPERATION_COLLECTS, NULL},
	{"G1TryInitiateConcMark", OPERATION_COLLECTS, NULL},
	{"G1*", CONCURRENT_GC, NULL},
	{"C[MG][SC]_*", CONCURRENT_GC, NULL},
	{"[XZ][A-Z]*", CONCURRENT_GC, cycles_are_frequent},
	{"Shenandoah*", CONCURRENT_GC, cycles_are_frequent},
	{"Clean*", OPERATION_IS_THE_VMS, NULL},
	{"None", OPERATION_IS_THE_VMS, NULL},
	{"no vm operation", OPERATION_IS_THE_VMS, NULL},
	{"Rehash*", OPERATION_IS_THE_VMS, NULL},
	{"Rendezvous*", OPERATION_IS_THE_VMS, NULL},
	{"*Deflation*", OPERATION_IS_THE_VMS, NULL},
	{"NMethodMarking", OPERATION_IS_THE_VMS, NULL},
	{"Exit", OPERATION_IS_THE_VMS | OPERATION_EXITS, NULL},
	{"Halt", OPERATION_IS_THE_VMS | OPERATION_EXITS, NULL},
};

NOINLINE static const struct operation_info *look_up(const char *name)
{
	static const struct operation_info unknown;

	if (!name)
		return &unknown;
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		if (!fnmatch(operations[i].pattern, name, 0))
			return &operations[i];
	return &unknown;
}

/* Matching patterns is slow, and a JVM runs the same few operations over and over. */
const struct operation_info *operation_info(const char *name)
{
	static _Thread_local struct {
		char name[48];
		const struct operation_info *info;
	} recent[32];
	size_t length = name ? strlen(name) : 0;

	if (!length || length >= sizeof(recent->name))
		return look_up(name);

	size_t slot = (length * 7 + (uint8_t)name[length / 2] * 3 + (uint8_t)name[length - 1]) %
		      ARRAY_SIZE(recent);

	if (memcmp(recent[slot].name, name, length + 1) != 0) {
		memcpy(recent[slot].name, name, length + 1);
		recent[slot].info = look_up(name);
	}
	return recent[slot].info;
}
