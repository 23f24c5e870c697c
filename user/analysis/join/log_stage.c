#include "analysis/join/log_stage.h"

#include "analysis/join/log_episode.h"
#include "analysis/join/log_join.h"
#include "base/table.h"

struct log_stage {
	struct sink *next;
	struct table joins; /* by the id of a JVM whose log is followed */
	struct arena scratch;
};

struct log_stage *log_stage_new(struct sink *next)
{
	struct log_stage *stage = xcalloc(1, sizeof(*stage));

	stage->next = next;
	return stage;
}

static struct log_join *find(const struct log_stage *stage, const struct jvm_info *jvm)
{
	return stage->joins.count ? table_get(&stage->joins, jvm->id) : NULL;
}

static void forget(void *join)
{
	log_join_free(join);
}

static void tell_joins(struct log_stage *stage, const struct event *event, int64_t start_ns)
{
	table_each(slot, &stage->joins) {
		if (event->type == EVENT_TICK)
			log_join_tick(slot->value, event->time_ns - start_ns);
		else if (event->loss.events && (!event->jvm || event->jvm == slot->key))
			log_join_loss(slot->value);
	}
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

	struct log_join *join = find(stage, jvm);

	if (event->type == EVENT_LOGGED && jvm->from_log) {
		log_episode_emit(stage->next, jvm, &event->logged, start_ns, &stage->scratch);
	} else if (event->type == EVENT_LOGGED && join) {
		log_join_line(join, &event->logged, start_ns);
	} else if (event->type == EVENT_LOG_GAP && join) {
		log_join_gap(join, event->log_gap.messages);
	} else if (event->type == EVENT_LOG_FOLLOWED && !join) {
		table_put(&stage->joins, jvm->id,
			  log_join_new(stage->next, jvm, event->log_followed.path));
	} else if (event->type == EVENT_JVM_GONE && join) {
		log_join_finish(join);
		forget(table_remove(&stage->joins, jvm->id));
	}
}

void log_stage_traced(struct log_stage *stage, const struct episode *episode)
{
	struct log_join *join = find(stage, episode->jvm);

	if (join && episode->kind == KIND_OF_PAUSES && !episode_is_open(episode))
		log_join_traced(join, episode);
	else
		sink_call(stage->next, episode, episode);
}

void log_stage_free(struct log_stage *stage)
{
	if (!stage)
		return;
	table_free(&stage->joins, forget);
	arena_free(&stage->scratch);
	free(stage);
}
