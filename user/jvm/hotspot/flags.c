/* The values that the JVM's flags have now, after its ergonomics. */
#include "jvm/internal.h"

#define MAX_FLAGS 8192
#define MAX_FLAG_SIZE 128

/* How many bytes to read. The width of an integer flag varies; its low half always holds it. */
enum {
	BOOLEAN = 1,
	INTEGER = 4,
	BYTES = 8
};

/* Those that something looks at, sorted. */
static const struct known_flag {
	const char *name;
	int width;
} known_flags[] = {
	{"AlwaysPreTouch", BOOLEAN},
	{"AlwaysRecordEvolDependencies", BOOLEAN},
	{"ClassUnloadingWithConcurrentMark", BOOLEAN},
	{"ConcGCThreads", INTEGER},
	{"DebugNonSafepoints", BOOLEAN},
	{"DisableExplicitGC", BOOLEAN},
	{"ExplicitGCInvokesConcurrent", BOOLEAN},
	{"G1HeapRegionSize", BYTES},
	{"InitialHeapSize", BYTES},
	{"LoopStripMiningIter", INTEGER},
	{"MaxDirectMemorySize", BYTES},
	{"MaxHeapSize", BYTES},
	{"MaxNewSize", BYTES},
	{"MetaspaceSize", BYTES},
	{"ParallelGCThreads", INTEGER},
	{"ParallelRefProcEnabled", BOOLEAN},
	{"PerfDisableSharedMem", BOOLEAN},
	{"TieredCompilation", BOOLEAN},
	{"TieredStopAtLevel", INTEGER},
	{"UseBiasedLocking", BOOLEAN},
	{"UseCompactObjectHeaders", BOOLEAN},
	{"UseCompiler", BOOLEAN},
	{"UseCompressedClassPointers", BOOLEAN},
	{"UseCompressedOops", BOOLEAN},
	{"UseConcMarkSweepGC", BOOLEAN},
	{"UseCountedLoopSafepoints", BOOLEAN},
	{"UseG1GC", BOOLEAN},
	{"UseJVMCICompiler", BOOLEAN},
	{"UseParallelGC", BOOLEAN},
	{"UseSerialGC", BOOLEAN},
	{"UseShenandoahGC", BOOLEAN},
	{"UseZGC", BOOLEAN},
	{"ZGenerational", BOOLEAN},
};

static int by_name(const void *name, const void *flag)
{
	return strcmp(name, ((const struct known_flag *)flag)->name);
}

static void read_flag(struct jvm *jvm, struct memory table, uint64_t entry)
{
	char name[48];
	int64_t value = 0;

	memory_string(table, memory_word(table, entry + jvm->vm.flag_name), name, sizeof(name));

	const struct known_flag *known =
		bsearch(name, known_flags, ARRAY_SIZE(known_flags), sizeof(*known), by_name);

	if (known && memory_read(jvm->memory, memory_word(table, entry + jvm->vm.flag_address),
				 &value, known->width))
		*vec_push(&jvm->flags) = (struct jvm_flag){
			known->name, known->width == BYTES ? value : (int32_t)value};
}

void jvm_read_flags(struct jvm *jvm)
{
	uint64_t table = memory_word(jvm->memory, jvm->vm.flags);
	uint64_t count = memory_word(jvm->memory, jvm->vm.flag_count);

	if (!jvm->is_up || !table || count > MAX_FLAGS || jvm->vm.flag_size > MAX_FLAG_SIZE)
		return;
	struct memory cached = memory_cached(jvm->memory);

	jvm->flags.count = 0;
	for (uint64_t i = 0; i < count; i++)
		read_flag(jvm, cached, table + i * jvm->vm.flag_size);
	free(cached.cache);
	jvm->info.flags = jvm->flags.items;
	jvm->info.flag_count = jvm->flags.count;
}
