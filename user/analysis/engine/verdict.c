#include "analysis/engine/verdict.h"

#include "analysis/advice.h"
#include "analysis/engine/detail.h"

/* Nobody asks who was behind less than this, and most safepoints have no more. */
#define DETAILED_FROM_NS (500 * NS_PER_US)

static bool is_work(const struct piece *piece)
{
	return piece->cause == CAUSE_RUNNING &&
	       (piece->phase == PHASE_CLEANUP || piece->phase == PHASE_AT);
}

static int64_t counted_ns(const struct critical_path *path, const struct piece *piece)
{
	if (piece->unobserved || piece->phase == PHASE_RESUME)
		return 0;
	if (piece->phase == PHASE_LEAVE)
		return overlap(piece->begin, piece->end, piece->begin, path->all_resumed);
	return piece_ns(piece);
}

int64_t inquiry_share(const struct inquiry *inquiry, const struct piece *piece)
{
	const struct verdict *verdict = inquiry->verdict;

	if (piece->cause != verdict->step.cause || is_work(piece) != verdict->work)
		return 0;
	return counted_ns(inquiry->path, piece);
}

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
		int64_t share = piece->tid == step->tid ? inquiry_share(inquiry, piece) : 0;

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

static void add_verdict(struct episode *safepoint, struct inquiry inquiry, enum cause cause,
			bool work)
{
	inquiry.verdict += safepoint->verdict_count++;
	inquiry.verdict->work = work;
	inquiry.verdict->step.cause = cause;
	inquiry.verdict->step.ns = work ? safepoint->work_ns : safepoint->cause_ns[cause];
	find_culprit(&inquiry);
	if (inquiry.verdict->step.ns >= DETAILED_FROM_NS)
		detail_add(&inquiry);
	if (safepoint->abnormal && inquiry.verdict->step.ns >= DETAILED_FROM_NS)
		inquiry.verdict->advice = advice_for(&inquiry);
}

static enum cause largest_cause(const int64_t by_cause[CAUSE_COUNT])
{
	enum cause largest = 0;

	for (enum cause cause = 1; cause < CAUSE_COUNT; cause++)
		if (by_cause[cause] > by_cause[largest])
			largest = cause;
	return largest;
}

void verdicts_find(struct episode *safepoint, struct arena *arena, const struct evidence *evidence,
		   const struct open_episode *episode, const struct critical_path *path)
{
	int64_t left[CAUSE_COUNT];
	size_t room = 1;

	safepoint->delay_ns = safepoint->work_ns = 0;
	vec_each(piece, &path->pieces) {
		int64_t ns = counted_ns(path, piece);

		*(is_work(piece) ? &safepoint->work_ns : &safepoint->delay_ns) += ns;
		if (!is_work(piece))
			safepoint->cause_ns[piece->cause] += ns;
	}
	safepoint->abnormal =
		safepoint->delay_ns >= ABNORMAL_DELAY_NS ||
		path->starts[PHASE_RESUME] - path->starts[PHASE_REACH] >= ABNORMAL_TOTAL_NS;
	memcpy(left, safepoint->cause_ns, sizeof(left));
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		room += left[cause] >= ABNORMAL_DELAY_NS;

	struct inquiry inquiry = {
		.evidence = evidence,
		.episode = episode,
		.path = path,
		.safepoint = safepoint,
		.arena = arena,
		.verdict = arena_alloc(arena, room * sizeof(struct verdict)),
	};

	safepoint->verdicts = inquiry.verdict;
	if (safepoint->work_ns > left[largest_cause(left)])
		add_verdict(safepoint, inquiry, CAUSE_RUNNING, true);
	for (;;) {
		enum cause cause = largest_cause(left);

		if (left[cause] < (safepoint->verdict_count ? ABNORMAL_DELAY_NS : 1))
			return;
		add_verdict(safepoint, inquiry, cause, false);
		left[cause] = 0;
	}
}
