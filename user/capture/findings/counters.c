/* The JVM's class loading and compiler counters. On Linux their ticks are nanoseconds. */
#include "capture/findings/jvm.h"

struct counter_source {
	struct jvm *jvm;
	const struct record_counters *copy;
	bool failed;
};

static int64_t counter(struct counter_source *source, const char *name)
{
	const struct record_counters *copy = source->copy;
	int64_t value = 0;

	source->failed |= !(copy ? jvm_counter_in(copy->bytes, copy->size, name, &value)
				 : jvm_counter(source->jvm, name, &value));
	return MIN(MAX(value, 0), INT64_C(1) << 58);
}

/* Keeps the new figures, if there are any. */
static void read_loading(struct finding_jvm *probed, struct counter_source source)
{
	struct event_loading now = {.launched = probed->target->is_early};

	now.shared = counter(&source, "java.cls.sharedLoadedClasses");
	now.loaded = counter(&source, "java.cls.loadedClasses") + now.shared;
	now.total_ns = counter(&source, "sun.cls.time");
	if (now.loaded == probed->loading.loaded && now.total_ns == probed->loading.total_ns)
		return;
	now.linked = counter(&source, "sun.cls.linkedClasses");
	now.verified = counter(&source, "sun.cls.verifiedClasses");
	now.initialized = counter(&source, "sun.cls.initializedClasses");
	now.link_ns = counter(&source, "sun.cls.classLinkedTime.self");
	now.verify_ns = counter(&source, "sun.cls.classVerifyTime.self");
	now.initialize_ns = counter(&source, "sun.cls.classInitTime.self");
	now.boot_ns = counter(&source, "sun.cls.sysClassLoadTime");
	now.archive_ns = counter(&source, "sun.cls.sharedClassLoadTime");
	now.has_own_archive = jvm_option(probed->jvm, "-XX:SharedArchiveFile=") ||
			      jvm_option(probed->jvm, "-XX:ArchiveClassesAtExit=") ||
			      jvm_option(probed->jvm, "-XX:AOTCache");
	now.alters_modules = jvm_option(probed->jvm, "--patch-module") ||
			     jvm_option(probed->jvm, "--upgrade-module-path") ||
			     jvm_option(probed->jvm, "--limit-modules");
	if (source.failed)
		return;
	probed->loading = now;
	probed->loading_is_unsent = true;
}

static void send_loading(struct finding_jvm *probed)
{
	struct event event = {.type = EVENT_LOADING, .loading = probed->loading};

	if (probed->loading_is_unsent)
		emit_finding_event(probed, &event);
	probed->loading_is_unsent = false;
}

void finding_counters_start(struct finding_jvm *probed)
{
	read_loading(probed, (struct counter_source){.jvm = probed->jvm});
}

static void read_compiled(struct finding_jvm *probed, struct counter_source source)
{
	struct event event = {.type = EVENT_COMPILED};

	event.compiled.methods = counter(&source, "sun.ci.totalCompiles");
	event.compiled.ns = counter(&source, "java.ci.totalTime");
	if (!source.failed)
		emit_finding_event(probed, &event);
}

void finding_counters_read(struct finding_jvm *probed, const struct record_counters *copy)
{
	struct counter_source source = {.jvm = probed->jvm, .copy = copy};

	if (probed->has_final_counters)
		return;
	probed->has_final_counters = copy && copy->size;
	send_loading(probed);
	read_loading(probed, source);
	send_loading(probed);
	/* They only matter after an invalidation. */
	if (probed->invalidation.head.time)
		read_compiled(probed, source);
}
