/* What loading, linking, verifying and initialising classes costs, by the JVM's own counters. */
#include <inttypes.h>

#include "analysis/findings/finder.h"

/* For a JVM that was already running, all three. */
#define MIN_CLASSES 200
#define MIN_NS (50 * NS_PER_MS)
#define MIN_PERCENT 1

#define START_UP_NS (60 * NS_PER_S)
/* Below this, an archive would save less than it takes to make. */
#define MIN_UNSHARED_CLASSES 100

struct loading {
	bool has_reading, starting;
	struct event_loading before, latest;
	int64_t since_ns;
};

static void note_reading(void *state, const struct subject *subject, const struct event *event)
{
	struct loading *seen = state;

	if (event->type != EVENT_LOADING)
		return;
	seen->latest = event->loading;
	if (seen->has_reading)
		return;
	seen->has_reading = true;
	seen->starting = event->loading.launched;
	seen->since_ns = subject->now_ns;
	if (!seen->starting)
		seen->before = event->loading;
}

static struct event_loading difference(const struct event_loading *after,
				       const struct event_loading *before)
{
#define GROWTH(counter) .counter = MAX(after->counter - before->counter, 0)
	return (struct event_loading){
		GROWTH(loaded),	       GROWTH(shared),	 GROWTH(linked),     GROWTH(verified),
		GROWTH(initialized),   GROWTH(total_ns), GROWTH(link_ns),    GROWTH(verify_ns),
		GROWTH(initialize_ns), GROWTH(boot_ns),	 GROWTH(archive_ns),
	};
#undef GROWTH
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

/* An application's archive builds on the JDK's, and JDK 17 refuses to start a dump without it. */
static const char *archive_advice(const struct event_loading *cost, const struct loading *seen,
				  const struct jvm_info *jvm)
{
	if (!seen->latest.shared)
		return jvm->feature == 8
			       ? "CDS is not in use: create the archive with java -Xshare:dump, and run with -Xshare:auto, which is not JDK 8's default."
			       : "CDS is not in use: drop any -Xshare:off, or create the archive with java -Xshare:dump.";
	if (!seen->starting || cost->loaded - cost->shared < MIN_UNSHARED_CLASSES ||
	    percent(cost->shared, cost->loaded) >= 90)
		return NULL;
	return seen->latest.has_own_archive
		       ? "Too few came from an archive of its own: use one made by a run like this one."
		       : how_to_archive(jvm);
}

static void advise(struct draft *draft, const struct event_loading *cost,
		   const struct loading *seen, const struct jvm_info *jvm)
{
	if (!seen->starting)
		draft_advise(
			draft,
			"If it is past its start-up, see what it keeps generating: jcmd PID VM.classloader_stats, which takes a safepoint.");
	else if (percent(cost->initialize_ns, cost->total_ns) > 50)
		draft_advise(
			draft,
			"Most of it is static initialisers, which no archive skips: make the slow ones lazy.");
	draft_advise(draft, archive_advice(cost, seen, jvm));
}

static void write_finding(const struct loading *seen, const struct event_loading *cost,
			  const struct subject *subject)
{
	int64_t load_ns =
		MAX(cost->total_ns - cost->link_ns - cost->verify_ns - cost->initialize_ns, 0);
	int shared_percent = percent(cost->shared, cost->loaded);
	struct draft draft = {0};

	if (seen->starting)
		text_add(&draft.text, "Since its start");
	else
		text_addf(&draft.text, "In %s", DURATION(subject->now_ns - seen->since_ns));
	text_addf(&draft.text,
		  " the JVM loaded %" PRId64
		  " classes, %d%% of them from the CDS archive, in %s of its threads' time: ",
		  cost->loaded, shared_percent, DURATION(cost->total_ns));
	text_addf(&draft.text,
		  "%s loading, %s linking %" PRId64 ", %s verifying %" PRId64
		  ", %s initialising %" PRId64 ".",
		  DURATION(load_ns), DURATION(cost->link_ns), cost->linked,
		  DURATION(cost->verify_ns), cost->verified, DURATION(cost->initialize_ns),
		  cost->initialized);
	text_addf(&draft.text, " Partly within that, the boot loader took %s and the archive %s.",
		  DURATION(cost->boot_ns), DURATION(cost->archive_ns));
	draft_number(&draft, "classes", cost->loaded);
	draft_number(&draft, "shared_classes", cost->shared);
	draft_number(&draft, "shared_percent", shared_percent);
	draft_number(&draft, "linked", cost->linked);
	draft_number(&draft, "verified", cost->verified);
	draft_number(&draft, "initialized", cost->initialized);
	draft_number(&draft, "total_ns", cost->total_ns);
	draft_number(&draft, "load_ns", load_ns);
	draft_number(&draft, "link_ns", cost->link_ns);
	draft_number(&draft, "verify_ns", cost->verify_ns);
	draft_number(&draft, "initialize_ns", cost->initialize_ns);
	draft_number(&draft, "boot_ns", cost->boot_ns);
	draft_number(&draft, "archive_ns", cost->archive_ns);
	advise(&draft, cost, seen, subject->jvm);
	draft_report(&draft, subject, "class-loading", NS_UNKNOWN);
}

static void report(void *state, const struct subject *subject, bool last)
{
	struct loading *seen = state;
	struct event_loading cost = difference(&seen->latest, &seen->before);
	int64_t window_ns = subject->now_ns - seen->since_ns;

	if (!seen->has_reading || (seen->starting && !last && window_ns < START_UP_NS))
		return;
	if (seen->starting || (cost.loaded >= MIN_CLASSES && cost.total_ns >= MIN_NS &&
			       cost.total_ns >= window_ns / 100 * MIN_PERCENT))
		write_finding(seen, &cost, subject);
	seen->starting = false;
	seen->before = seen->latest;
	seen->since_ns = subject->now_ns;
}

const struct finder class_loading = {
	.state_size = sizeof(struct loading),
	.event = note_reading,
	.report = report,
};
