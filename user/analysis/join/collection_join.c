/*
 * A collection's line is written inside its safepoint, so its stamp tells which that is. A traced
 * collection waits, with every safepoint behind it, until lines explain half of its time, a later
 * line has come, or none can be expected any more.
 */
#include "analysis/join/collection_join.h"

#include "model/collection_merge.h"
#include "model/operation.h"

/* Up to JDK 12 the probes take stamps of their own. */
#define LENGTH_ERROR_NS (100 * NS_PER_US)

/* The first lines that are held, as far as they lie in one safepoint. */
struct inside {
	struct collection gc;
	size_t count;
	int64_t ns;
	bool is_all; /* a line of a later safepoint is held too */
};

static bool collects(const struct episode *safepoint)
{
	return can_be_joined(safepoint) &&
	       (safepoint->gc || operation_info(safepoint->operation)->traits & OPERATION_COLLECTS);
}

/* Stamps are coarse, so the figures must fit too. Only a full collection follows another. */
static bool fits(const struct inside *inside, const struct event_logged *line,
		 const struct episode *safepoint)
{
	return line->earliest_ns <= end_of(safepoint) &&
	       line->total_ns - LENGTH_ERROR_NS <= safepoint->total_ns - inside->ns &&
	       (!inside->count || line->gc.kind == COLLECTION_FULL);
}

static struct inside find_inside(struct collection_join *join, const struct episode *safepoint)
{
	struct inside inside = {0};
	const struct held *held;

	while ((held = join->lines.first) &&
	       held->line->latest_ns < safepoint->begin_ns + held->line->total_ns - LENGTH_ERROR_NS)
		held_drop_first(&join->lines);
	for (; held && fits(&inside, held->line, safepoint); held = held->next) {
		if (inside.count++)
			collection_append(&inside.gc, &held->line->gc);
		else
			inside.gc = held->line->gc;
		inside.ns += held->line->total_ns;
	}
	/* The first one's phases would be taken for those of all. */
	if (inside.count > 1)
		inside.gc.phase_count = 0;
	inside.is_all = held;
	return inside;
}

static void pass_on(struct collection_join *join, const struct episode *traced,
		    const struct inside *inside)
{
	struct episode safepoint = *traced;
	struct collection gc = traced->gc ? *traced->gc : no_collection;

	safepoint.log_followed = true;
	safepoint.log_matched = inside->count;
	if (inside->count) {
		collection_complete(&gc, &inside->gc);
		safepoint.gc = &gc;
	}
	join->tally.traced++;
	join->tally.joined += safepoint.log_matched;
	sink_call(join->tally.sink, episode, &safepoint);
	for (size_t i = 0; i < inside->count; i++)
		held_drop_first(&join->lines);
}

/* Passes it on, unless it has to wait. */
static bool settle(struct collection_join *join, const struct episode *safepoint, bool must)
{
	if (!collects(safepoint)) {
		sink_call(join->tally.sink, episode, safepoint);
		return true;
	}

	struct inside inside = find_inside(join, safepoint);
	bool is_explained = inside.count && inside.ns >= safepoint->total_ns / 2;

	if (!must && !inside.is_all && !is_explained &&
	    join->now_ns - end_of(safepoint) < USUAL_WAIT_NS)
		return false;
	pass_on(join, safepoint, &inside);
	return true;
}

static void settle_held(struct collection_join *join, bool all)
{
	while (join->safepoints.first && settle(join, join->safepoints.first->safepoint,
						all || join->safepoints.bytes > HELD_BYTES_LIMIT))
		held_drop_first(&join->safepoints);
}

void collection_join_line(struct collection_join *join, const struct event_logged *line,
			  int64_t start_ns)
{
	if (line->earliest_ns == NS_UNKNOWN || line->total_ns == NS_UNKNOWN)
		return;
	hold_line(&join->lines, line, start_ns);
	join->tally.lines++;
	if (join->lines.bytes > HELD_BYTES_LIMIT)
		held_drop_first(&join->lines);
}

void collection_join_traced(struct collection_join *join, const struct episode *safepoint)
{
	if (!join->safepoints.first && settle(join, safepoint, false))
		return;
	hold_safepoint(&join->safepoints, safepoint);
	if (join->safepoints.bytes > HELD_BYTES_LIMIT)
		settle_held(join, false);
}

void collection_join_tick(struct collection_join *join, int64_t now_ns)
{
	join->now_ns = now_ns;
	settle_held(join, false);
}

void collection_join_finish(struct collection_join *join)
{
	settle_held(join, true);
}

void collection_join_free(struct collection_join *join)
{
	held_drop_all(&join->lines);
	held_drop_all(&join->safepoints);
}
