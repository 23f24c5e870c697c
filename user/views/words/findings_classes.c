#include "views/words/findings_classes.h"

#include <inttypes.h>

#include "model/episode.h"

/* Below these, an archive would save less than it takes to make. */
#define MIN_UNSHARED_CLASSES 100
#define ENOUGH_SHARED_PERCENT 90
#define NOTABLE_INITIALISERS_NS (50 * NS_PER_MS)

#define FIRST_JDK_WITH_PRODUCT_ZGC 15
#define FIRST_JDK_WITH_CDS_FOR_ANY_HEAP 15

static void describe_unloading_phases(struct text *out, const struct unloading *found)
{
	const struct {
		const char *name;
		int64_t ns;
	} phases[] = {
		{"waiting for the JIT", found->quiesce_ns},
		{"setup", found->setup_ns},
		{"scan", found->scan_ns},
		{"post", found->post_ns},
	};
	size_t listed = 0;

	for (size_t i = 0; i < ARRAY_SIZE(phases); i++)
		if (phases[i].ns >= 0)
			text_addf(out, "%s%s %s", listed++ ? ", " : " (", DURATION(phases[i].ns),
				  phases[i].name);
	text_add(out, listed ? ")" : "");
}

static void describe_loaders(struct text *out, const struct unloading *found)
{
	if (found->loaders > 0)
		text_addf(out, " %" PRId64 " class loader%s died, at %s each.", found->loaders,
			  PLURAL(found->loaders), DURATION(found->per_loader_ns));
	if (found->cost_grows)
		text_addf(out,
			  " That cost grows with their number: %s each for %" PRId64
			  ", %s each for %" PRId64 ".",
			  DURATION(found->few.per_loader_ns), found->few.loaders,
			  DURATION(found->many.per_loader_ns), found->many.loaders);
}

void describe_unloading(struct text *out, const struct finding *finding)
{
	const struct unloading *found = &finding->unloading;

	text_add(out, "Unloading ");
	if (found->classes >= 0)
		text_addf(out, "%" PRId64 " ", found->classes);
	text_addf(out, "class%s took %s", found->classes == 1 ? "" : "es",
		  DURATION(found->class_ns));
	describe_unloading_phases(out, found);
	if (found->code_ns >= 0)
		text_addf(out, ", and their compiled code %s", DURATION(found->code_ns));
	if (found->pauses > 0)
		text_addf(out, ", in %" PRId64 " GC pause%s of %s%s.", found->pauses,
			  PLURAL(found->pauses), DURATION(found->pause_ns),
			  found->pauses > 1 ? " in all" : "");
	else
		text_addf(out, ", in %" PRId64 " round%s.", found->rounds, PLURAL(found->rounds));
	describe_loaders(out, found);
}

static bool is_off(const struct jvm_info *jvm, const char *flag)
{
	int64_t value;

	return jvm_info_flag(jvm, flag, &value) && !value;
}

void advise_on_unloading(struct text *out, const struct finding *finding)
{
	const struct unloading *found = &finding->unloading;
	const struct jvm_info *jvm = finding->jvm;

	if (jvm->from_log && (found->loaders <= 0 || found->max_class_ns < ABNORMAL_DELAY_NS))
		return;
	text_add(
		out,
		"Reuse class loaders and generated classes (scripts, templates, proxies, hidden classes) instead of defining new ones.");
	if (jvm->from_log && found->cost_grows)
		text_add(out, " A newer OpenJ9 may have a steady cost for each.");
	if (jvm_info_flag_is_set(jvm, "UseG1GC") && is_off(jvm, "ClassUnloadingWithConcurrentMark"))
		text_add(
			out,
			" Drop -XX:-ClassUnloadingWithConcurrentMark, which leaves them all to a full GC.");
	/* In a full heap ZGC would stall every thread that allocates. */
	if (jvm->feature >= FIRST_JDK_WITH_PRODUCT_ZGC && is_off(jvm, "UseZGC") &&
	    !found->heap_is_full)
		text_add(
			out,
			" ZGC unloads classes outside its pauses, if the heap has room to spare: -XX:+UseZGC, in place of any other collector's flag.");
}

static void describe_counters(struct text *out, const struct loading *found)
{
	const struct event_loading *cost = &found->cost;

	if (cost->launched)
		text_add(out, "Since its start");
	else
		text_addf(out, "In %s", DURATION(found->window_ns));
	text_addf(out,
		  " the JVM loaded %" PRId64 " classes, %" PRId64
		  "%% of them from the CDS archive, in %s of its threads' time: ",
		  cost->loaded, found->shared_percent, DURATION(cost->total_ns));
	text_addf(out,
		  "%s loading, %s linking %" PRId64 ", %s verifying %" PRId64
		  ", %s initialising %" PRId64 ".",
		  DURATION(found->load_ns), DURATION(cost->link_ns), cost->linked,
		  DURATION(cost->verify_ns), cost->verified, DURATION(cost->initialize_ns),
		  cost->initialized);
	text_addf(out, " Across those, the boot loader took %s and the archive %s.",
		  DURATION(cost->boot_ns), DURATION(cost->archive_ns));
}

static void describe_logged_linking(struct text *out, const struct loading *found)
{
	static const char *const activities[LINKING_ACTIVITIES] = {
		[LINKING_CLINIT] = "running static initialisers",
		[LINKING_METHODS] = "linking methods",
		[LINKING_ADAPTERS] = "making adapters",
		[LINKING_INVOKEDYNAMIC] = "resolving invokedynamic",
		[LINKING_INVOKEHANDLE] = "resolving invokehandle",
		[LINKING_METHOD_HANDLE] = "resolving method handles",
		[LINKING_METHOD_TYPE] = "resolving method types",
	};
	const char *opening =
		found->cost.loaded >= 0 ? " By its log, it spent" : "Since its start the JVM spent";
	size_t listed = 0;

	for (size_t i = 0; i < LINKING_ACTIVITIES; i++)
		if (found->logged[i].ns >= 0)
			text_addf(out, "%s %s %s (%" PRId64 ")", listed++ ? "," : opening,
				  DURATION(found->logged[i].ns), activities[i],
				  found->logged[i].count);
	text_add(out, listed ? "." : "");
}

void describe_loading(struct text *out, const struct finding *finding)
{
	if (finding->loading.cost.loaded >= 0)
		describe_counters(out, &finding->loading);
	describe_logged_linking(out, &finding->loading);
}

/* An application's archive builds on the JDK's, and JDK 17 refuses to start a dump without it. */
static const char *how_to_use_cds(const struct loading *found, const struct jvm_info *jvm)
{
	if (found->cost.alters_modules)
		return "CDS cannot work with --patch-module, --upgrade-module-path or --limit-modules: drop that option if you can.";
	if (jvm->feature < FIRST_JDK_WITH_CDS_FOR_ANY_HEAP &&
	    (is_off(jvm, "UseCompressedOops") || is_off(jvm, "UseCompressedClassPointers")))
		return "On this JDK, CDS cannot work without compressed pointers, which a heap of 32 GB and ZGC turn off. From JDK 15 it can.";
	if (jvm->feature == 8)
		return "CDS is not in use: create the archive with java -Xshare:dump, and run with -Xshare:auto, which is not JDK 8's default.";
	return "CDS is not in use: drop any -Xshare:off, or create the archive with java -Xshare:dump and the flags of this JVM.";
}

/* The JVM refuses to start a dump with a folder of classes on its class path. */
static const char *how_to_archive(const struct jvm_info *jvm)
{
	if (jvm->feature >= 25)
		return "Cache the application's classes too, if all are in JARs: one run with -XX:AOTCacheOutput=app.aot, then -XX:AOTCache=app.aot.";
	if (jvm->feature >= 13)
		return "Archive the application's classes too, if all are in JARs: one run with -XX:ArchiveClassesAtExit=app.jsa, then -XX:SharedArchiveFile=app.jsa.";
	if (jvm->feature >= 11)
		return "Archive the application's classes too, if all are in JARs: one run with -XX:DumpLoadedClassList=app.lst, one with -Xshare:dump -XX:SharedClassListFile=app.lst -XX:SharedArchiveFile=app.jsa, then that last flag alone.";
	return NULL;
}

static const char *archive_advice(const struct loading *found, const struct jvm_info *jvm)
{
	const struct event_loading *cost = &found->cost;

	if (!found->uses_cds)
		return how_to_use_cds(found, jvm);
	if (!cost->launched || cost->loaded - cost->shared < MIN_UNSHARED_CLASSES ||
	    found->shared_percent >= ENOUGH_SHARED_PERCENT)
		return NULL;
	return cost->has_own_archive
		       ? "Too few came from an archive of its own: use one made by a run like this one."
		       : how_to_archive(jvm);
}

static const char *code_advice(const struct event_loading *cost)
{
	if (!cost->launched)
		return "If it is past its start-up, see what it keeps generating: jcmd PID VM.classloader_stats, which takes a safepoint.";
	if (cost->initialize_ns >= NOTABLE_INITIALISERS_NS &&
	    cost->initialize_ns > cost->total_ns / 2)
		return "Most of it is static initialisers, which no archive skips: make the slow ones lazy.";
	return NULL;
}

void advise_on_loading(struct text *out, const struct finding *finding)
{
	if (finding->loading.cost.loaded < 0)
		return;

	const char *first = code_advice(&finding->loading.cost);
	const char *second = archive_advice(&finding->loading, finding->jvm);

	text_addf(out, "%s%s%s", first ?: "", first && second ? " " : "", second ?: "");
}
