#include "analysis/engine/offenders.h"

/* Less than a tenth of the wait makes nobody an offender. */
#define SMALLEST_SHARE 10
#define MAX_TALLIED 64

struct tally {
	/* All processes of one name are one, so that a build's hundreds of compilers add up. */
	struct offender offenders[MAX_TALLIED];
	/* By how much the one whose PID is given leads the others of its name. */
	int64_t leads_ns[MAX_TALLIED];
	size_t count;
	int64_t idle_ns, busy_ns;
	struct table own_threads; /* TID to ns */
};

static void add_use(struct tally *tally, const struct cpu_use *use, int64_t ns,
		    const struct evidence *evidence)
{
	bool is_own_jvm = use->pid == evidence->jvm->pid;
	const struct process_names *names = host_names(evidence->host, use->pid, use->name);
	struct offender *offender = tally->offenders;

	if (is_own_jvm)
		table_put(&tally->own_threads, use->tid,
			  (void *)((intptr_t)table_get(&tally->own_threads, use->tid) + ns));
	while (offender < tally->offenders + tally->count &&
	       (offender->is_own_jvm != is_own_jvm || strcmp(offender->name, use->name) ||
		!process_names_equal(&offender->names, names)))
		offender++;
	tally->busy_ns += ns;
	if (offender == tally->offenders + MAX_TALLIED)
		return;

	int64_t *lead_ns = &tally->leads_ns[offender - tally->offenders];

	if (offender == tally->offenders + tally->count) {
		*offender = (struct offender){.name = use->name,
					      .names = *names,
					      .pid = use->pid,
					      .is_own_jvm = is_own_jvm};
		*lead_ns = 0;
		tally->count++;
	}
	offender->is_several |= offender->pid != use->pid;
	*lead_ns += offender->pid == use->pid ? ns : -ns;
	if (*lead_ns < 0) {
		offender->pid = use->pid;
		*lead_ns = -*lead_ns;
	}
	offender->ns += ns;
}

/* Its arrays are large, and need no clearing. */
static void start_tally(struct tally *tally)
{
	tally->count = 0;
	tally->idle_ns = tally->busy_ns = 0;
	tally->own_threads = (struct table){0};
}

static void add_wait(struct tally *tally, const struct evidence *evidence, const struct piece *wait)
{
	const struct cpu_use *uses;
	size_t count = piece_uses(evidence, wait, &uses);

	for (size_t i = 0; i < count; i++) {
		int64_t ns = overlap(uses[i].begin, uses[i].end, wait->begin, wait->end);

		if (!uses[i].tid)
			tally->idle_ns += ns;
		else if (uses[i].tid != wait->tid && ns)
			add_use(tally, &uses[i], ns, evidence);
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

	start_tally(&tally);
	add_wait(&tally, evidence, wait);
	qsort(tally.offenders, tally.count, sizeof(tally.offenders[0]), by_time);
	if (tally.count && tally.offenders[0].ns > tally.idle_ns)
		name = tally.offenders[0].is_own_jvm ? busiest_own_thread(&tally, evidence)
						     : tally.offenders[0].names.main ?: tally.offenders[0].name;
	table_free(&tally.own_threads, NULL);
	return name;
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

static void add_settings(struct run_queue *queue, const struct inquiry *inquiry)
{
	const struct event_switch_in *place = &inquiry->longest->span->wait.place;

	if (place->cpu < 0)
		return;
	queue->nice = (int32_t)place->nice;
	queue->allowed_count = place->allowed_count;
	/* A host that has only one CPU is rarer than a thread that is pinned to one. */
	queue->is_confined = place->allowed_count < (inquiry->cpus ?: 2);
	queue->allowed_from = place->cpu / 64 * 64;
	queue->allowed = place->allowed;
	queue->idle_cpu = idle_cpu(inquiry->evidence->host, inquiry->longest);
	queue->may_not_use_it = queue->idle_cpu >= 0 && queue->idle_cpu / 64 == place->cpu / 64 &&
				!(place->allowed >> (queue->idle_cpu & 63) & 1);
}

static void name_offenders(struct run_queue *queue, const struct tally *tally, int64_t waited,
			   const struct evidence *evidence)
{
	for (size_t i = 0; i < MIN(tally->count, MAX_OFFENDERS) &&
			   tally->offenders[i].ns >= waited / SMALLEST_SHARE;
	     i++) {
		struct offender *offender = &queue->offenders[queue->offender_count++];

		*offender = tally->offenders[i];
		if (!offender->is_own_jvm)
			continue;
		offender->threads = (int32_t)tally->own_threads.count;
		offender->busiest_thread = busiest_own_thread(tally, evidence);
	}
}

/* Tells neighbours apart, such as the JVMs of two pods. Views word it from the offender. */
static const char *subject_of(const struct offender *offender, struct arena *arena)
{
	const struct process_names *names = &offender->names;
	const char *home = names->pod_name ?: names->container_name ?: names->unit;

	if (!home)
		return arena_strdup(arena, names->main ?: offender->name);
	return arena_printf(arena, "%s/%s/%s", names->namespace ?: "", home,
			    names->main ?: offender->name);
}

/* Nobody is the cause of a wait without having had the CPU for most of it. */
static void judge(struct verdict *verdict, struct arena *arena, struct run_queue *queue,
		  const struct tally *tally, int64_t waited)
{
	const struct offender *chief = tally->offenders;

	if (tally->idle_ns > waited / 2) {
		queue->behind = BEHIND_NOBODY;
	} else if (tally->count && chief->ns > waited / 2) {
		queue->behind = chief->is_own_jvm ? BEHIND_OWN_THREADS : BEHIND_NEIGHBOUR;
		verdict->subject = chief->is_own_jvm ? NULL : subject_of(chief, arena);
	} else if (tally->busy_ns > waited / 2 && tally->count > 1) {
		queue->behind = BEHIND_MANY;
	}
}

/* Frees the tally. */
static void sum_up(struct verdict *verdict, struct arena *arena, struct run_queue *queue,
		   struct tally *tally, int64_t waited, const struct evidence *evidence,
		   int32_t cpu)
{
	qsort(tally->offenders, tally->count, sizeof(tally->offenders[0]), by_time);
	*queue = (struct run_queue){.cpu = cpu, .idle_ns = tally->idle_ns, .idle_cpu = -1};
	name_offenders(queue, tally, waited, evidence);
	judge(verdict, arena, queue, tally, waited);
	verdict->queue = queue;
	table_free(&tally->own_threads, NULL);
}

void offenders_find(struct inquiry *inquiry)
{
	int32_t cpu = inquiry->longest->span->wait.queued_on;
	struct tally tally;
	int64_t waited = 0;

	if (cpu < 0)
		return;

	struct run_queue *queue = arena_alloc(inquiry->arena, sizeof(*queue));

	start_tally(&tally);
	vec_each(piece, &inquiry->path->pieces) {
		struct piece counted = *piece;

		counted.end = piece->begin + culprits_share(inquiry, piece);
		waited += piece_ns(&counted);
		if (piece_ns(&counted))
			add_wait(&tally, inquiry->evidence, &counted);
	}
	sum_up(inquiry->verdict, inquiry->arena, queue, &tally, waited, inquiry->evidence, cpu);
	add_settings(queue, inquiry);
}

void offenders_of_wait(const struct evidence *evidence, int32_t cpu, int64_t begin, int64_t end,
		       struct verdict *verdict, struct arena *arena)
{
	const struct span span = {.state = SPAN_RUNNABLE, .wait = {.queued_on = cpu}};
	const struct piece wait = {
		.begin = begin, .end = end, .tid = verdict->step.tid, .span = &span};
	struct run_queue *queue = arena_alloc(arena, sizeof(*queue));
	struct tally tally;

	start_tally(&tally);
	add_wait(&tally, evidence, &wait);
	sum_up(verdict, arena, queue, &tally, end - begin, evidence, cpu);
}
