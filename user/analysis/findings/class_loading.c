/* What loading, linking, verifying and initialising classes costs, by the JVM's own account. */
#include "analysis/findings/finder.h"

/* For a JVM that was already running, all three. */
#define MIN_CLASSES 200
#define MIN_NS (50 * NS_PER_MS)
#define MIN_PERCENT 1

#define START_UP_NS (60 * NS_PER_S)

static const char *const logged_labels[LINKING_ACTIVITIES] = {
	[LINKING_CLINIT] = "clinit",
	[LINKING_METHODS] = "link methods",
	[LINKING_ADAPTERS] = "method adapters",
	[LINKING_INVOKEDYNAMIC] = "invokedynamic",
	[LINKING_INVOKEHANDLE] = "invokehandle",
	[LINKING_METHOD_HANDLE] = "CP_MethodHandle",
	[LINKING_METHOD_TYPE] = "CP_MethodType",
};

struct readings {
	/* Its counters. */
	bool has_reading, starting;
	struct event_loading before, latest;
	int64_t since_ns;
	/* Its log, which has a block of totals at start-up and another at exit. */
	struct {
		bool is_known;
		int64_t ns, count;
	} logged[LINKING_ACTIVITIES];
};

static void note_counters(struct readings *seen, const struct event_loading *counters,
			  int64_t now_ns)
{
	seen->latest = *counters;
	if (seen->has_reading)
		return;
	seen->has_reading = true;
	seen->starting = counters->launched;
	seen->since_ns = now_ns;
	if (!seen->starting)
		seen->before = *counters;
}

static void note_logged_row(struct readings *seen, const struct event_log_linking *row)
{
	for (size_t i = 0; i < LINKING_ACTIVITIES; i++) {
		if (!same_text(row->activity, logged_labels[i]) || row->ns < 0 || row->count < 0)
			continue;
		seen->logged[i].is_known = true;
		seen->logged[i].ns = row->ns;
		seen->logged[i].count = row->count;
	}
}

static void note_event(void *state, const struct finder_context *context, const struct event *event)
{
	if (event->type == EVENT_LOADING)
		note_counters(state, &event->loading, context->now_ns);
	else if (event->type == EVENT_LOG_LINKING)
		note_logged_row(state, &event->log_linking);
}

static int64_t time_after_loading(const struct event_loading *cost)
{
	return add_saturating(add_saturating(cost->link_ns, cost->verify_ns), cost->initialize_ns);
}

static struct event_loading growth(const struct readings *seen)
{
	struct event_loading cost = seen->latest;

#define SUBTRACT(counter) cost.counter = MAX(cost.counter - seen->before.counter, 0)
	SUBTRACT(loaded);
	SUBTRACT(shared);
	SUBTRACT(linked);
	SUBTRACT(verified);
	SUBTRACT(initialized);
	SUBTRACT(total_ns);
	SUBTRACT(link_ns);
	SUBTRACT(verify_ns);
	SUBTRACT(initialize_ns);
	SUBTRACT(boot_ns);
	SUBTRACT(archive_ns);
#undef SUBTRACT
	cost.launched = seen->starting;
	cost.shared = MIN(cost.shared, cost.loaded);
	/*
	 * After JDK 8 the JVM's total has the boot loader only where something else called it. And
	 * the counters are not read at one instant. The whole is no less than any set of its parts.
	 */
	cost.total_ns = MAX(cost.total_ns, time_after_loading(&cost));
	cost.total_ns = MAX(cost.total_ns, MAX(cost.boot_ns, cost.archive_ns));
	return cost;
}

/* Returns whether the counters have anything to say. */
static bool take_counters(struct readings *seen, struct loading *found, int64_t now_ns, bool last)
{
	struct event_loading cost = growth(seen);
	int64_t window_ns = now_ns - seen->since_ns;

	if (!seen->has_reading || (seen->starting && !last && window_ns < START_UP_NS))
		return false;
	seen->starting = false;
	seen->before = seen->latest;
	seen->since_ns = now_ns;
	if (!cost.launched && (cost.loaded < MIN_CLASSES || cost.total_ns < MIN_NS ||
			       cost.total_ns < window_ns / 100 * MIN_PERCENT))
		return false;
	found->cost = cost;
	found->window_ns = window_ns;
	found->load_ns = cost.total_ns - time_after_loading(&cost);
	found->shared_percent = percent(cost.shared, cost.loaded);
	found->uses_cds = seen->latest.shared > 0;
	return true;
}

static bool take_logged_rows(const struct readings *seen, struct loading *found)
{
	bool any = false;

	for (size_t i = 0; i < LINKING_ACTIVITIES; i++) {
		if (!seen->logged[i].is_known)
			continue;
		found->logged[i].ns = seen->logged[i].ns;
		found->logged[i].count = seen->logged[i].count;
		any = true;
	}
	return any;
}

static void report(void *state, const struct finder_context *context, bool last)
{
	struct finding finding = finding_blank(context->jvm, "class-loading", FINDING_LOADING);
	bool has_counters = take_counters(state, &finding.loading, context->now_ns, last);
	bool has_rows = last && take_logged_rows(state, &finding.loading);

	if (has_counters || has_rows)
		sink_call(context->sink, finding, &finding);
}

const struct finder class_loading = {
	.state_size = sizeof(struct readings),
	.event = note_event,
	.report = report,
};
