/* What cannot be traced in a JVM: each in one line, with the cause and the cure. */
#include <errno.h>

#include "jvm/hotspot/mangled.h"
#include "jvm/internal.h"

#define OLDEST_FEATURE 8
#define STRIPPED "its libjvm.so is stripped, so "
#define ADD_SYMBOLS ": install the JDK's debug symbols"
#define READ_ITS_LOG "`whystw stat FILE` reads its safepoint log"

static bool has_sites(const struct jvm_layout *layout)
{
	return layout->site_offsets[SITE_BEGIN] &&
	       (layout->begin_stamp || layout->site_offsets[SITE_END]);
}

static struct obstacle library_obstacle(int error)
{
	if (error == -ENOEXEC)
		return (struct obstacle){
			"architecture", "its libjvm.so is not a 64-bit ELF library: " READ_ITS_LOG};
	if (error == -EPERM || error == -EACCES)
		return (struct obstacle){
			"permission",
			"not allowed to open the libjvm.so that it has mapped: run as root, or with CAP_CHECKPOINT_RESTORE and CAP_DAC_READ_SEARCH"};
	if (error == -EMFILE || error == -ENFILE)
		return (struct obstacle){
			"descriptors",
			"too many open files to open its libjvm.so: raise `ulimit -n`"};
	return (struct obstacle){"unreadable", "its libjvm.so cannot be opened: " READ_ITS_LOG};
}

/* Why it cannot be traced at all. */
static struct obstacle obstacle(const struct jvm *jvm)
{
	if (jvm->kind == JVM_OPENJ9)
		return (struct obstacle){
			"openj9",
			"OpenJ9 has no HotSpot safepoints to probe: start it with -Xverbosegclog:FILE, and `whystw stat FILE` reads that log"};
	if (jvm->kind == JVM_NATIVE_IMAGE)
		return (struct obstacle){
			"native-image",
			"a native image has no HotSpot in it: build it with --enable-monitoring=jfr, and JFR records its safepoints"};
	if (jvm->kind == JVM_UNREADABLE || jvm->memory.fd < 0)
		return (struct obstacle){
			"permission",
			"not allowed to read its memory: run as root, or with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH"};
	if (!jvm->library)
		return library_obstacle(jvm->library_error);
	if (!jvm->arch)
		return (struct obstacle){
			"architecture",
			"its libjvm.so is for neither x86-64 nor AArch64: " READ_ITS_LOG};
	if (!library_symbol(jvm->library, "gHotSpotVMStructs", NULL))
		return (struct obstacle){
			"not-hotspot",
			"its libjvm.so is not HotSpot's, so there is nothing known to probe: use that JVM's own tools"};
	if (jvm->info.feature && jvm->info.feature < OLDEST_FEATURE)
		return (struct obstacle){"too-old",
					 "JDKs before 8 cannot be traced: " READ_ITS_LOG};
	if (!has_sites(&jvm->layout))
		return (struct obstacle){
			"stripped",
			"its libjvm.so is stripped, and the safepoint code was not found in it: install the JDK's debug symbols; meanwhile " READ_ITS_LOG};
	return (struct obstacle){0};
}

static void add(struct jvm *jvm, const char *limit)
{
	*vec_push(&jvm->limits) = limit;
	jvm->info.limits = jvm->limits.items;
	jvm->info.limit_count = jvm->limits.count;
}

static void add_partial_limits(struct jvm *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;

	if (!layout->site_offsets[SITE_BLOCK])
		add(jvm, STRIPPED "the threads' arrival and resume times are missing" ADD_SYMBOLS);
	if (!layout->begin_stamp && !layout->site_offsets[SITE_SYNC])
		add(jvm,
		    STRIPPED "reaching a safepoint is not told apart from its work" ADD_SYMBOLS);
	if (!layout->state)
		add(jvm, STRIPPED
		    "a safepoint that is already open at the start goes unseen" ADD_SYMBOLS);
	if (!layout->operation || !jvm_symbol(jvm, OPERATION_NAMES))
		add(jvm, STRIPPED "operations have no names" ADD_SYMBOLS);
	if (!jvm->library->all.count)
		add(jvm, STRIPPED
		    "the VM's own functions and stubs have no names, and findings and handshakes that need probes on them are missing" ADD_SYMBOLS);
	if (!layout->begin_stamp && !jvm->info.stops_by_lock)
		add(jvm, STRIPPED
		    "times come from the probes, and differ from its log's by microseconds" ADD_SYMBOLS);
	if (jvm->is_up && !layout->thread_safepoint_state)
		add(jvm,
		    "this build lays its threads out in an unknown way, so those that a safepoint waits for may go unnamed: -Xlog:safepoint=trace names them");
}

void jvm_find_limits(struct jvm *jvm)
{
	struct obstacle reason = obstacle(jvm);

	jvm->info.limit_count = jvm->limits.count = 0;
	if (reason.text)
		add(jvm, reason.text);
	else
		add_partial_limits(jvm);
	jvm->info.traceable = !reason.text;
	jvm->info.obstacle = reason.name;
}

static bool has_agent(struct jvm *jvm)
{
	return jvm_option(jvm, "-javaagent") || jvm_option(jvm, "-agent") ||
	       jvm_option(jvm, "-XX:StartFlightRecording");
}

/*
 * Compiled code knows which classes it depends on only if redefinition was foreseen (JDK-8324241).
 */
static bool would_lose_compiled_code(struct jvm *jvm)
{
	uint64_t recorded = jvm_symbol(jvm, DEPENDENCIES_RECORDED);

	if (!jvm_info_flag_is_set(&jvm->info, "UseCompiler") ||
	    jvm_info_flag_is_set(&jvm->info, "AlwaysRecordEvolDependencies"))
		return false;
	return recorded ? !memory_uint(jvm->memory, recorded, 1) : !has_agent(jvm);
}

void jvm_add_warnings(struct jvm *jvm)
{
	if (would_lose_compiled_code(jvm))
		add(jvm,
		    "starting JFR or attaching an agent now would discard all its compiled code (mass-deoptimization): give the agent or -XX:StartFlightRecording when it starts");
}
