#include "analysis/join/log_stage.h"

#include <stdlib.h>

#include "analysis/join/collection_join.h"
#include "analysis/join/log_episode.h"
#include "analysis/join/log_join.h"
#include "analysis/join/log_stall.h"
#include "base/table.h"

/* A traced JVM whose log is followed. Its safepoints go through each join that it has. */
struct followed {
	struct collection_join collections;
	char *gc_path; /* NULL without a GC log */
	struct sink between;
	struct log_join *safepoints; /* NULL without a safepoint log */
	struct sink *next;
};

struct log_stage {
	struct sink *next;
	struct table followed; /* by the JVM's id */
	struct arena scratch;
};

struct log_stage *log_stage_new(struct sink *next)
{
	struct log_stage *stage = xcalloc(1, sizeof(*stage));

	stage->next = next;
	return stage;
}

static struct followed *find(const struct log_stage *stage, const struct jvm_info *jvm)
{
	return stage->followed.count ? table_get(&stage->followed, jvm->id) : NULL;
}

static void join_safepoint(struct sink *between, const struct episode *safepoint)
{
	struct followed *followed = container_of(between, struct followed, between);

	if (followed->safepoints)
		log_join_traced(followed->safepoints, safepoint);
	else
		sink_call(followed->next, episode, safepoint);
}

static void follow(struct log_stage *stage, const struct jvm_info *jvm,
		   const struct event_log_followed *log)
{
	struct followed *followed = find(stage, jvm);

	if (!followed) {
		followed = xcalloc(1, sizeof(*followed));
		followed->between.episode = join_safepoint;
		followed->next = stage->next;
		table_put(&stage->followed, jvm->id, followed);
	}
	if (log->gc_only && !followed->gc_path) {
		followed->gc_path = xstrdup(log->path);
		followed->collections.tally = (struct log_tally){
			.jvm = jvm, .sink = &followed->between, .path = followed->gc_path};
	} else if (!log->gc_only && !followed->safepoints) {
		followed->safepoints = log_join_new(stage->next, jvm, log->path);
	}
}

static void forget(void *value)
{
	struct followed *followed = value;

	collection_join_free(&followed->collections);
	log_join_free(followed->safepoints);
	free(followed->gc_path);
	free(followed);
}

/* A GC log has lines for only some safepoints, so it disagrees only if none of them fits. */
static void finish(struct followed *followed)
{
	struct log_tally *tally = &followed->collections.tally;

	collection_join_finish(&followed->collections);
	tally->sink = followed->next;
	if (followed->safepoints)
		log_join_finish(followed->safepoints);
	else if (tally->lines)
		log_mismatch_summary(tally);
}

static void tell_all(struct log_stage *stage, const struct event *event, int64_t start_ns)
{
	table_each(slot, &stage->followed) {
		struct followed *followed = slot->value;

		if (event->type == EVENT_TICK)
			collection_join_tick(&followed->collections, event->time_ns - start_ns);
		if (!followed->safepoints)
			continue;
		if (event->type == EVENT_TICK)
			log_join_tick(followed->safepoints, event->time_ns - start_ns);
		else if (event->loss.events && (!event->jvm || event->jvm == slot->key))
			log_join_loss(followed->safepoints);
	}
}

static void join_line(struct followed *followed, const struct event_logged *line, int64_t start_ns)
{
	if (line->gc_only && followed->gc_path)
		collection_join_line(&followed->collections, line, start_ns);
	else if (!line->gc_only && followed->safepoints)
		log_join_line(followed->safepoints, line, start_ns);
}

void log_stage_logged(struct log_stage *stage, const struct jvm_info *jvm,
		      const struct event_logged *logged, int64_t start_ns)
{
	struct followed *followed;

	if (jvm->from_log)
		log_episode_emit(stage->next, jvm, logged, start_ns, &stage->scratch);
	else if ((followed = find(stage, jvm)))
		join_line(followed, logged, start_ns);
}

void log_stage_event(struct log_stage *stage, const struct jvm_info *jvm, const struct event *event,
		     int64_t start_ns)
{
	if (event->type == EVENT_TICK || event->type == EVENT_LOSS)
		return tell_all(stage, event, start_ns);
	if (!jvm)
		return;

	struct followed *followed = find(stage, jvm);

	if (event->type == EVENT_LOG_STALL && jvm->from_log) {
		log_stall_emit(stage->next, jvm, &event->log_stall, start_ns, &stage->scratch);
	} else if (event->type == EVENT_LOG_FOLLOWED) {
		follow(stage, jvm, &event->log_followed);
	} else if (followed && event->type == EVENT_JVM_GONE) {
		finish(followed);
		forget(table_remove(&stage->followed, jvm->id));
	} else if (followed && followed->safepoints && event->type == EVENT_LOG_GAP) {
		log_join_gap(followed->safepoints, event->log_gap.messages);
	}
}

void log_stage_traced(struct log_stage *stage, const struct episode *episode)
{
	struct followed *followed = find(stage, episode->jvm);

	if (!followed || episode->kind != KIND_OF_PAUSES || episode_is_open(episode))
		sink_call(stage->next, episode, episode);
	else if (followed->gc_path)
		collection_join_traced(&followed->collections, episode);
	else
		join_safepoint(&followed->between, episode);
}

void log_stage_free(struct log_stage *stage)
{
	if (!stage)
		return;
	table_free(&stage->followed, forget);
	arena_free(&stage->scratch);
	free(stage);
}
