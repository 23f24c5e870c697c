#include "analysis/kinds/stalls/background.h"

#include "analysis/engine/host.h"
#include "model/stall.h"

/* Past these, the older half goes. */
#define MAX_PERIODS 16384
#define MAX_LOADS 1024
#define MAX_SIGHTINGS 1024
#define MAX_SHORTAGES 256
#define MAX_VOTERS 16
/* Memory counts as short for this long after a reclaim. */
#define SHORT_FOR_NS NS_PER_S
/* The load is sampled at the rounds, one of which follows each wait by no more than this. */
#define ROUND_NS (60 * NS_PER_MS)

void periods_add(period_list *periods, int64_t begin, int64_t end)
{
	size_t first, after;

	if (end <= begin)
		return;
	if (periods->count >= MAX_PERIODS)
		vec_drop_first(periods, MAX_PERIODS / 2);
	vec_partition(first, periods, period, period->end < begin);
	vec_partition(after, periods, period, period->begin <= end);

	int64_t sum = periods->count ? periods->items[0].sum_before : 0;

	if (first < after) {
		begin = MIN(begin, periods->items[first].begin);
		end = MAX(end, periods->items[after - 1].end);
	}

	size_t later = periods->count - after;

	vec_push(periods);
	memmove(periods->items + first + 1, periods->items + after, later * sizeof(struct period));
	periods->count = first + 1 + later;
	periods->items[first] = (struct period){begin, end, sum};
	for (struct period *period = periods->items + MAX(first, 1);
	     period < periods->items + periods->count; period++)
		period->sum_before =
			add_saturating(period[-1].sum_before, period[-1].end - period[-1].begin);
}

static int64_t sum_until(const period_list *periods, int64_t time)
{
	size_t begun;

	vec_partition(begun, periods, period, period->begin < time);
	if (!begun)
		return periods->count ? periods->items[0].sum_before : 0;

	const struct period *last = &periods->items[begun - 1];

	return add_saturating(last->sum_before, MIN(time, last->end) - last->begin);
}

int64_t periods_overlap(const period_list *periods, int64_t begin, int64_t end)
{
	return end > begin ? sum_until(periods, end) - sum_until(periods, begin) : 0;
}

int64_t time_outside_pauses(const struct background *background, int64_t begin, int64_t end,
			    bool stops_too)
{
	if (background->pause_began)
		end = MIN(end, background->pause_began);

	int64_t ns = end - begin - periods_overlap(&background->pauses, begin, end);

	return MAX(ns - (stops_too ? periods_overlap(&background->stops, begin, end) : 0), 0);
}

static void drop_sightings(struct background *background, size_t count)
{
	for (size_t i = 0; i < count; i++)
		arena_free(&background->sightings.items[i].arena);
	vec_drop_first(&background->sightings, count);
}

static void add_sighting(struct background *background, const struct event_whereabouts *seen)
{
	if (background->sightings.count >= MAX_SIGHTINGS)
		drop_sightings(background, MAX_SIGHTINGS / 2);

	struct sighting *sighting = vec_push(&background->sightings);

	*sighting = (struct sighting){.tid = seen->tid, .time = seen->at_ns, .depth = seen->depth};
	sighting->frames = frames_copy(&sighting->arena, seen->frames, seen->depth);
}

static void drop_shortages(struct background *background, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free((char *)background->shortages.items[i].cgroup);
	vec_drop_first(&background->shortages, count);
}

static void add_reclaim(struct background *background, int64_t time,
			const struct event_reclaim *reclaim)
{
	struct shortage *last =
		background->shortages.count ? vec_last(&background->shortages) : NULL;
	enum reclaim_reason reason = reclaim_reason_of(reclaim->compaction, reclaim->cgroup);
	int64_t end = add_saturating(time, SHORT_FOR_NS);

	if (last && last->reason == reason && same_text(last->cgroup, reclaim->cgroup) &&
	    reclaim->begin_ns <= last->end) {
		last->begin = MIN(last->begin, reclaim->begin_ns);
		last->end = end;
		return;
	}
	if (background->shortages.count >= MAX_SHORTAGES)
		drop_shortages(background, MAX_SHORTAGES / 2);
	*vec_push(&background->shortages) =
		(struct shortage){reclaim->begin_ns, end, reason, xstrdup(reclaim->cgroup)};
}

const struct shortage *last_shortage(const struct background *background, int64_t begin,
				     int64_t end)
{
	const struct shortage *last = NULL;

	vec_each(shortage, &background->shortages)
		if (shortage->begin < end && shortage->end > begin)
			last = shortage;
	return last;
}

const struct shortage *cgroup_shortage_at(const struct background *background, int64_t time)
{
	vec_each(shortage, &background->shortages)
		if (shortage->reason == RECLAIM_FOR_CGROUP && shortage->begin <= time &&
		    time <= shortage->end)
			return shortage;
	return NULL;
}

static void replace_text(const char **text, const char *with)
{
	if (same_text(*text, with))
		return;
	free((char *)*text);
	*text = xstrdup(with);
}

static void end_pause(struct background *background, int64_t time, const struct event_end *end)
{
	int64_t begin = end->begin_ns ?: background->pause_began;

	if (begin && !background->was_cut_short)
		periods_add(&background->pauses, begin, MIN(end->end_ns ?: time, time));
	background->pause_began = 0;
}

void background_resumed(struct background *background, int64_t time)
{
	end_pause(background, time, &(struct event_end){0});
	background->was_cut_short = true;
}

void background_event(struct background *background, const struct event *event)
{
	if (event->type == EVENT_BEGIN && kinds[event->begin.kind].stops_the_world) {
		background->pause_began = event->time_ns;
		background->was_cut_short = false;
	} else if (event->type == EVENT_END && kinds[event->end.kind].stops_the_world) {
		end_pause(background, event->time_ns, &event->end);
		background->was_cut_short = false;
	} else if (event->type == EVENT_LOSS) {
		end_pause(background, event->time_ns, &(struct event_end){0});
	} else if (event->type == EVENT_THROTTLE) {
		periods_add(&background->throttles, event->throttle.begin_ns,
			    event->throttle.end_ns);
		replace_text(&background->quota.cgroup, event->throttle.path);
		background->quota.quota_ns = event->throttle.quota_ns;
		background->quota.period_ns = event->throttle.period_ns;
	} else if (event->type == EVENT_RECLAIM) {
		add_reclaim(background, event->time_ns, &event->reclaim);
	} else if (event->type == EVENT_LOAD) {
		if (background->loads.count >= MAX_LOADS)
			vec_drop_first(&background->loads, MAX_LOADS / 2);
		*vec_push(&background->loads) = (struct load_at){event->time_ns, event->load};
	} else if (event->type == EVENT_WHEREABOUTS && event->whereabouts.depth) {
		add_sighting(background, &event->whereabouts);
	}
}

double working_threads(const struct background *background, int64_t begin, int64_t end)
{
	double sum = 0, count = 0;
	size_t i;

	vec_partition(i, &background->loads, at, at->time < begin);
	for (; i < background->loads.count; i++) {
		const struct load_at *at = &background->loads.items[i];

		/* One from just after it is better than none. */
		if (at->time > end + (count ? 0 : NS_PER_S))
			break;
		sum += at->load.working;
		count++;
	}
	return count ? sum / count : 0;
}

double queued_threads(const struct background *background, int64_t begin, int64_t end)
{
	const struct load_at *loads = background->loads.items;
	size_t first, last;
	double ns = 0;

	vec_partition(first, &background->loads, at, at->time < begin);
	for (last = first; last < background->loads.count; last++) {
		ns += (double)loads[last].load.queued_ns;
		if (loads[last].time >= end)
			break;
	}
	if (!ns)
		return 0;

	int64_t from = MAX(first ? loads[first - 1].time : 0, loads[first].time - NS_PER_S);

	return ns / (double)MAX(loads[MIN(last, background->loads.count - 1)].time - from, 1);
}

double collector_deprivation(const struct background *background, int64_t begin, int64_t end)
{
	double ran = 0, deprived = 0;

	vec_each(at, &background->loads) {
		if (at->time < begin || at->time > end + ROUND_NS)
			continue;
		ran += (double)at->load.collector_ran_ns;
		deprived += (double)at->load.collector_deprived_ns;
	}
	return deprived ? deprived / (ran + deprived) : 0;
}

static const char *place_of(const struct sighting *sighting)
{
	return (stack_caller(sighting->frames, sighting->depth) ?: sighting->frames)->name;
}

const struct sighting *typical_sighting(const struct background *background, int32_t tid,
					int64_t begin, int64_t end)
{
	const struct sighting *voters[MAX_VOTERS], *best = NULL;
	size_t count = 0, best_votes = 0;

	vec_each(sighting, &background->sightings)
		if (sighting->tid == tid && sighting->time >= begin && sighting->time <= end)
			voters[count++ % MAX_VOTERS] = sighting;
	count = MIN(count, MAX_VOTERS);
	for (size_t i = 0; i < count; i++) {
		size_t votes = 0;

		for (size_t other = 0; other < count; other++)
			votes += same_text(place_of(voters[i]), place_of(voters[other]));
		if (votes > best_votes ||
		    (votes == best_votes && best && voters[i]->depth > best->depth)) {
			best = voters[i];
			best_votes = votes;
		}
	}
	return best;
}

void forget_sightings(struct background *background, int64_t time,
		      bool (*is_needed)(void *context, int32_t tid), void *context)
{
	struct table has_later = {0};
	size_t count = background->sightings.count, first_kept = count;

	for (size_t i = count; i-- > 0;) {
		struct sighting *sighting = &background->sightings.items[i];
		bool is_last = !table_put(&has_later, sighting->tid, background);

		if (sighting->time >= time || (is_last && is_needed(context, sighting->tid)))
			background->sightings.items[--first_kept] = *sighting;
		else
			arena_free(&sighting->arena);
	}
	vec_drop_first(&background->sightings, first_kept);
	table_free(&has_later, NULL);
}

void background_free(struct background *background)
{
	drop_sightings(background, background->sightings.count);
	vec_free(&background->sightings);
	vec_free(&background->pauses);
	vec_free(&background->stops);
	vec_free(&background->throttles);
	vec_free(&background->loads);
	free((char *)background->quota.cgroup);
	drop_shortages(background, background->shortages.count);
	vec_free(&background->shortages);
}
