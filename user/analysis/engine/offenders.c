#include "analysis/engine/offenders.h"

#define NAMED_OFFENDERS 3
/* Less than a tenth of the wait makes nobody an offender. */
#define SMALLEST_SHARE 10
#define MAX_TALLIED 64

/* All processes of one name, so that a build's hundreds of compilers count as one. */
struct offender {
	const char *name;
	int32_t pid; /* the one with most of the time, if any has more than half */
	int64_t lead_ns;
	bool is_several, is_own_jvm;
	int64_t ns;
};

struct tally {
	struct offender offenders[MAX_TALLIED];
	size_t count;
	int64_t idle_ns;
	struct table own_threads; /* TID to ns */
};

static void add_use(struct tally *tally, const struct cpu_use *use, int64_t ns, int32_t jvm_pid)
{
	bool is_own_jvm = use->pid == jvm_pid;
	struct offender *offender = tally->offenders;

	if (is_own_jvm)
		table_put(&tally->own_threads, use->tid,
			  (void *)((intptr_t)table_get(&tally->own_threads, use->tid) + ns));
	while (offender < tally->offenders + tally->count &&
	       (offender->is_own_jvm != is_own_jvm || strcmp(offender->name, use->name)))
		offender++;
	if (offender == tally->offenders + MAX_TALLIED)
		return;
	if (offender == tally->offenders + tally->count) {
		*offender = (struct offender){
			.name = use->name, .pid = use->pid, .is_own_jvm = is_own_jvm};
		tally->count++;
	}
	offender->is_several |= offender->pid != use->pid;
	offender->lead_ns += offender->pid == use->pid ? ns : -ns;
	if (offender->lead_ns < 0) {
		offender->pid = use->pid;
		offender->lead_ns = -offender->lead_ns;
	}
	offender->ns += ns;
}

static void add_wait(struct tally *tally, const struct evidence *evidence, const struct piece *wait)
{
	const struct cpu_use *uses;
	size_t count = host_uses(evidence->host, wait->span->wait.queued_on, wait->begin, wait->end,
				 &uses);

	for (size_t i = 0; i < count; i++) {
		int64_t ns = overlap(uses[i].begin, uses[i].end, wait->begin, wait->end);

		if (!uses[i].tid)
			tally->idle_ns += ns;
		else if (uses[i].tid != wait->tid && ns)
			add_use(tally, &uses[i], ns, evidence->jvm->pid);
	}
}

static int by_time(const void *left, const void *right)
{
	const struct offender *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: strcmp(a->name, b->name) ?: COMPARE(a->pid, b->pid);
}

/* NULL for a thread that has had no event of its own. */
static const char *busiest_own_thread(const struct tally *tally, const struct evidence *evidence)
{
	const struct table_slot *busiest = NULL;

	table_each(slot, &tally->own_threads)
		if (!busiest || (intptr_t)slot->value > (intptr_t)busiest->value)
			busiest = slot;
	return busiest ? tracks_name(evidence->tracks, (int32_t)busiest->key) : NULL;
}

const char *offender_of(const struct evidence *evidence, const struct piece *wait)
{
	struct tally tally;
	const char *name = NULL;

	tally.count = 0;
	tally.idle_ns = 0;
	tally.own_threads = (struct table){0};
	add_wait(&tally, evidence, wait);
	qsort(tally.offenders, tally.count, sizeof(tally.offenders[0]), by_time);
	if (tally.count && tally.offenders[0].ns > tally.idle_ns)
		name = tally.offenders[0].is_own_jvm ? busiest_own_thread(&tally, evidence)
						     : tally.offenders[0].name;
	table_free(&tally.own_threads, NULL);
	return name;
}

static void describe_own_threads(const struct inquiry *inquiry, const struct tally *tally,
				 int64_t ns, struct text *detail)
{
	const char *busiest = busiest_own_thread(tally, inquiry->evidence);
	size_t count = tally->own_threads.count;

	if (count == 1 && busiest) {
		text_addf(detail, "this JVM's \"%s\" (%s)", busiest, DURATION(ns));
		return;
	}
	text_addf(detail, "%zu thread%s of this JVM (%s", count, PLURAL(count), DURATION(ns));
	if (busiest)
		text_addf(detail, ", most of all \"%s\"", busiest);
	text_add(detail, ")");
}

static void describe_offender(const struct inquiry *inquiry, const struct tally *tally,
			      const struct offender *offender, struct text *detail)
{
	if (offender->is_own_jvm)
		describe_own_threads(inquiry, tally, offender->ns, detail);
	else if (offender->pid > 0)
		text_addf(detail, "%s (pid %d%s, %s)", offender->name, offender->pid,
			  offender->is_several ? " and others" : "", DURATION(offender->ns));
	else
		text_addf(detail, "%s (in another PID namespace, %s)", offender->name,
			  DURATION(offender->ns));
}

static void describe_allowed(const struct event_switch_in *place, struct text *detail)
{
	int base = place->cpu / 64 * 64;
	const char *comma = "";

	if (__builtin_popcountll(place->allowed) != place->allowed_count) {
		text_addf(detail, "%d allowed CPUs", place->allowed_count);
		return;
	}
	text_add(detail, "allowed CPUs {");
	for (int first = 0; first < 64; first++) {
		int last = first;

		if (!(place->allowed >> first & 1))
			continue;
		while (last < 63 && place->allowed >> (last + 1) & 1)
			last++;
		text_addf(detail, last > first ? "%s%d-%d" : "%s%d", comma, base + first,
			  base + last);
		comma = ",";
		first = last;
	}
	text_add(detail, "}");
}

/* The lowest other CPU that was seen idle for most of the wait, or -1. */
static int32_t idle_cpu(const struct host *host, const struct piece *wait)
{
	int32_t found = -1;

	table_each(slot, &host->cpus) {
		int32_t cpu = (int32_t)slot->key;
		const struct cpu_use *uses;
		size_t count = host_uses(host, cpu, wait->begin, wait->end, &uses);
		int64_t idle = 0;

		for (size_t i = 0; i < count; i++)
			if (!uses[i].tid)
				idle += overlap(uses[i].begin, uses[i].end, wait->begin, wait->end);
		if (idle > piece_ns(wait) / 2 && cpu != wait->span->wait.queued_on &&
		    (found < 0 || cpu < found))
			found = cpu;
	}
	return found;
}

static void describe_place(struct inquiry *inquiry, struct text *detail)
{
	const struct event_switch_in *place = &inquiry->longest->span->wait.place;
	int32_t idle = idle_cpu(inquiry->evidence->host, inquiry->longest);

	if (place->cpu < 0)
		return;
	inquiry->nice = (int)place->nice;
	text_addf(detail, "; nice %d, ", place->nice);
	describe_allowed(place, detail);
	if (idle < 0)
		return;
	text_addf(detail, "; CPU %d was idle", idle);
	inquiry->is_pinned = idle / 64 == place->cpu / 64 && !(place->allowed >> (idle & 63) & 1);
}

/* The JVM's own threads count as one, so they can lead and yet be the smaller part. */
static const struct offender *chief_offender(const struct tally *tally)
{
	const struct offender *first = tally->offenders;
	int64_t others_ns = 0;

	for (size_t i = 1; i < tally->count; i++)
		others_ns += tally->offenders[i].ns;
	return first->is_own_jvm && first->ns < others_ns ? first + 1 : first;
}

static const char *as_subject(const struct offender *offender, struct arena *arena)
{
	if (offender->is_own_jvm)
		return "this JVM's own threads";
	/* "java" would read as the JVM that is being traced. */
	return strcmp(offender->name, "java") ? arena_strdup(arena, offender->name)
					      : "the neighbouring JVM";
}

void offenders_describe(struct inquiry *inquiry, struct text *detail)
{
	struct verdict *verdict = inquiry->verdict;
	int32_t cpu = inquiry->longest->span->wait.queued_on;
	struct tally tally = {0};
	int64_t waited = 0;
	size_t named = 0;

	if (cpu < 0)
		return;
	vec_each(piece, &inquiry->path->pieces) {
		if (piece->tid == verdict->step.tid && inquiry_share(inquiry, piece)) {
			struct piece counted = *piece;

			counted.end = piece->begin + inquiry_share(inquiry, piece);
			waited += piece_ns(&counted);
			add_wait(&tally, inquiry->evidence, &counted);
		}
	}
	qsort(tally.offenders, tally.count, sizeof(tally.offenders[0]), by_time);
	text_addf(detail, "CPU %d", cpu);
	inquiry->behind_nobody = tally.idle_ns > waited / 2;
	if (inquiry->behind_nobody)
		text_addf(detail, " was idle for %s, and slow to wake", DURATION(tally.idle_ns));
	for (; named < MIN(tally.count, NAMED_OFFENDERS) &&
	       tally.offenders[named].ns >= waited / SMALLEST_SHARE;
	     named++) {
		text_add(detail, named ? " and " : ", behind ");
		describe_offender(inquiry, &tally, &tally.offenders[named], detail);
	}
	if (named && !inquiry->behind_nobody) {
		const struct offender *chief = chief_offender(&tally);

		inquiry->behind_own_threads = chief->is_own_jvm;
		if (chief < tally.offenders + named)
			verdict->subject = as_subject(chief, inquiry->arena);
	}
	describe_place(inquiry, detail);
	table_free(&tally.own_threads, NULL);
}
