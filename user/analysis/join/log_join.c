/*
 * Both sides come in order, so the oldest traced safepoint is settled first. It is joined at once
 * to a line that is certain. Otherwise it waits until its neighbours on both sides are in, and is
 * joined only if there is one way to do it.
 */
#include "analysis/join/log_join.h"

#include <stdlib.h>

#include "analysis/join/log_episode.h"
#include "analysis/join/log_match.h"
#include "analysis/join/log_mismatch.h"
#include "base/table.h"
#include "model/collection_merge.h"

#define LONGEST_WAIT_NS NS_PER_S
#define SUMMARY_PERIOD_NS (60 * NS_PER_S)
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

struct log_join {
	struct log_tally tally;
	struct held_queue lines, safepoints;
	struct arena scratch;
	int64_t now_ns, summarised_ns;

	int64_t previous_end_ns; /* of the last complete safepoint that was settled */
	bool in_step;		 /* it was joined, and neither side has skipped anything since */
	int64_t hole_before_ns;	 /* one side has a hole somewhere before this */
	int64_t misses, timeouts, skipped_lines; /* since the last join */
	int64_t blanks;				 /* safepoints in a row that no line fitted */
};

/* What the held lines have for one safepoint. */
struct candidates {
	struct held *certain, *possible, *differing;
	bool ambiguous;
};

static void skip_line(struct log_join *join)
{
	held_drop_first(&join->lines);
	join->skipped_lines++;
	join->in_step = false;
}

/* As up to JDK 12, where the probes and the log each take stamps of their own. */
static bool is_rounded(const struct held *held)
{
	return held->line->since_last_ns == NS_UNKNOWN;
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
	struct collection gc = traced->gc ? *traced->gc : no_collection;

	safepoint.log_followed = true;
	safepoint.log_matched = line;
	if (line)
		safepoint.log_passes = line->passes;
	if (line && line->gc.kind) {
		collection_complete(&gc, &line->gc);
		safepoint.gc = &gc;
	}
	if (line && line->thread_count && safepoint.thread_count)
		annotate_threads(join, &safepoint, line);
	if (can_be_joined(traced)) {
		join->tally.traced++;
		join->previous_end_ns = end_of(traced);
	}
	join->in_step = line;
	sink_call(join->tally.sink, episode, &safepoint);
}

static void use_line(struct log_join *join, const struct episode *traced, struct held *held,
		     bool agrees)
{
	while (join->lines.first != held)
		skip_line(join);
	pass_on(join, traced, agrees ? held->line : NULL);
	if (agrees) {
		if (join->tally.joined++) {
			int64_t came_late = MIN(join->timeouts, join->skipped_lines);

			join->tally.not_logged += join->misses - came_late;
			join->tally.not_traced += join->skipped_lines - came_late;
		}
		join->misses = join->timeouts = join->skipped_lines = join->blanks = 0;
	} else if (!is_rounded(held) ||
		   llabs(held->line->total_ns - traced->total_ns) >= ABNORMAL_DELAY_NS) {
		/* Short of that, the VM thread was held up between a probe and its own stamp. */
		log_mismatch_figures(&join->tally, held->line, traced);
	}
	held_drop_first(&join->lines);
}

static bool next_pair_agrees(const struct log_join *join, const struct held *held)
{
	const struct held *oldest = join->safepoints.first;

	if (!oldest || !oldest->next || !held->next || !can_be_joined(oldest->next->safepoint))
		return false;
	return log_match(held->next->line, oldest->next->safepoint, end_of(oldest->safepoint)) ==
	       MATCH_CHAINED;
}

/* In a storm figures repeat, so a line that is not the next in turn needs more than those. */
static bool is_certain(const struct log_join *join, const struct held *held, enum log_match match,
		       bool near_hole)
{
	bool in_turn = held == join->lines.first;

	if (is_rounded(held))
		return in_turn && join->in_step && !near_hole;
	if (match == MATCH_POSSIBLE)
		return !near_hole && next_pair_agrees(join, held);
	return match == MATCH_PINNED || in_turn || next_pair_agrees(join, held);
}

/* Whether the next line in turn is this safepoint's, though its figures are not. */
static bool differs(const struct log_join *join, const struct held *held,
		    const struct episode *traced, enum log_match match)
{
	return match == MATCH_DIFFERS ||
	       (join->in_step && is_rounded(held) && !log_line_follows(held->line, traced));
}

static struct candidates find_candidates(struct log_join *join, const struct episode *traced)
{
	bool far = join->blanks < 4 || join->blanks % FAR_SEARCH_PERIOD == 0;
	bool near_hole = traced->begin_ns - LONGEST_WAIT_NS < join->hole_before_ns;
	/* Near a hole its own line may be gone, and one that fits may be a lost neighbour's. */
	struct candidates found = {.ambiguous = near_hole};
	size_t left = far ? SIZE_MAX : NEAR_ENTRIES;

	while (join->lines.first && log_line_precedes(join->lines.first->line, traced))
		skip_line(join);
	for (struct held *held = join->lines.first; held; held = held->next) {
		enum log_match match = log_match(held->line, traced, join->previous_end_ns);

		if (match >= MATCH_POSSIBLE && is_certain(join, held, match, near_hole))
			return (struct candidates){.certain = held};
		if (match >= MATCH_POSSIBLE) {
			found.ambiguous |= found.possible != NULL;
			found.possible = held;
		} else if (held == join->lines.first && !near_hole &&
			   differs(join, held, traced, match)) {
			found.differing = held;
		}
		found.ambiguous |= !--left;
		if (!left || log_line_follows(held->line, traced) ||
		    (found.possible && found.ambiguous && is_rounded(held)))
			break;
	}
	return found;
}

/* Whether a safepoint that is held behind the oldest could be the line's too. */
static bool has_rival(const struct log_join *join, const struct held *held)
{
	const struct held *entry = join->safepoints.first;
	int64_t previous_end_ns = BEFORE_ALL_NS;

	for (; entry; entry = entry->next) {
		const struct episode *rival = entry->safepoint;

		if (!can_be_joined(rival))
			continue;
		if (log_line_precedes(held->line, rival))
			break;
		if (entry != join->safepoints.first &&
		    log_match(held->line, rival, previous_end_ns) >= MATCH_POSSIBLE)
			return true;
		previous_end_ns = end_of(rival);
	}
	return false;
}

/*
 * Rounded totals exceed the probes' by a steady amount, so a run of lines can be told from the same
 * run shifted by one, though each pair is within the tolerance. Returns how much that excess
 * changes from pair to pair, if the line is the oldest safepoint's. 0: too few are held to tell.
 */
static int64_t scatter_from(const struct log_join *join, struct held *held)
{
	const struct held *traced = join->safepoints.first;
	int64_t previous_ns = 0, sum_ns = 0;
	int pairs = 0;

	for (; held && traced && can_be_joined(traced->safepoint) && pairs < LONGEST_RUN;
	     held = held->next, traced = traced->next) {
		int64_t excess_ns = log_excess(held->line, traced->safepoint);

		sum_ns += pairs++ ? llabs(excess_ns - previous_ns) : 0;
		previous_ns = excess_ns;
	}
	return pairs < SHORTEST_RUN ? 0 : sum_ns / pairs + ROUNDED_TO_NS;
}

/* Of several rounded lines that fit the oldest safepoint, the one whose run fits far the best. */
static struct held *find_by_run(const struct log_join *join, const struct episode *traced)
{
	int64_t best_ns = INT64_MAX, second_ns = INT64_MAX;
	struct held *best = NULL;
	int tried = 0;

	if (traced->begin_ns < join->hole_before_ns ||
	    (join->misses > RUN_SEARCH_PERIOD && join->misses % RUN_SEARCH_PERIOD))
		return NULL;
	for (struct held *held = join->lines.first; held; held = held->next) {
		/* The first that is too late still shows how badly a wrong run fits. */
		bool is_last = log_line_follows(held->line, traced);
		int64_t scatter_ns = scatter_from(join, held);

		if (!is_rounded(held) || !scatter_ns || ++tried > RUN_CANDIDATE_LIMIT)
			return NULL;
		second_ns = MIN(second_ns, MAX(best_ns, scatter_ns));
		if (scatter_ns < best_ns) {
			best_ns = scatter_ns;
			best = held;
		}
		if (is_last)
			break;
	}
	if (!best || tried < 2 || second_ns < RUN_MARGIN * best_ns)
		return NULL;
	return log_match(best->line, traced, join->previous_end_ns) >= MATCH_POSSIBLE ? best : NULL;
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
	struct held *only = NULL;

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
		/* Too many lines that fit, or no time for one to come, is no disagreement. */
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
	while (join->safepoints.first && settle(join, join->safepoints.first->safepoint,
						all || join->safepoints.bytes > HELD_BYTES_LIMIT))
		held_drop_first(&join->safepoints);
}

struct log_join *log_join_new(struct sink *next, const struct jvm_info *jvm, const char *path)
{
	struct log_join *join = xcalloc(1, sizeof(*join));

	join->tally.jvm = jvm;
	join->tally.sink = next;
	join->tally.path = xstrdup(path);
	join->previous_end_ns = join->hole_before_ns = BEFORE_ALL_NS;
	return join;
}

void log_join_line(struct log_join *join, const struct event_logged *line, int64_t start_ns)
{
	if (line->kind != KIND_SAFEPOINT || line->total_ns == NS_UNKNOWN)
		return;

	join->tally.lines++;
	hold_line(&join->lines, line, start_ns);
	if (join->lines.bytes > HELD_BYTES_LIMIT)
		settle_held(join, false);
	while (join->lines.bytes > HELD_BYTES_LIMIT) {
		skip_line(join);
		log_join_gap(join, 1);
		join->tally.not_traced_excused = add_saturating(join->tally.not_traced_excused, 1);
	}
}

void log_join_traced(struct log_join *join, const struct episode *safepoint)
{
	/* Only a safepoint that is certain can skip the queue, where its rivals would be. */
	if (!join->safepoints.first && can_be_joined(safepoint)) {
		struct held *held = find_candidates(join, safepoint).certain;

		if (held) {
			use_line(join, safepoint, held, true);
			return;
		}
	}

	hold_safepoint(&join->safepoints, safepoint);
	if (join->safepoints.bytes > HELD_BYTES_LIMIT)
		settle_held(join, false);
}

void log_join_gap(struct log_join *join, int64_t lines)
{
	join->tally.not_logged_excused =
		add_saturating(join->tally.not_logged_excused, lines > 0 ? lines : INT64_MAX);
	join->hole_before_ns = join->now_ns + USUAL_WAIT_NS;
}

void log_join_loss(struct log_join *join)
{
	join->tally.not_traced_excused = INT64_MAX;
	join->hole_before_ns = join->now_ns + USUAL_WAIT_NS;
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
	held_drop_all(&join->lines);
	held_drop_all(&join->safepoints);
	arena_free(&join->scratch);
	free((char *)join->tally.path);
	free(join);
}
