#include "analysis/join/log_stage.h"

#include "analysis/findings/log_findings.h"
#include "analysis/join/log_episode.h"
#include "analysis/join/log_join.h"
#include "base/table.h"

struct logged_jvm {
	struct log_join *join; /* where its log is followed */
	struct log_findings findings;
};

struct log_stage {
	struct sink *next;
	struct table jvms; /* by id */
	struct arena scratch;
};

struct log_stage *log_stage_new(struct sink *next)
{
	struct log_stage *stage = xcalloc(1, sizeof(*stage));

	stage->next = next;
	return stage;
}

static struct logged_jvm *find(const struct log_stage *stage, const struct jvm_info *jvm)
{
	return stage->jvms.count ? table_get(&stage->jvms, jvm->id) : NULL;
}

static struct logged_jvm *add(struct log_stage *stage, const struct jvm_info *jvm)
{
	struct logged_jvm *state = xcalloc(1, sizeof(*state));

	table_put(&stage->jvms, jvm->id, state);
	return state;
}

static void forget(void *value)
{
	struct logged_jvm *state = value;

	log_join_free(state->join);
	free(state);
}

static void tell_joins(struct log_stage *stage, const struct event *event, int64_t start_ns)
{
	table_each(slot, &stage->jvms) {
		struct log_join *join = ((struct logged_jvm *)slot->value)->join;

		if (join && event->type == EVENT_TICK)
			log_join_tick(join, event->time_ns - start_ns);
		else if (join && event->loss.events && (!event->jvm || event->jvm == slot->key))
			log_join_loss(join);
	}
}

static void finish(struct log_stage *stage, const struct jvm_info *jvm, struct logged_jvm *state)
{
	if (state->join)
		log_join_finish(state->join);
	log_findings_report(&state->findings, &(struct subject){.jvm = jvm, .sink = stage->next});
	forget(table_remove(&stage->jvms, jvm->id));
}

void log_stage_event(struct log_stage *stage, const struct jvm_info *jvm, const struct event *event,
		     int64_t start_ns)
{
	if (event->type == EVENT_TICK || event->type == EVENT_LOSS) {
		tell_joins(stage, event, start_ns);
		return;
	}
	if (!jvm)
		return;

	struct logged_jvm *state = find(stage, jvm);
	struct log_join *join = state ? state->join : NULL;

	if (event->type == EVENT_LOGGED && jvm->from_log) {
		if (state && state->findings.pending_ns)
			log_findings_add(&state->findings, event, start_ns);
		log_episode_emit(stage->next, jvm, &event->logged, start_ns, &stage->scratch);
	} else if (event->type == EVENT_LOGGED && join) {
		log_join_line(join, &event->logged, start_ns);
	} else if (event->type == EVENT_LOG_GAP && join) {
		log_join_gap(join, event->log_gap.messages);
	} else if (event->type == EVENT_LOG_FOLLOWED && !join) {
		state = state ? state : add(stage, jvm);
		state->join = log_join_new(stage->next, jvm, event->log_followed.path);
	} else if (event->type == EVENT_LOG_UNLOADING || event->type == EVENT_LOG_LINKING) {
		state = state ? state : add(stage, jvm);
		log_findings_add(&state->findings, event, start_ns);
	} else if (event->type == EVENT_JVM_GONE && state) {
		finish(stage, jvm, state);
	}
}

void log_stage_traced(struct log_stage *stage, const struct episode *episode)
{
	struct logged_jvm *state = find(stage, episode->jvm);

	if (state && state->join && episode->kind == KIND_OF_PAUSES && !episode_is_open(episode))
		log_join_traced(state->join, episode);
	else
		sink_call(stage->next, episode, episode);
}

void log_stage_free(struct log_stage *stage)
{
	if (!stage)
		return;
	table_free(&stage->jvms, forget);
	arena_free(&stage->scratch);
	free(stage);
}
