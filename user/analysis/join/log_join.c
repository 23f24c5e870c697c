/*
 * Both sides come in order, so the oldest traced safepoint is settled first. It is joined at once
 * to a line that is certain. Otherwise it waits until its neighbours on both sides are in, and is
 * joined only if there is one way to do it.
 */
#include "analysis/join/log_join.h"

#include <assert.h>

#include "analysis/join/log_episode.h"
#include "analysis/join/log_match.h"
#include "analysis/join/log_mismatch.h"
#include "base/table.h"

/* A line comes with the next poll, or the one after if it is written asynchronously. */
#define USUAL_WAIT_NS (150 * NS_PER_MS)
#define LONGEST_WAIT_NS NS_PER_S
#define SUMMARY_PERIOD_NS (60 * NS_PER_S)
/* For each side. Past it, the oldest is given up. */
#define HELD_BYTES_LIMIT (6 << 20)
/* How far to look, except now and then while nothing joins: a wrong log must stay cheap. */
#define NEAR_ENTRIES 32
#define FAR_SEARCH_PERIOD 64
/* For telling rounded lines apart by the runs that they begin. */
#define RUN_SEARCH_PERIOD 8
#define RUN_CANDIDATE_LIMIT 256
#define RUN_MARGIN 3
#define SHORTEST_RUN 16
#define LONGEST_RUN 96
#define ROUNDED_TO_NS 100

struct entry {
	struct entry *next;
	size_t bytes;
};

struct queue {
	struct entry *first, *last;
	size_t bytes;
};

struct held_line {
	struct entry entry;
	struct event_logged logged;
	struct logged_thread threads[]; /* and then the operation's name */
};

struct held_safepoint {
	struct entry entry;
	struct arena arena;
	const struct episode *safepoint;
};

struct log_join {
	struct log_tally tally;
	struct queue lines, safepoints;
	struct arena scratch;
	int64_t now_ns, summarised_ns;

	int64_t previous_end_ns; /* of the last complete safepoint that was settled */
	bool in_step;		 /* it was joined, and neither side has skipped anything since */
	int64_t unsure_until_ns; /* one side has a hole somewhere before this */
	int64_t misses, timeouts, skipped_lines; /* since the last join */
	int64_t blanks;				 /* safepoints in a row that no line fitted */
};

/* What the held lines have for one safepoint. */
struct candidates {
	struct held_line *certain, *possible, *differing;
	bool ambiguous;
};

static void enqueue(struct queue *queue, struct entry *entry, size_t bytes)
{
	*entry = (struct entry){.bytes = bytes};
	*(queue->first ? &queue->last->next : &queue->first) = entry;
	queue->last = entry;
	queue->bytes += bytes;
}

static void *dequeue(struct queue *queue)
{
	struct entry *entry = queue->first;

	assert(entry);
	queue->first = entry->next;
	queue->bytes -= entry->bytes;
	return entry;
}

static struct held_line *as_line(struct entry *entry)
{
	return (struct held_line *)entry;
}

static const struct episode *as_safepoint(const struct entry *entry)
{
	return ((const struct held_safepoint *)entry)->safepoint;
}

static void skip_line(struct log_join *join)
{
	free(dequeue(&join->lines));
	join->skipped_lines++;
	join->in_step = false;
}

static void drop_safepoint(struct log_join *join)
{
	struct held_safepoint *held = dequeue(&join->safepoints);

	arena_free(&held->arena);
	free(held);
}

/* As up to JDK 12, where the probes and the log each take stamps of their own. */
static bool is_rounded(const struct held_line *line)
{
	return line->logged.since_last_ns == NS_UNKNOWN;
}

static bool can_be_joined(const struct episode *safepoint)
{
	return safepoint->complete && safepoint->has_begin && safepoint->total_ns != NS_UNKNOWN;
}

static void annotate_threads(struct log_join *join, struct episode *safepoint,
			     const struct event_logged *line)
{
	struct table by_tid = {0};

	arena_reset(&join->scratch);

	struct episode_thread *threads = arena_copy(&join->scratch, safepoint->threads,
						    safepoint->thread_count, sizeof(*threads));

	for (size_t i = 0; i < safepoint->thread_count; i++)
		table_put(&by_tid, threads[i].ns_tid ? threads[i].ns_tid : threads[i].tid,
			  &threads[i]);
	for (size_t i = 0; i < line->thread_count; i++) {
		struct episode_thread *thread = table_get(&by_tid, line->threads[i].tid);

		if (thread)
			log_episode_annotate(thread, &line->threads[i]);
	}
	table_free(&by_tid, NULL);
	safepoint->threads = threads;
}

static void pass_on(struct log_join *join, const struct episode *traced,
		    const struct event_logged *line)
{
	struct episode safepoint = *traced;

	safepoint.log_followed = true;
	safepoint.log_matched = line;
	if (line)
		safepoint.log_passes = line->passes;
	if (line && line->thread_count && safepoint.thread_count)
		annotate_threads(join, &safepoint, line);
	if (can_be_joined(traced)) {
		join->tally.traced++;
		join->previous_end_ns = traced->begin_ns + traced->total_ns;
	}
	join->in_step = line;
	sink_call(join->tally.sink, episode, &safepoint);
}

static void use_line(struct log_join *join, const struct episode *traced, struct held_line *line,
		     bool agrees)
{
	while (as_line(join->lines.first) != line)
		skip_line(join);
	pass_on(join, traced, agrees ? &line->logged : NULL);
	if (agrees) {
		if (join->tally.joined++) {
			int64_t came_late = MIN(join->timeouts, join->skipped_lines);

			join->tally.not_logged += join->misses - came_late;
			join->tally.not_traced += join->skipped_lines - came_late;
		}
		join->misses = join->timeouts = join->skipped_lines = join->blanks = 0;
	} else if (!is_rounded(line) ||
		   llabs(line->logged.total_ns - traced->total_ns) >= ABNORMAL_DELAY_NS) {
		/* Short of that, the VM thread was held up between a probe and its own stamp. */
		log_mismatch_figures(&join->tally, &line->logged, traced);
	}
	free(dequeue(&join->lines));
}

static bool next_pair_agrees(const struct log_join *join, const struct held_line *line)
{
	const struct entry *oldest = join->safepoints.first;

	if (!oldest || !oldest->next || !line->entry.next ||
	    !can_be_joined(as_safepoint(oldest->next)))
		return false;
	return log_match(&as_line(line->entry.next)->logged, as_safepoint(oldest->next),
			 as_safepoint(oldest)->begin_ns + as_safepoint(oldest)->total_ns) ==
	       MATCH_CHAINED;
}

/* In a storm, figures repeat. So a line that is not the next in turn needs more than its figures.
 */
static bool is_certain(const struct log_join *join, const struct held_line *line,
		       enum log_match match, bool near_hole)
{
	bool in_turn = &line->entry == join->lines.first;

	if (is_rounded(line))
		return in_turn && join->in_step && !near_hole;
	if (match == MATCH_POSSIBLE)
		return !near_hole && next_pair_agrees(join, line);
	return match == MATCH_PINNED || in_turn || next_pair_agrees(join, line);
}

/* Whether the next line in turn is this safepoint's, though its figures are not. */
static bool differs(const struct log_join *join, const struct held_line *line,
		    const struct episode *traced, enum log_match match)
{
	return match == MATCH_DIFFERS ||
	       (join->in_step && is_rounded(line) && !log_line_follows(&line->logged, traced));
}

static struct candidates find_candidates(struct log_join *join, const struct episode *traced)
{
	bool far = join->blanks < 4 || join->blanks % FAR_SEARCH_PERIOD == 0;
	bool near_hole = traced->begin_ns < join->unsure_until_ns;
	/* Near a hole its own line may be gone, and one that fits may be a lost neighbour's. */
	struct candidates found = {.ambiguous = near_hole};
	size_t left = far ? SIZE_MAX : NEAR_ENTRIES;

	while (join->lines.first && log_line_precedes(&as_line(join->lines.first)->logged, traced))
		skip_line(join);
	for (struct entry *entry = join->lines.first; entry; entry = entry->next) {
		struct held_line *line = as_line(entry);
		enum log_match match = log_match(&line->logged, traced, join->previous_end_ns);

		if (match >= MATCH_POSSIBLE && is_certain(join, line, match, near_hole))
			return (struct candidates){.certain = line};
		if (match >= MATCH_POSSIBLE) {
			found.ambiguous |= found.possible != NULL;
			found.possible = line;
		} else if (entry == join->lines.first && !near_hole &&
			   differs(join, line, traced, match)) {
			found.differing = line;
		}
		found.ambiguous |= !--left;
		if (!left || log_line_follows(&line->logged, traced) ||
		    (found.possible && found.ambiguous && is_rounded(line)))
			break;
	}
	return found;
}

/* Whether a safepoint that is held behind the oldest could be the line's too. */
static bool has_rival(const struct log_join *join, const struct held_line *line)
{
	const struct entry *entry = join->safepoints.first;
	int64_t previous_end_ns = BEFORE_ALL_NS;

	for (; entry; entry = entry->next) {
		const struct episode *rival = as_safepoint(entry);

		if (!can_be_joined(rival))
			continue;
		if (log_line_precedes(&line->logged, rival))
			break;
		if (entry != join->safepoints.first &&
		    log_match(&line->logged, rival, previous_end_ns) >= MATCH_POSSIBLE)
			return true;
		previous_end_ns = rival->begin_ns + rival->total_ns;
	}
	return false;
}

/*
 * Rounded totals exceed the probes' by a steady amount, so a run of lines can be told from the same
 * run shifted by one, though each pair is within the tolerance. Returns how much that excess
 * changes from pair to pair, if the line is the oldest safepoint's. 0: too few are held to tell.
 */
static int64_t scatter_from(const struct log_join *join, struct entry *line)
{
	const struct entry *traced = join->safepoints.first;
	int64_t previous_ns = 0, sum_ns = 0;
	int pairs = 0;

	for (; line && traced && can_be_joined(as_safepoint(traced)) && pairs < LONGEST_RUN;
	     line = line->next, traced = traced->next) {
		int64_t excess_ns = log_excess(&as_line(line)->logged, as_safepoint(traced));

		sum_ns += pairs++ ? llabs(excess_ns - previous_ns) : 0;
		previous_ns = excess_ns;
	}
	return pairs < SHORTEST_RUN ? 0 : sum_ns / pairs + ROUNDED_TO_NS;
}

/* Of several rounded lines that fit the oldest safepoint, the one whose run fits far the best. */
static struct held_line *find_by_run(const struct log_join *join, const struct episode *traced)
{
	int64_t best_ns = INT64_MAX, second_ns = INT64_MAX;
	struct held_line *best = NULL;
	int tried = 0;

	if (traced->begin_ns < join->unsure_until_ns ||
	    (join->misses > RUN_SEARCH_PERIOD && join->misses % RUN_SEARCH_PERIOD))
		return NULL;
	for (struct entry *entry = join->lines.first; entry; entry = entry->next) {
		struct held_line *line = as_line(entry);

		/* The first that is too late still shows how badly a wrong run fits. */
		bool is_last = log_line_follows(&line->logged, traced);
		int64_t scatter_ns = scatter_from(join, entry);

		if (!is_rounded(line) || !scatter_ns || ++tried > RUN_CANDIDATE_LIMIT)
			return NULL;
		second_ns = MIN(second_ns, MAX(best_ns, scatter_ns));
		if (scatter_ns < best_ns) {
			best_ns = scatter_ns;
			best = line;
		}
		if (is_last)
			break;
	}
	if (!best || tried < 2 || second_ns < RUN_MARGIN * best_ns)
		return NULL;
	return log_match(&best->logged, traced, join->previous_end_ns) >= MATCH_POSSIBLE ? best
											 : NULL;
}

/* JDK 8 writes these lines only with the next collection's, or once it has 4 KiB of them. */
static bool buffers_its_log(const struct jvm_info *jvm)
{
	return jvm->feature == 8;
}

/* Passes the oldest safepoint on, unless it has to wait. */
static bool settle(struct log_join *join, const struct episode *traced, bool must)
{
	if (!can_be_joined(traced)) {
		join->tally.not_traced_excused = add_saturating(join->tally.not_traced_excused, 1);
		pass_on(join, traced, NULL);
		return true;
	}

	struct candidates found = find_candidates(join, traced);
	int64_t waited_ns = join->now_ns - traced->begin_ns - traced->total_ns;

	if (found.certain) {
		use_line(join, traced, found.certain, true);
		return true;
	}
	if (!must && waited_ns < (join->lines.first ? USUAL_WAIT_NS : LONGEST_WAIT_NS))
		return false;
	struct held_line *only = NULL;

	if (found.possible && !(found.differing && join->in_step))
		only = found.ambiguous || has_rival(join, found.possible)
			       ? find_by_run(join, traced)
			       : found.possible;
	if (only) {
		use_line(join, traced, only, true);
	} else if (found.differing &&
		   (join->in_step || (!found.possible && !has_rival(join, found.differing)))) {
		use_line(join, traced, found.differing, false);
	} else {
		/* Too many lines that fit, or too little time for one to come, is no disagreement.
		 */
		if (found.possible || join->safepoints.bytes > HELD_BYTES_LIMIT ||
		    (!join->lines.first && buffers_its_log(traced->jvm))) {
			join->tally.not_logged_excused =
				add_saturating(join->tally.not_logged_excused, 1);
			join->tally.not_traced_excused =
				add_saturating(join->tally.not_traced_excused, 1);
		} else if (!join->lines.first) {
			join->timeouts++;
		}
		join->misses++;
		join->blanks = found.possible ? 0 : join->blanks + 1;
		pass_on(join, traced, NULL);
	}
	return true;
}

static void settle_held(struct log_join *join, bool all)
{
	while (join->safepoints.first && settle(join, as_safepoint(join->safepoints.first),
						all || join->safepoints.bytes > HELD_BYTES_LIMIT))
		drop_safepoint(join);
}

struct log_join *log_join_new(struct sink *next, const struct jvm_info *jvm, const char *path)
{
	struct log_join *join = xcalloc(1, sizeof(*join));

	join->tally.jvm = jvm;
	join->tally.sink = next;
	join->tally.path = xstrdup(path);
	join->previous_end_ns = join->unsure_until_ns = BEFORE_ALL_NS;
	return join;
}

void log_join_line(struct log_join *join, const struct event_logged *line, int64_t start_ns)
{
	if (line->kind != KIND_SAFEPOINT || line->total_ns == NS_UNKNOWN)
		return;

	size_t thread_bytes = line->thread_count * sizeof(*line->threads);
	size_t name_bytes = line->operation ? strlen(line->operation) + 1 : 0;
	size_t bytes = sizeof(struct held_line) + thread_bytes + name_bytes;
	struct held_line *held = xreallocarray(NULL, 1, bytes);
	struct event_logged *copy = &held->logged;

	*copy = *line;
	copy->last_thread = NULL;
	if (thread_bytes)
		copy->threads = memcpy(held->threads, line->threads, thread_bytes);
	if (name_bytes)
		copy->operation =
			memcpy(held->threads + line->thread_count, line->operation, name_bytes);
	copy->earliest_ns =
		line->earliest_ns == NS_UNKNOWN ? BEFORE_ALL_NS : line->earliest_ns - start_ns;
	copy->latest_ns = line->latest_ns == NS_UNKNOWN ? AFTER_ALL_NS : line->latest_ns - start_ns;
	join->tally.lines++;
	enqueue(&join->lines, &held->entry, bytes);
	if (join->lines.bytes > HELD_BYTES_LIMIT)
		settle_held(join, false);
	while (join->lines.bytes > HELD_BYTES_LIMIT) {
		skip_line(join);
		log_join_gap(join, 1);
		join->tally.not_traced_excused = add_saturating(join->tally.not_traced_excused, 1);
	}
}

/* Roughly. */
static size_t size_of_copy(const struct episode *safepoint)
{
	const struct timeline *timeline = safepoint->timeline;
	size_t bytes = 1024 + safepoint->thread_count * (sizeof(*safepoint->threads) + 32);

	for (size_t i = 0; timeline && i < timeline->lane_count; i++)
		bytes += sizeof(struct lane) + timeline->lanes[i].count * sizeof(struct interval);
	return bytes;
}

void log_join_traced(struct log_join *join, const struct episode *safepoint)
{
	/* Only a safepoint that is certain can skip the queue, where its rivals would be. */
	if (!join->safepoints.first && can_be_joined(safepoint)) {
		struct held_line *line = find_candidates(join, safepoint).certain;

		if (line) {
			use_line(join, safepoint, line, true);
			return;
		}
	}

	struct held_safepoint *held = xcalloc(1, sizeof(*held));

	held->safepoint = episode_copy(&held->arena, safepoint);
	enqueue(&join->safepoints, &held->entry, size_of_copy(safepoint));
	if (join->safepoints.bytes > HELD_BYTES_LIMIT)
		settle_held(join, false);
}

void log_join_gap(struct log_join *join, int64_t lines)
{
	join->tally.not_logged_excused =
		add_saturating(join->tally.not_logged_excused, lines > 0 ? lines : INT64_MAX);
	join->unsure_until_ns = join->now_ns + LONGEST_WAIT_NS;
}

void log_join_loss(struct log_join *join)
{
	join->tally.not_traced_excused = INT64_MAX;
	join->unsure_until_ns = join->now_ns + LONGEST_WAIT_NS;
}

void log_join_tick(struct log_join *join, int64_t now_ns)
{
	join->now_ns = now_ns;
	settle_held(join, false);
	if (join->tally.sink->wishes.endless && now_ns - join->summarised_ns >= SUMMARY_PERIOD_NS) {
		join->summarised_ns = now_ns;
		log_mismatch_summary(&join->tally);
	}
}

void log_join_finish(struct log_join *join)
{
	settle_held(join, true);
	log_mismatch_summary(&join->tally);
}

void log_join_free(struct log_join *join)
{
	if (!join)
		return;
	while (join->lines.first)
		skip_line(join);
	while (join->safepoints.first)
		drop_safepoint(join);
	arena_free(&join->scratch);
	free((char *)join->tally.path);
	free(join);
}
