#include "analysis/summarize.h"

#include <inttypes.h>

#include "analysis/kept.h"

/* Far above what a JVM has, so that only churn or a damaged file meets them. */
#define MAX_OPERATIONS 1024
#define MAX_THREADS 16384
#define MAX_REPEATS 1024
#define MAX_FINDINGS 1024
#define MAX_NOTES 256

#define PHASE_PRECISION 6
#define THREAD_PRECISION 3

void summarizer_init(struct summarizer *summarizer, const struct wishes *wishes)
{
	struct summary *summary = &summarizer->summary;

	summarizer->wishes = *wishes;
	summary->duration_ns = NS_UNKNOWN;
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++) {
		struct kind_summary *sum = &summary->kinds[kind];

		summarizer->slowest_floor_ns[kind] = NS_UNKNOWN;
		sum->total.precision = sum->delay.precision = PHASE_PRECISION;
		for (int phase = 0; phase < PHASE_COUNT; phase++)
			sum->phases[phase].precision = PHASE_PRECISION;
	}
}

void summarizer_jvm(struct summarizer *summarizer, struct jvm_summary *jvm)
{
	jvm->pauses.precision = PHASE_PRECISION;
	if (!summarizer->wishes.endless)
		*vec_push(&summarizer->summary.jvms) = jvm;
}

static inline void add_known(struct histogram *histogram, int64_t ns)
{
	if (ns >= 0)
		histogram_add(histogram, ns);
}

static void add_operation(struct summarizer *summarizer, const struct episode *episode)
{
	const char *name = episode->operation;
	uint64_t key = table_key(name, episode->kind);
	struct operation_summary *operation = table_get(&summarizer->operations, key);

	if (!operation && summarizer->operations.count >= MAX_OPERATIONS) {
		name = "(others)";
		key = table_key(name, episode->kind);
		operation = table_get(&summarizer->operations, key);
	}
	if (!operation) {
		operation = arena_alloc(&summarizer->arena, sizeof(*operation));
		operation->name = arena_strdup(&summarizer->arena, name);
		table_put(&summarizer->operations, key, operation);
		*vec_push(&summarizer->summary.kinds[episode->kind].operations) = operation;
	}
	operation->count++;
	operation->total_ns = add_saturating(operation->total_ns, MAX(episode->total_ns, 0));
	operation->delay_ns = add_saturating(operation->delay_ns, MAX(episode->delay_ns, 0));
	operation->max_ns = MAX(operation->max_ns, episode->total_ns);
}

static uint64_t thread_key(const struct jvm_info *jvm, int32_t tid)
{
	return (uint64_t)jvm->id << 32 | (uint32_t)tid;
}

static struct thread_summary *find_thread(struct summarizer *summarizer, const struct jvm_info *jvm,
					  int32_t tid, const char *name)
{
	uint64_t key = thread_key(jvm, tid);
	struct thread_summary *thread = table_get(&summarizer->threads, key);

	if (!thread && summarizer->threads.count >= MAX_THREADS) {
		summarizer->threads_left_out++;
		return NULL;
	}
	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->pid = jvm->pid;
		thread->tid = tid;
		for (int metric = 0; metric < METRIC_COUNT; metric++)
			thread->metrics[metric].precision = THREAD_PRECISION;
		table_put(&summarizer->threads, key, thread);
		*vec_push(&summarizer->summary.threads) = thread;
	}
	if (name && !same_text(thread->name, name)) {
		free((char *)thread->name);
		thread->name = xstrdup(name);
	}
	return thread;
}

static void add_threads(struct summarizer *summarizer, const struct episode *episode)
{
	for (size_t i = 0; i < episode->thread_count; i++) {
		const struct episode_thread *party = &episode->threads[i];
		struct thread_summary *thread =
			party->tid ? find_thread(summarizer, episode->jvm, party->tid, party->name)
				   : NULL;

		for (int metric = 0; thread && metric < METRIC_COUNT; metric++)
			add_known(&thread->metrics[metric], party->ns[metric]);
		if (thread && party->waited_for && party->ns[METRIC_ARRIVE] != NS_UNKNOWN) {
			thread->awaited++;
			thread->longest_awaited_ns =
				MAX(thread->longest_awaited_ns, party->ns[METRIC_ARRIVE]);
		}
	}
	for (size_t i = 0; i < episode->path.count; i++) {
		const struct step *step = &episode->path.steps[i];
		struct thread_summary *thread =
			step->tid && step->phase == PHASE_REACH
				? table_get(&summarizer->threads,
					    thread_key(episode->jvm, step->tid))
				: NULL;

		if (thread)
			thread->delay_ns = add_saturating(thread->delay_ns, step->ns);
	}
}

static void add_waits(struct summarizer *summarizer, const struct episode *episode)
{
	for (size_t i = 0; i < episode->holdup->wait_count; i++) {
		const struct victim *wait = &episode->holdup->waits[i];
		struct thread_summary *thread =
			wait->tid ? find_thread(summarizer, episode->jvm, wait->tid, wait->name)
				  : NULL;

		if (thread)
			add_known(&thread->metrics[METRIC_STALL], wait->ns);
	}
}

static void add_repeat(struct summarizer *summarizer, const struct episode *episode)
{
	const struct verdict *verdict = &episode->verdicts[0];
	uint64_t key = verdict_key(verdict) ^ ((uint64_t)episode->jvm->id << 8 | episode->kind);
	struct repeat *repeat = table_get(&summarizer->repeats, key);

	if (!repeat && summarizer->repeats.count >= MAX_REPEATS)
		return;
	if (!repeat) {
		repeat = arena_alloc(&summarizer->arena, sizeof(*repeat));
		table_put(&summarizer->repeats, key, repeat);
		*vec_push(&summarizer->summary.repeats) = repeat;
	}
	repeat->count++;
	repeat->ns = add_saturating(repeat->ns, verdict->step.ns);
	if (!repeat->worst || verdict->step.ns > kept_rank(repeat->worst)) {
		kept_free(repeat->worst);
		repeat->worst = kept_new(episode, verdict->step.ns);
	}
}

static int by_rank(const void *left, const void *right)
{
	const struct episode *a = *(const struct episode *const *)left;
	const struct episode *b = *(const struct episode *const *)right;

	return COMPARE(kept_rank(b), kept_rank(a)) ?: COMPARE(a->begin_ns, b->begin_ns);
}

NOINLINE static void cut_list(episode_list *list, size_t length)
{
	vec_sort(list, by_rank);
	while (list->count > length)
		kept_free(list->items[--list->count]);
}

static void rank(struct summarizer *summarizer, const struct episode *episode)
{
	episode_list *list = &summarizer->summary.kinds[episode->kind].slowest;
	int64_t *floor_ns = &summarizer->slowest_floor_ns[episode->kind];
	int64_t rank_ns = episode->total_ns;

	/* Of a log's pause, any part may have been delay. */
	if (summarizer->wishes.ranking == RANK_BY_DELAY && !episode->jvm->from_log)
		rank_ns = episode->delay_ns;
	else if (summarizer->wishes.ranking == RANK_BY_REACH && episode->kind == KIND_OF_PAUSES)
		rank_ns = episode->reach_ns;
	if (rank_ns <= *floor_ns || !summarizer->wishes.slowest)
		return;
	*vec_push(list) = kept_new(episode, rank_ns);
	if (list->count / 2 >= summarizer->wishes.slowest) {
		cut_list(list, summarizer->wishes.slowest);
		*floor_ns = kept_rank(*vec_last(list));
	}
}

/*
 * Each report of an episode replaces the one before. A pause's begin may move as its stamp is read.
 */
static bool is_later_report(const struct episode *later, const struct episode *earlier)
{
	if (later->jvm != earlier->jvm || later->kind != earlier->kind)
		return false;
	/* A stall that ends can turn out to have begun with an earlier wait. */
	if (later->holdup)
		return later->holdup->key == earlier->holdup->key &&
		       later->begin_ns <= earlier->begin_ns;
	return kinds[later->kind].stops_the_world ? later->begin_ns >= earlier->begin_ns
						  : later->begin_ns == earlier->begin_ns;
}

void summarizer_track_open(struct summarizer *summarizer, const struct episode *episode)
{
	episode_list *open = &summarizer->summary.open;

	vec_each(earlier, open) {
		if (is_later_report(episode, *earlier)) {
			kept_free(*earlier);
			*earlier = open->items[--open->count];
			break;
		}
	}
	if (episode_is_open(episode))
		*vec_push(open) = kept_new(episode, episode->open_ns);
}

static void add_counts(struct kind_summary *sum, const struct episode *episode)
{
	int64_t resume_ns = NS_UNKNOWN;

	sum->count++;
	sum->abnormal += episode->abnormal;
	sum->work_ns = add_saturating(sum->work_ns, MAX(episode->work_ns, 0));
	for (int cause = 0; episode->delay_ns > 0 && cause < CAUSE_COUNT; cause++)
		sum->cause_ns[cause] =
			add_saturating(sum->cause_ns[cause], episode->cause_ns[cause]);
	for (size_t i = 0; i < episode->thread_count; i++)
		resume_ns = MAX(resume_ns, episode->threads[i].ns[METRIC_RESUME]);
	add_known(&sum->phases[PHASE_REQUEST], episode->request_ns);
	add_known(&sum->phases[PHASE_REACH], episode->reach_ns);
	add_known(&sum->phases[PHASE_CLEANUP], episode->cleanup_ns);
	add_known(&sum->phases[PHASE_AT], episode->at_ns);
	add_known(&sum->phases[PHASE_LEAVE], episode->leave_ns);
	add_known(&sum->phases[PHASE_RESUME], resume_ns);
	add_known(&sum->total, episode->total_ns);
	add_known(&sum->delay, episode->delay_ns);
}

static void add_collection(struct summary *summary, const struct episode *episode)
{
	summary->collections++;
	summary->full_collections += episode->gc->kind == COLLECTION_FULL;
	if (!episode->gc_only)
		return;
	summary->gc_only++;
	summary->gc_only_ns = add_saturating(summary->gc_only_ns, episode->total_ns);
}

void summarizer_episode(struct summarizer *summarizer, struct jvm_summary *jvm,
			const struct episode *episode)
{
	struct kind_summary *sum = &summarizer->summary.kinds[episode->kind];
	bool is_pause = kinds[episode->kind].stops_the_world;

	summarizer_track_open(summarizer, episode);
	if (episode_is_open(episode))
		return;
	if (episode->complete)
		add_counts(sum, episode);
	else
		sum->incomplete++;
	if (episode->complete && episode->gc)
		add_collection(&summarizer->summary, episode);
	if (episode->complete && is_pause)
		add_known(&jvm->pauses, episode->total_ns);
	if (summarizer->wishes.endless)
		return;
	/* One that the trace caught only in part may be just what it was started for. */
	if (episode->abnormal || (episode->complete && is_pause))
		rank(summarizer, episode);
	if (!episode->complete)
		return;
	add_operation(summarizer, episode);
	if (is_pause && summarizer->wishes.threads)
		add_threads(summarizer, episode);
	if (episode->holdup && summarizer->wishes.threads)
		add_waits(summarizer, episode);
	if (episode->abnormal && episode->verdict_count)
		add_repeat(summarizer, episode);
}

void summarizer_finding(struct summarizer *summarizer, const struct finding *finding)
{
	if (summarizer->wishes.endless)
		return;
	if (summarizer->summary.findings.count >= MAX_FINDINGS)
		summarizer->findings_left_out++;
	else
		*vec_push(&summarizer->summary.findings) =
			finding_copy(&summarizer->arena, finding);
}

void summarizer_note(struct summarizer *summarizer, const char *text)
{
	vec_each(note, &summarizer->summary.notes)
		if (same_text(*note, text))
			return;
	if (text && summarizer->summary.notes.count < MAX_NOTES)
		*vec_push(&summarizer->summary.notes) = arena_strdup(&summarizer->arena, text);
}

void summarizer_forget(struct summarizer *summarizer, const struct jvm_info *jvm)
{
	episode_list *open = &summarizer->summary.open;

	for (size_t i = open->count; i-- > 0;) {
		if (open->items[i]->jvm == jvm) {
			summarizer->summary.kinds[open->items[i]->kind].incomplete++;
			kept_free(open->items[i]);
			open->items[i] = open->items[--open->count];
		}
	}
}

static int by_thread_delay(const void *left, const void *right)
{
	const struct thread_summary *a = *(struct thread_summary *const *)left;
	const struct thread_summary *b = *(struct thread_summary *const *)right;

	int order = COMPARE(b->delay_ns, a->delay_ns)
			    ?: COMPARE(b->longest_awaited_ns, a->longest_awaited_ns);

	return order ?: COMPARE(a->tid, b->tid);
}

static int by_operation_total(const void *left, const void *right)
{
	const struct operation_summary *a = *(struct operation_summary *const *)left;
	const struct operation_summary *b = *(struct operation_summary *const *)right;

	return COMPARE(b->total_ns, a->total_ns) ?: strcmp(a->name ?: "", b->name ?: "");
}

static int by_repeat_time(const void *left, const void *right)
{
	const struct repeat *a = *(struct repeat *const *)left, *b = *(struct repeat *const *)right;

	return COMPARE(b->ns, a->ns) ?: COMPARE(a->worst->begin_ns, b->worst->begin_ns);
}

void summarizer_sort_threads(struct summarizer *summarizer)
{
	vec_sort(&summarizer->summary.threads, by_thread_delay);
}

static void free_thread(void *pointer)
{
	struct thread_summary *thread = pointer;

	for (int metric = 0; metric < METRIC_COUNT; metric++)
		histogram_free(&thread->metrics[metric]);
	free((char *)thread->name);
	free(thread);
}

void summarizer_reset_threads(struct summarizer *summarizer)
{
	table_free(&summarizer->threads, free_thread);
	summarizer->summary.threads.count = 0;
}

static int by_diagnosis(const void *left, const void *right)
{
	const struct jvm_summary *a = *(struct jvm_summary *const *)left;
	const struct jvm_summary *b = *(struct jvm_summary *const *)right;

	return diagnosis_compare(&a->diagnosis, &b->diagnosis);
}

void summarizer_finish(struct summarizer *summarizer)
{
	struct summary *summary = &summarizer->summary;
	struct arena *arena = &summarizer->arena;

	vec_each(open, &summary->open)
		summary->kinds[(*open)->kind].incomplete++;
	vec_sort(&summary->open, by_rank);
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++) {
		cut_list(&summary->kinds[kind].slowest, summarizer->wishes.slowest);
		vec_sort(&summary->kinds[kind].operations, by_operation_total);
	}
	vec_sort(&summary->jvms, by_diagnosis);
	vec_sort(&summary->repeats, by_repeat_time);
	summarizer_sort_threads(summarizer);
	if (summarizer->threads_left_out)
		*vec_push(&summary->notes) =
			arena_printf(arena,
				     "Only the first %d threads have histograms; %" PRId64
				     " stops of later ones are left out.",
				     MAX_THREADS, summarizer->threads_left_out);
	if (summarizer->findings_left_out)
		*vec_push(&summary->notes) =
			arena_printf(arena, "%" PRId64 " findings after the first %d are left out.",
				     summarizer->findings_left_out, MAX_FINDINGS);
}

static void free_kind(struct kind_summary *sum)
{
	cut_list(&sum->slowest, 0);
	vec_free(&sum->slowest);
	vec_free(&sum->operations);
	for (int phase = 0; phase < PHASE_COUNT; phase++)
		histogram_free(&sum->phases[phase]);
	histogram_free(&sum->total);
	histogram_free(&sum->delay);
}

void summarizer_free(struct summarizer *summarizer)
{
	struct summary *summary = &summarizer->summary;

	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++)
		free_kind(&summary->kinds[kind]);
	cut_list(&summary->open, 0);
	vec_free(&summary->open);
	vec_each(repeat, &summary->repeats)
		kept_free((*repeat)->worst);
	summarizer_reset_threads(summarizer);
	table_free(&summarizer->operations, NULL);
	table_free(&summarizer->repeats, NULL);
	vec_free(&summary->jvms);
	vec_free(&summary->threads);
	vec_free(&summary->repeats);
	vec_free(&summary->findings);
	vec_free(&summary->notes);
	arena_free(&summarizer->arena);
}
