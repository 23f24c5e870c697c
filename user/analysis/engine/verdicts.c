#include "analysis/engine/verdicts.h"

#include "analysis/engine/particulars.h"

/* Nobody asks who was behind less than this, and most episodes have no more. */
#define EVIDENCE_FROM_NS (500 * NS_PER_US)

static int32_t largest_holder(const struct inquiry *inquiry)
{
	struct table sums = {0};
	int64_t largest = 0, sum = 0;
	int32_t holder = 0, previous = 0;

	vec_each(piece, &inquiry->path->pieces) {
		int64_t share = inquiry_share(inquiry, piece);

		if (!share)
			continue;
		/* Most paths have one thread for each cause, and never need the table. */
		if (piece->tid != previous) {
			if (sum)
				table_put(&sums, previous, (void *)(intptr_t)sum);
			previous = piece->tid;
			sum = (intptr_t)table_get(&sums, previous);
		}
		sum += share;
		if (sum > largest) {
			largest = sum;
			holder = piece->tid;
		}
	}
	table_free(&sums, NULL);
	return holder;
}

static void find_culprit(struct inquiry *inquiry)
{
	struct verdict *verdict = inquiry->verdict;
	struct step *step = &verdict->step;
	int64_t by_phase[PHASE_COUNT] = {0};
	int64_t estimated = 0;

	step->tid = largest_holder(inquiry);
	step->thread = tracks_name(inquiry->evidence->tracks, step->tid);
	vec_each(piece, &inquiry->path->pieces) {
		int64_t share = culprits_share(inquiry, piece);

		if (!share)
			continue;
		verdict->thread_ns += share;
		estimated += piece->estimated ? share : 0;
		by_phase[piece->phase] += share;
		if (by_phase[piece->phase] > by_phase[step->phase])
			step->phase = piece->phase;
		if (!inquiry->longest || share > inquiry_share(inquiry, inquiry->longest))
			inquiry->longest = piece;
	}
	step->estimated = estimated > verdict->thread_ns / 2;
}

static void add_verdict(struct inquiry inquiry, enum cause cause, bool work)
{
	struct episode *result = inquiry.result;
	struct verdict *verdict = inquiry.verdict += result->verdict_count++;

	verdict->work = work;
	verdict->step.cause = cause;
	verdict->step.ns = work ? result->work_ns : result->cause_ns[cause];
	find_culprit(&inquiry);
	if (verdict->step.ns >= EVIDENCE_FROM_NS)
		particulars_add(&inquiry);
}

static enum cause largest_cause(const int64_t by_cause[CAUSE_COUNT])
{
	enum cause largest = 0;

	for (enum cause cause = 1; cause < CAUSE_COUNT; cause++)
		if (by_cause[cause] > by_cause[largest])
			largest = cause;
	return largest;
}

static void add_up(struct episode *result, const struct critical_path *path)
{
	result->delay_ns = result->work_ns = 0;
	vec_each(piece, &path->pieces) {
		int64_t ns = counted_ns(path, piece);

		*(piece_is_work(piece) ? &result->work_ns : &result->delay_ns) += ns;
		if (!piece_is_work(piece))
			result->cause_ns[piece->cause] += ns;
	}
	result->abnormal =
		result->delay_ns >= ABNORMAL_DELAY_NS ||
		path->starts[PHASE_RESUME] - path->starts[PHASE_REACH] >= ABNORMAL_TOTAL_NS;
}

void verdicts_find(struct inquiry *inquiry)
{
	struct episode *result = inquiry->result;
	int64_t left[CAUSE_COUNT];
	size_t room = 1;

	add_up(result, inquiry->path);
	memcpy(left, result->cause_ns, sizeof(left));
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		room += left[cause] >= ABNORMAL_DELAY_NS;
	result->verdicts = inquiry->verdict =
		arena_alloc(inquiry->arena, room * sizeof(struct verdict));
	if (result->work_ns > left[largest_cause(left)])
		add_verdict(*inquiry, CAUSE_RUNNING, true);
	for (;;) {
		enum cause cause = largest_cause(left);

		if (left[cause] < (result->verdict_count ? ABNORMAL_DELAY_NS : 1))
			return;
		add_verdict(*inquiry, cause, false);
		left[cause] = 0;
	}
}
