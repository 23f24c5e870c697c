#include "capture/decode/episodes.h"

#include "capture/decode/thread_names.h"

/* Stamps come from the JVM's memory, and must not overflow a difference. */
#define LATEST_STAMP (UINT64_C(1) << 60)

_Static_assert((int)PROBED_HANDSHAKE == (int)KIND_HANDSHAKE, "records carry an enum episode_kind");

/* False for a kind that the model does not have. */
static bool split(uint64_t episode, uint8_t *kind, uint64_t *id)
{
	*kind = episode >> EPISODE_ID_BITS;
	*id = episode & ((UINT64_C(1) << EPISODE_ID_BITS) - 1);
	return *kind < KIND_COUNT;
}

static struct underway *find(struct record_decoder *decoder, uint64_t episode)
{
	uint8_t kind;
	uint64_t id;

	return split(episode, &kind, &id) ? open_episodes_find(&decoder->open, kind, id) : NULL;
}

static const char *name_operation(struct record_decoder *decoder, struct operation operation)
{
	return operation.form ? decoder->lookups->operation(decoder, operation) : NULL;
}

void decode_begin(struct record_decoder *decoder, const struct record_begin *record)
{
	const struct record *head = &record->head;
	struct event event;
	struct event_begin *begin = &event.begin;

	*begin = (struct event_begin){.tid = (int32_t)head->tid};
	if (!split(record->episode, &begin->kind, &begin->id))
		return;
	if (kinds[begin->kind].stops_the_world) {
		decoder->vm_thread = begin->tid;
		decoder->safepoints++;
	}
	open_episodes_add(&decoder->open, begin->kind, begin->id, begin->tid, (int64_t)head->time);
	thread_names_see(decoder, head, &record->who, 0);
	begin->operation = name_operation(decoder, record->operation);
	decoder_emit(decoder, &event, EVENT_BEGIN, (int64_t)head->time);
}

void episode_emit_check(struct record_decoder *decoder, struct underway *episode, int64_t time)
{
	EMIT(decoder, time, EVENT_CHECK, check, episode->runner, episode->changes.items,
	     episode->changes.count);
	episode->last_check = time;
	underway_apply_changes(episode);
}

void decode_mark(struct record_decoder *decoder, const struct record_mark *record)
{
	const struct record *head = &record->head;
	struct underway *episode = find(decoder, record->episode);

	if (!episode)
		return;
	if (head->type == RECORD_SYNC)
		episode->synchronized = (int64_t)head->time;
	else if (head->type == RECORD_ARRIVED)
		*vec_push(&episode->changes) = -(int32_t)head->tid;
	else
		episode_emit_check(decoder, episode, (int64_t)head->time);
}

void decode_thread(struct record_decoder *decoder, const struct record_thread *record)
{
	const struct record *head = &record->head;
	struct underway *episode;
	uint8_t kind;
	uint64_t id;

	if (!split(record->episode, &kind, &id))
		return;
	thread_names_see(decoder, head, &record->who, record->java_thread);
	if (head->type == RECORD_BLOCK)
		EMIT(decoder, head->time, EVENT_BLOCK, block, (int32_t)head->tid, record->awaited,
		     kind);
	else if (record->awaited && (episode = open_episodes_find(&decoder->open, kind, id)))
		*vec_push(&episode->changes) = (int32_t)head->tid;
}

static int64_t plausible(uint64_t stamp)
{
	return stamp < LATEST_STAMP ? (int64_t)stamp : 0;
}

struct event_end decode_stamps(struct record_decoder *decoder, const struct stamps *stamps,
			       struct operation operation)
{
	return (struct event_end){
		.operation = name_operation(decoder, operation),
		.begin_ns = plausible(stamps->begin),
		.sync_ns = plausible(stamps->sync),
		.cleanup_ns = plausible(stamps->cleanup),
		.leave_ns = plausible(stamps->leave),
		.end_ns = plausible(stamps->end),
	};
}

void episode_emit_end(struct record_decoder *decoder, const struct event_end *end, int64_t time)
{
	struct underway *episode = open_episodes_find(&decoder->open, end->kind, end->id);

	if (kinds[end->kind].stops_the_world) {
		/*
		 * No news: ID 0 is whatever the JVM had last before the trace, and any other end
		 * may have been read from the JVM before its record came.
		 */
		if (!episode && (!end->id || end->id == decoder->last_ended))
			return;
		decoder->last_ended = end->id;
	}
	open_episodes_close(&decoder->open, end->kind, end->id);
	decoder_emit(decoder, &(struct event){.end = *end}, EVENT_END, time);
}

void decode_end(struct record_decoder *decoder, const struct record_end *record)
{
	struct event_end end = decode_stamps(decoder, &record->stamps, record->operation);

	end.tid = (int32_t)record->head.tid;
	if (split(record->episode, &end.kind, &end.id))
		episode_emit_end(decoder, &end, (int64_t)record->head.time);
}
