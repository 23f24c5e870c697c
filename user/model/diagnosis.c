#include "model/diagnosis.h"

#include "base/vec.h"

const char *const health_names[HEALTH_COUNT] = {
	[HEALTH_STUCK] = "stuck",
	[HEALTH_PROBLEM] = "problem",
	[HEALTH_UNKNOWN] = "unknown",
	[HEALTH_GOOD] = "healthy",
};

bool diagnosis_has_blind_spot(const struct diagnosis *diagnosis)
{
	return diagnosis->lost_events || diagnosis->unconfirmed || diagnosis->lacks_stalls ||
	       diagnosis->lacks_threads;
}

double diagnosis_lost_share(const struct diagnosis *diagnosis)
{
	if (diagnosis->duration_ns <= 0)
		return 0;
	return (double)diagnosis->lost_ns / (double)diagnosis->duration_ns;
}

int diagnosis_compare(const struct diagnosis *a, const struct diagnosis *b)
{
	if (a->state != b->state)
		return COMPARE(a->state, b->state);
	if (a->lost_ns != b->lost_ns)
		return COMPARE(b->lost_ns, a->lost_ns);
	return COMPARE(a->jvm->id, b->jvm->id);
}
