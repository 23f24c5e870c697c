#include "analysis/log_owner.h"

#include "analysis/analysis.h"

/* The traced JVMs of a recording. */
struct census {
	struct event_sink sink;
	VEC(uint32_t) jvms;
};

/* Counts how many safepoints of one JVM the log is joined to. */
struct trial {
	struct event_sink filter, *analysis;
	struct sink view;
	uint32_t jvm;
	size_t joined;
};

static void count_jvm(struct event_sink *sink, const struct event *event)
{
	struct census *census = container_of(sink, struct census, sink);

	if (event->type == EVENT_JVM && !event->info.from_log)
		*vec_push(&census->jvms) = event->jvm;
}

static void skip_other_jvms(struct event_sink *sink, const struct event *event)
{
	struct trial *trial = container_of(sink, struct trial, filter);

	if (event->type != EVENT_JVM || event->jvm == trial->jvm)
		trial->analysis->event(trial->analysis, event);
}

static void count_joined(struct sink *view, const struct episode *safepoint)
{
	container_of(view, struct trial, view)->joined += safepoint->log_matched;
}

static int try_jvm(struct log_pairing *pairing, uint32_t jvm, size_t *joined)
{
	struct trial trial = {.filter.event = skip_other_jvms,
			      .view = {.wishes.endless = true, .episode = count_joined},
			      .jvm = jvm};
	struct analysis *analysis = analysis_new(&trial.view);

	trial.analysis = analysis_input(analysis);

	int error = pairing->replay(pairing, jvm, &trial.filter);

	analysis_free(analysis);
	*joined = trial.joined;
	return error;
}

int log_owner_find(struct log_pairing *pairing, struct log_owner *owner)
{
	struct census census = {.sink.event = count_jvm};
	int error = pairing->replay(pairing, 0, &census.sink);

	*owner = (struct log_owner){.candidates = census.jvms.count};
	if (census.jvms.count == 1)
		owner->jvm = census.jvms.items[0];
	for (size_t i = 0; !error && census.jvms.count > 1 && i < census.jvms.count; i++) {
		size_t joined;

		error = try_jvm(pairing, census.jvms.items[i], &joined);
		if (joined >= owner->joined)
			owner->jvm = joined > owner->joined ? census.jvms.items[i] : 0;
		owner->joined = MAX(owner->joined, joined);
	}
	vec_free(&census.jvms);
	return error;
}
