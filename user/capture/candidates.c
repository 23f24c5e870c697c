#include "capture/candidates.h"

#define MAX_CANDIDATES 4096
#define SHORTEST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (300 * NS_PER_S)

void candidates_add(struct candidates *candidates, pid_t pid, int64_t now)
{
	vec_each(candidate, &candidates->fresh)
		if (candidate->pid == pid)
			return;
	vec_each(candidate, &candidates->put_off) {
		if (candidate->pid == pid) {
			candidate->due = now;
			return;
		}
	}
	if (candidates->fresh.count + candidates->put_off.count < MAX_CANDIDATES)
		*vec_push(&candidates->fresh) = (struct candidate){.pid = pid, .since = now};
}

/* Each failure is reported, so those are tried ever more rarely. */
static struct candidate put_off(struct candidate candidate, enum trial trial, int64_t now)
{
	int64_t pause_ns = trial == TRIAL_FAILED_FOR_NOW ? 2 * candidate.pause_ns : 0;

	candidate.pause_ns = MIN(MAX(pause_ns, SHORTEST_PAUSE_NS), LONGEST_PAUSE_NS);
	candidate.due = now + candidate.pause_ns;
	return candidate;
}

static void try_put_off(struct candidates *candidates, int64_t now)
{
	size_t kept = 0;

	vec_each(candidate, &candidates->put_off) {
		if (now >= candidate->due) {
			enum trial trial = candidates->attempt(candidates, candidate->pid);

			if (trial == TRIAL_SETTLED || trial == TRIAL_NO_JVM_YET)
				continue;
			*candidate = put_off(*candidate, trial, now);
		}
		candidates->put_off.items[kept++] = *candidate;
	}
	candidates->put_off.count = kept;
}

void candidates_try(struct candidates *candidates, int64_t now)
{
	size_t kept = 0;

	try_put_off(candidates, now);
	vec_each(candidate, &candidates->fresh) {
		enum trial trial = candidates->attempt(candidates, candidate->pid);
		bool has_time = now - candidate->since < STARTUP_NS;
		bool is_late = trial == TRIAL_STARTING && !has_time;

		if (is_late)
			candidates->is_late(candidates, candidate->pid);
		if (is_late || trial == TRIAL_FAILED_FOR_NOW)
			*vec_push(&candidates->put_off) = put_off(*candidate, trial, now);
		else if (trial != TRIAL_SETTLED && has_time)
			candidates->fresh.items[kept++] = *candidate;
	}
	candidates->fresh.count = kept;
}

void candidates_free(struct candidates *candidates)
{
	vec_free(&candidates->fresh);
	vec_free(&candidates->put_off);
}
