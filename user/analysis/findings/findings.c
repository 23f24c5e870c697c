#include "analysis/findings/findings.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/findings/finder.h"
#include "base/table.h"

#define REPORT_PERIOD_NS (10 * NS_PER_S)
/* No class is unloaded or redefined in less. */
#define PAUSE_MIN_NS (100 * NS_PER_US)
/* An event and its pause come in either order, a poll or two apart. */
#define RECENT_PAUSES 256
#define WAITING_EVENTS 32

static const struct finder *const finders[] = {
	&mass_deoptimization, &class_unloading, &class_loading, &tier3_contention, &storms,
};

struct waiting_event {
	int64_t at_ns;
	struct event event; /* one that points to nothing */
};

struct watched {
	struct finder_context context;
	void *states[ARRAY_SIZE(finders)];
	int64_t reported_ns;

	struct pause pauses[RECENT_PAUSES]; /* a ring */
	size_t pause_count;
	struct waiting_event waiting[WAITING_EVENTS]; /* the oldest first */
	size_t waiting_count;
};

struct findings {
	struct sink *next;
	struct table jvms; /* by id */
};

#define UNROLLED _Pragma("GCC unroll 8")

#define CALL_FINDERS(watched, call, ...)                                               \
	do {                                                                           \
		UNROLLED                                                               \
		for (size_t i_ = 0; i_ < ARRAY_SIZE(finders); i_++)                    \
			if (finders[i_]->call)                                         \
				finders[i_]->call((watched)->states[i_], __VA_ARGS__); \
	} while (0)

struct findings *findings_new(struct sink *next)
{
	struct findings *findings = xcalloc(1, sizeof(*findings));

	findings->next = next;
	return findings;
}

static struct watched *watch(struct findings *findings, const struct jvm_info *jvm, int64_t now_ns)
{
	struct watched *watched = xcalloc(1, sizeof(*watched));

	watched->context.sink = findings->next;
	watched->reported_ns = now_ns;
	for (size_t i = 0; i < ARRAY_SIZE(finders); i++)
		watched->states[i] = xcalloc(1, finders[i]->state_size);
	table_put(&findings->jvms, jvm->id, watched);
	return watched;
}

static void forget(void *value)
{
	struct watched *watched = value;

	for (size_t i = 0; i < ARRAY_SIZE(finders); i++)
		free(watched->states[i]);
	free(watched);
}

static bool holds(const struct pause *pause, int64_t at_ns)
{
	return at_ns >= pause->begin_ns &&
	       (uint64_t)at_ns - (uint64_t)pause->begin_ns <= (uint64_t)pause->total_ns;
}

static void stop_waiting(struct watched *watched, size_t index)
{
	memmove(&watched->waiting[index], &watched->waiting[index + 1],
		(--watched->waiting_count - index) * sizeof(*watched->waiting));
}

static void find_its_pause(struct watched *watched, const struct event *event, int64_t at_ns)
{
	for (size_t i = 0; i < MIN(watched->pause_count, RECENT_PAUSES); i++) {
		if (holds(&watched->pauses[i], at_ns)) {
			CALL_FINDERS(watched, event_in_pause, &watched->context, event,
				     &watched->pauses[i]);
			return;
		}
	}
	if (watched->waiting_count == WAITING_EVENTS)
		stop_waiting(watched, 0);
	watched->waiting[watched->waiting_count++] = (struct waiting_event){at_ns, *event};
}

static void remember_pause(struct watched *watched, const struct episode *episode)
{
	struct pause *pause = &watched->pauses[watched->pause_count++ % RECENT_PAUSES];

	*pause = pause_of(episode);
	for (size_t i = 0; i < watched->waiting_count;) {
		if (!holds(pause, watched->waiting[i].at_ns)) {
			i++;
			continue;
		}
		CALL_FINDERS(watched, event_in_pause, &watched->context, &watched->waiting[i].event,
			     pause);
		stop_waiting(watched, i);
	}
}

static void report_periodically(struct findings *findings, int64_t now_ns)
{
	table_each(slot, &findings->jvms) {
		struct watched *watched = slot->value;

		if (now_ns - REPORT_PERIOD_NS < watched->reported_ns)
			continue;
		watched->context.now_ns = watched->reported_ns = now_ns;
		CALL_FINDERS(watched, report, &watched->context, false);
	}
}

void findings_event(struct findings *findings, const struct jvm_info *jvm,
		    const struct event *event, int64_t start_ns)
{
	int64_t now_ns = event->time_ns - start_ns;
	struct watched *watched = jvm ? table_get(&findings->jvms, jvm->id) : NULL;

	if (event->type == EVENT_TICK && findings->next->wishes.endless)
		report_periodically(findings, now_ns);
	if (event->type == EVENT_JVM && jvm && !watched)
		watched = watch(findings, jvm, now_ns);
	if (!watched)
		return;
	watched->context.jvm = jvm;
	watched->context.now_ns = MAX(now_ns, 0);
	if (event->type == EVENT_JVM_GONE) {
		CALL_FINDERS(watched, report, &watched->context, true);
		forget(table_remove(&findings->jvms, jvm->id));
	} else if (event->type == EVENT_INVALIDATED) {
		find_its_pause(watched, event, event->invalidated.at_ns - start_ns);
	} else if (event->type == EVENT_UNLOADED) {
		find_its_pause(watched, event, event->unloaded.at_ns - start_ns);
	} else if (is_finding_event(event->type)) {
		CALL_FINDERS(watched, event, &watched->context, event);
	}
}

void findings_episode(struct findings *findings, const struct episode *episode)
{
	struct watched *watched = table_get(&findings->jvms, episode->jvm->id);

	if (!watched || episode->total_ns < 0)
		return;
	CALL_FINDERS(watched, episode, &watched->context, episode);
	if (episode->kind == KIND_OF_PAUSES && episode->total_ns >= PAUSE_MIN_NS &&
	    episode->has_begin && !episode->jvm->from_log)
		remember_pause(watched, episode);
}

void findings_free(struct findings *findings)
{
	if (!findings)
		return;
	table_free(&findings->jvms, forget);
	free(findings);
}
