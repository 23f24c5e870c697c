#include "analysis/engine/unfinished.h"

#include "analysis/engine/cost.h"
#include "model/operation.h"

/* Its threads run again, and its runner needs only a CPU to end it. So nobody is stuck. */
static bool is_all_but_over(const struct evidence *evidence, const struct open_episode *episode)
{
	const struct track *runner = tracks_find(evidence->tracks, episode->tid);

	return episode->all_resumed && (!runner || vec_last(&runner->spans)->state != SPAN_ASLEEP);
}

static struct episode *explain_open(struct explainer *explainer, const struct evidence *evidence,
				    struct open_episode *episode, int64_t now)
{
	struct episode *result = explain(explainer, evidence, episode, now);

	result->open_ns = MAX(now - episode_begin(episode), 0);
	result->stuck = episode->before_trace || result->open_ns >= STUCK_NS;
	result->abnormal |= result->open_ns >= ABNORMAL_TOTAL_NS;
	episode->reported_open = true;
	if (episode->has_gap)
		cost_estimate(result);
	return result;
}

struct episode *explain_still_open(struct explainer *explainer, const struct evidence *evidence,
				   struct open_episode *episode, int64_t now)
{
	if (is_all_but_over(evidence, episode))
		return NULL;
	return explain_open(explainer, evidence, episode, now);
}

/* A JVM's ordinary exit is a pause that never ends, too. */
static bool died_in(const struct open_episode *episode, const struct event_jvm_gone *gone)
{
	return gone->killed_ns >= episode->probed ||
	       (episode->reported_open && episode->operation &&
		!(operation_info(episode->operation)->traits & OPERATION_EXITS));
}

static struct episode *explain_death(struct explainer *explainer, const struct evidence *evidence,
				     struct open_episode *episode, int64_t now,
				     const struct event_jvm_gone *gone)
{
	bool was_killed = gone->killed_ns >= episode->probed;
	struct episode *result = explain_open(explainer, evidence, episode,
					      was_killed ? MIN(gone->killed_ns, now) : now);

	result->died = true;
	result->stuck = result->open_ns >= ABNORMAL_TOTAL_NS;
	result->killer = was_killed ? &gone->killer : NULL;
	return result;
}

struct episode *explain_left_behind(struct explainer *explainer, const struct evidence *evidence,
				    struct open_episode *episode, int64_t now,
				    const struct event_jvm_gone *gone)
{
	if (episode->ended || is_all_but_over(evidence, episode))
		return explain(explainer, evidence, episode, now);
	if (gone->exited && died_in(episode, gone))
		return explain_death(explainer, evidence, episode, now, gone);
	if (gone->exited) {
		episode->has_gap = true;
		return explain(explainer, evidence, episode, now);
	}
	if (episode->reported_open)
		return NULL;
	/* A trace that ends in order has looked at it; this one broke off. */
	episode->has_gap |= now - episode->probed < STUCK_NS;
	return explain_open(explainer, evidence, episode, now);
}
