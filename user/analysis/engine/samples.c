#include "analysis/engine/samples.h"

const char *sample_method(const struct sample *sample)
{
	for (size_t i = 0; i < sample->depth; i++)
		if (frame_is_java(&sample->frames[i]))
			return sample->frames[i].name;
	return NULL;
}

static const char *place_of(const struct sample *sample)
{
	return sample_method(sample) ?: sample->frames[0].name;
}

const struct sample *samples_typical(const struct track *track, int64_t begin, int64_t end,
				     bool in_fault)
{
	VEC(const struct sample *) relevant = {0};
	const struct sample *best = NULL;
	size_t taken = 0, best_votes = 0, best_exact = 0;

	if (!track)
		return NULL;
	vec_each(sample, &track->samples) {
		if (sample->time < begin || sample->time > end || sample->in_fault != in_fault)
			continue;
		taken++;
		if (sample->depth)
			*vec_push(&relevant) = sample;
	}
	vec_each(candidate, &relevant) {
		size_t votes = 0, exact = 0;

		vec_each(other, &relevant) {
			if (!same_text(place_of(*candidate), place_of(*other)))
				continue;
			votes++;
			exact += same_text((*candidate)->frames[0].name, (*other)->frames[0].name);
		}
		if (!best || votes > best_votes ||
		    (votes == best_votes &&
		     (exact > best_exact ||
		      (exact == best_exact && (*candidate)->depth > best->depth)))) {
			best = *candidate;
			best_votes = votes;
			best_exact = exact;
		}
	}
	vec_free(&relevant);
	return 2 * best_votes >= taken ? best : NULL;
}
