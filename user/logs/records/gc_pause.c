#include "logs/records/gc_pause.h"

#include "model/collection_merge.h"

void gc_cause_set(char cause[GC_CAUSE_SIZE], const char *text)
{
	size_t length = text ? strnlen(text, GC_CAUSE_SIZE - 1) : 0;

	memcpy(cause, text ? text : "", length);
	cause[length] = '\0';
}

void gc_pause_reset(struct gc_pause *pause, int64_t id)
{
	pause->gc = no_collection;
	pause->cause[0] = '\0';
	pause->id = id;
	pause->ns = NS_UNKNOWN;
	pause->begun = pause->stamped_at_end = false;
	pause->stamp = LOG_STAMP_NONE;
	pause->generations = 0;
	pause->known_phases = 0;
}

static int64_t time_in(const struct gc_pause *pause, enum gc_phase phase)
{
	return pause->known_phases >> phase & 1 ? pause->phase_ns[phase] : 0;
}

void gc_pause_add_phase(struct gc_pause *pause, unsigned phase, int64_t ns)
{
	unsigned index = phase & ~WHOLE_PHASE;
	int64_t so_far_ns = time_in(pause, index);

	pause->phase_ns[index] =
		phase & WHOLE_PHASE ? MAX(so_far_ns, ns) : add_saturating(so_far_ns, ns);
	pause->known_phases |= 1U << index;
}

void gc_pause_append(struct gc_pause *pause, const struct gc_pause *later)
{
	collection_append(&pause->gc, &later->gc);
	if (later->ns > pause->ns)
		pause->gc.workers = later->gc.workers;
	pause->ns += later->ns;
	for (unsigned phases = later->known_phases; phases; phases &= phases - 1)
		gc_pause_add_phase(pause, __builtin_ctz(phases),
				   later->phase_ns[__builtin_ctz(phases)]);
}

/* Some phases are logged inside another, whose time holds theirs. */
static int64_t own_time_in(const struct gc_pause *pause, enum gc_phase phase)
{
	int64_t ns = MIN(time_in(pause, phase), pause->ns);

	if (phase == GC_ROOTS)
		return ns - time_in(pause, GC_THREAD_STACKS);
	if (phase != GC_MARK || pause->gc.kind != COLLECTION_FULL)
		return ns;
	return ns - add_saturating(add_saturating(time_in(pause, GC_REFERENCES),
						  time_in(pause, GC_WEAK_TABLES)),
				   time_in(pause, GC_CLASS_UNLOADING));
}

static size_t insert_by_size(struct gc_phase_time *ranked, size_t count, struct gc_phase_time phase)
{
	size_t index = count;

	if (phase.ns <= 0)
		return count;
	for (; index && ranked[index - 1].ns < phase.ns; index--)
		ranked[index] = ranked[index - 1];
	ranked[index] = phase;
	return count + 1;
}

/* None, unless the log explains half of the pause: the largest might be one that it leaves out. */
static size_t rank_phases(struct gc_pause *pause)
{
	int64_t rest_ns = pause->ns;
	size_t count = 0;

	for (unsigned phases = pause->known_phases; phases; phases &= phases - 1) {
		struct gc_phase_time phase = {.phase = __builtin_ctz(phases)};

		phase.ns = own_time_in(pause, phase.phase);
		rest_ns -= MAX(phase.ns, 0);
		count = insert_by_size(pause->ranked, count, phase);
	}
	if (!count || rest_ns > pause->ns / 2)
		return 0;
	return insert_by_size(pause->ranked, count, (struct gc_phase_time){GC_OTHER, rest_ns});
}

void gc_pause_report(struct gc_pause *pause, struct collection *gc)
{
	if (pause->gc.kind == COLLECTION_NONE)
		return;
	*gc = pause->gc;
	gc->cause = pause->cause[0] ? pause->cause : NULL;
	gc->phase_count = rank_phases(pause);
	gc->phases = gc->phase_count ? pause->ranked : NULL;
}
