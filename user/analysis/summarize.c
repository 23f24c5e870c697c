#include "analysis/summarize.h"

#include <inttypes.h>

/* Far above what a JVM has, so that only churn or a damaged file meets them. */
#define MAX_OPERATIONS 1024
#define MAX_THREADS 16384
#define MAX_REPEATS 1024
#define MAX_FINDINGS 1024
#define MAX_NOTES 256

#define PHASE_PRECISION 6
#define THREAD_PRECISION 3

/* A copy of a safepoint that owns its memory. */
struct kept {
	struct episode safepoint;
	struct arena arena;
	int64_t rank_ns;
};

static const struct episode *keep(const struct episode *safepoint, int64_t rank_ns)
{
	struct kept *kept = xcalloc(1, sizeof(*kept));
	struct episode shallow = *safepoint;

	if (safepoint->open_ns == NS_UNKNOWN)
		shallow.timeline = NULL;
	kept->safepoint = *episode_copy(&kept->arena, &shallow);
	kept->rank_ns = rank_ns;
	return &kept->safepoint;
}

static struct kept *kept_of(const struct episode *safepoint)
{
	return container_of(safepoint, struct kept, safepoint);
}

static void release(const struct episode *safepoint)
{
	if (!safepoint)
		return;
	arena_free(&kept_of(safepoint)->arena);
	free(kept_of(safepoint));
}

void summarizer_init(struct summarizer *summarizer, const struct wishes *wishes)
{
	struct summary *summary = &summarizer->summary;

	summarizer->wishes = *wishes;
	summarizer->slowest_floor_ns[0] = summarizer->slowest_floor_ns[1] = NS_UNKNOWN;
	summary->duration_ns = NS_UNKNOWN;
	summary->total.precision = summary->delay.precision = PHASE_PRECISION;
	for (int phase = 0; phase < PHASE_COUNT; phase++)
		summary->phases[phase].precision = PHASE_PRECISION;
}

static inline void add_known(struct histogram *histogram, int64_t ns)
{
	if (ns >= 0)
		histogram_add(histogram, ns);
}

static void add_operation(struct summarizer *summarizer, const struct episode *safepoint)
{
	const char *name = safepoint->operation;
	struct operation_summary *operation = summarizer->last_operation;

	if (!operation || !same_text(operation->name, name)) {
		uint64_t key = table_key(name, 0);

		operation = table_get(&summarizer->operations, key);
		if (!operation && summarizer->operations.count >= MAX_OPERATIONS) {
			name = "(others)";
			key = table_key(name, 0);
			operation = table_get(&summarizer->operations, key);
		}
		if (!operation) {
			operation = arena_alloc(&summarizer->arena, sizeof(*operation));
			operation->name = arena_strdup(&summarizer->arena, name);
			table_put(&summarizer->operations, key, operation);
			*vec_push(&summarizer->summary.operations) = operation;
		}
		summarizer->last_operation = operation;
	}
	operation->count++;
	operation->total_ns = add_saturating(operation->total_ns, MAX(safepoint->total_ns, 0));
	operation->delay_ns = add_saturating(operation->delay_ns, MAX(safepoint->delay_ns, 0));
	operation->max_ns = MAX(operation->max_ns, safepoint->total_ns);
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

static void add_threads(struct summarizer *summarizer, const struct episode *safepoint)
{
	for (size_t i = 0; i < safepoint->thread_count; i++) {
		const struct episode_thread *party = &safepoint->threads[i];
		struct thread_summary *thread = party->tid ? find_thread(summarizer, safepoint->jvm,
									 party->tid, party->name)
							   : NULL;

		for (int metric = 0; thread && metric < METRIC_COUNT; metric++)
			add_known(&thread->metrics[metric], party->ns[metric]);
		if (thread && party->waited_for && party->ns[METRIC_ARRIVE] != NS_UNKNOWN) {
			thread->awaited++;
			thread->longest_awaited_ns =
				MAX(thread->longest_awaited_ns, party->ns[METRIC_ARRIVE]);
		}
	}
	for (size_t i = 0; i < safepoint->path.count; i++) {
		const struct step *step = &safepoint->path.steps[i];
		struct thread_summary *thread =
			step->tid && step->phase == PHASE_REACH
				? table_get(&summarizer->threads,
					    thread_key(safepoint->jvm, step->tid))
				: NULL;

		if (thread)
			thread->delay_ns = add_saturating(thread->delay_ns, step->ns);
	}
}

static void add_repeat(struct summarizer *summarizer, const struct episode *safepoint)
{
	const struct verdict *verdict = &safepoint->verdicts[0];
	/* Whatever kept a lock's holders from releasing it, the lock is the story. */
	enum cause cause = verdict->held_lock ? CAUSE_LOCK : verdict->step.cause;
	uint64_t kind = (uint64_t)safepoint->jvm->id << 16 | cause << 8 | verdict->work;
	/* Without a subject, the thread and the phase tell one story from another. */
	uint64_t key = verdict->subject
			       ? table_key(verdict->subject, kind)
			       : table_key(verdict->step.thread, kind << 3 | verdict->step.phase);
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
	if (!repeat->worst || verdict->step.ns > kept_of(repeat->worst)->rank_ns) {
		release(repeat->worst);
		repeat->worst = keep(safepoint, verdict->step.ns);
	}
}

static int by_rank(const void *left, const void *right)
{
	const struct episode *a = *(const struct episode *const *)left;
	const struct episode *b = *(const struct episode *const *)right;

	return COMPARE(kept_of(b)->rank_ns, kept_of(a)->rank_ns)
		       ?: COMPARE(a->begin_ns, b->begin_ns);
}

static void cut_list(episode_list *list, size_t length)
{
	vec_sort(list, by_rank);
	while (list->count > length)
		release(list->items[--list->count]);
}

static void rank(struct summarizer *summarizer, const struct episode *safepoint)
{
	struct summary *summary = &summarizer->summary;
	episode_list *list =
		safepoint->handshake ? &summary->slowest_handshakes : &summary->slowest;
	int64_t *floor_ns = &summarizer->slowest_floor_ns[safepoint->handshake];
	int64_t rank_ns = safepoint->total_ns;

	if (summarizer->wishes.ranking == RANK_BY_DELAY)
		rank_ns = safepoint->delay_ns;
	else if (summarizer->wishes.ranking == RANK_BY_REACH && !safepoint->handshake)
		rank_ns = safepoint->reach_ns;
	if (rank_ns <= *floor_ns || !summarizer->wishes.slowest)
		return;
	*vec_push(list) = keep(safepoint, rank_ns);
	if (list->count / 2 >= summarizer->wishes.slowest) {
		cut_list(list, summarizer->wishes.slowest);
		*floor_ns = kept_of(*vec_last(list))->rank_ns;
	}
}

/* Each report of a safepoint replaces the one before. */
static void track_open(struct summarizer *summarizer, const struct episode *safepoint)
{
	episode_list *open = &summarizer->summary.open;

	vec_each(earlier, open) {
		if ((*earlier)->jvm == safepoint->jvm &&
		    (*earlier)->handshake == safepoint->handshake &&
		    (!safepoint->handshake || (*earlier)->begin_ns == safepoint->begin_ns) &&
		    safepoint->begin_ns >= (*earlier)->begin_ns) {
			release(*earlier);
			*earlier = open->items[--open->count];
			break;
		}
	}
	if (safepoint->open_ns != NS_UNKNOWN)
		*vec_push(open) = keep(safepoint, safepoint->open_ns);
}

static void add_counts(struct summary *summary, const struct episode *safepoint)
{
	int64_t resume_ns = NS_UNKNOWN;

	summary->safepoints++;
	summary->abnormal += safepoint->abnormal;
	summary->work_ns = add_saturating(summary->work_ns, MAX(safepoint->work_ns, 0));
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		if (safepoint->cause_ns[cause])
			summary->cause_ns[cause] = add_saturating(summary->cause_ns[cause],
								  safepoint->cause_ns[cause]);
	for (size_t i = 0; i < safepoint->thread_count; i++)
		resume_ns = MAX(resume_ns, safepoint->threads[i].ns[METRIC_RESUME]);
	add_known(&summary->phases[PHASE_REQUEST], safepoint->request_ns);
	add_known(&summary->phases[PHASE_REACH], safepoint->reach_ns);
	add_known(&summary->phases[PHASE_CLEANUP], safepoint->cleanup_ns);
	add_known(&summary->phases[PHASE_AT], safepoint->at_ns);
	add_known(&summary->phases[PHASE_LEAVE], safepoint->leave_ns);
	add_known(&summary->phases[PHASE_RESUME], resume_ns);
	add_known(&summary->total, safepoint->total_ns);
	add_known(&summary->delay, safepoint->delay_ns);
}

void summarizer_safepoint(struct summarizer *summarizer, const struct episode *safepoint)
{
	struct summary *summary = &summarizer->summary;

	track_open(summarizer, safepoint);
	if (safepoint->open_ns != NS_UNKNOWN)
		return;
	if (safepoint->handshake)
		summary->handshakes += safepoint->complete;
	else if (safepoint->complete)
		add_counts(summary, safepoint);
	else
		summary->incomplete++;
	if (summarizer->wishes.endless)
		return;
	/* One that the trace caught only in part may be just what it was started for. */
	if (safepoint->abnormal || (safepoint->complete && !safepoint->handshake))
		rank(summarizer, safepoint);
	if (!safepoint->complete || safepoint->handshake)
		return;
	add_operation(summarizer, safepoint);
	if (summarizer->wishes.threads)
		add_threads(summarizer, safepoint);
	if (safepoint->abnormal && safepoint->verdict_count)
		add_repeat(summarizer, safepoint);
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
			summarizer->summary.incomplete += !open->items[i]->handshake;
			release(open->items[i]);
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

void summarizer_finish(struct summarizer *summarizer)
{
	struct summary *summary = &summarizer->summary;
	struct arena *arena = &summarizer->arena;

	vec_each(open, &summary->open)
		summary->incomplete += !(*open)->handshake;
	vec_sort(&summary->open, by_rank);
	cut_list(&summary->slowest, summarizer->wishes.slowest);
	cut_list(&summary->slowest_handshakes, summarizer->wishes.slowest);
	vec_sort(&summary->operations, by_operation_total);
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

void summarizer_free(struct summarizer *summarizer)
{
	struct summary *summary = &summarizer->summary;
	episode_list *lists[] = {&summary->slowest, &summary->slowest_handshakes, &summary->open};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		cut_list(lists[i], 0);
		vec_free(lists[i]);
	}
	vec_each(repeat, &summary->repeats)
		release((*repeat)->worst);
	for (int phase = 0; phase < PHASE_COUNT; phase++)
		histogram_free(&summary->phases[phase]);
	histogram_free(&summary->total);
	histogram_free(&summary->delay);
	summarizer_reset_threads(summarizer);
	table_free(&summarizer->operations, NULL);
	table_free(&summarizer->repeats, NULL);
	vec_free(&summary->jvms);
	vec_free(&summary->operations);
	vec_free(&summary->threads);
	vec_free(&summary->repeats);
	vec_free(&summary->findings);
	vec_free(&summary->notes);
	arena_free(&summarizer->arena);
}
