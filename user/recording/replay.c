#include "recording/replay.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

#define OPEN_JVMS_MAX 65536

/* False for an event that breaks the order which event.h promises. */
static bool follow(struct replay *replay, const struct event *event)
{
	if ((event->type == EVENT_START) == replay->started)
		return false;
	if (event->type == EVENT_START) {
		replay->started = true;
		replay->is_segment = event->start.segment;
		replay->start_ns = replay->latest_ns = event->time_ns;
	} else if (event->type == EVENT_JVM) {
		if (!event->info.id || replay->open_jvms.count >= OPEN_JVMS_MAX)
			return false;
		table_put(&replay->open_jvms, event->info.id, replay);
	} else if (event->type == EVENT_JVM_GONE) {
		table_remove(&replay->open_jvms, event->jvm);
	}
	replay->latest_ns = MAX(replay->latest_ns, event->time_ns);
	return true;
}

enum replay_status replay_block(struct replay *replay, const void *bytes, size_t size)
{
	struct decoder *decoder = &replay->decoder;
	struct event event;

	decoder->at = bytes;
	decoder->end = decoder->at + size;
	if (!decoder->written_by && !decode_schema(decoder))
		return REPLAY_DAMAGED;
	while (decoder->at < decoder->end) {
		enum decoded decoded = decode_event(decoder, &event);

		if (decoded == DECODED_END)
			return REPLAY_ENDED;
		if (decoded == DECODED_UNKNOWN)
			continue;
		if (decoded == DECODED_DAMAGE || !follow(replay, &event))
			return REPLAY_DAMAGED;
		upgrade_event(&replay->upgrade, replay->format, &event);
		replay->out->event(replay->out, &event);
	}
	return REPLAY_WANTS_MORE;
}

/* Of something that was not read. Frees the text. */
static void note(struct replay *replay, char *text)
{
	struct event event = {
		.type = EVENT_NOTE, .time_ns = replay->latest_ns, .note = {text, true}};

	replay->out->event(replay->out, &event);
	free(text);
}

void replay_finish(struct replay *replay, const char *problem)
{
	const struct decoder *decoder = &replay->decoder;

	if (replay->started && decoder->unknown_events)
		note(replay,
		     xasprintf(
			     "skipped %" PRId64
			     " event%s of kinds that this version lacks: whystw %s made the recording",
			     decoder->unknown_events, PLURAL(decoder->unknown_events),
			     decoder->written_by));
	if (replay->started && problem)
		note(replay, xasprintf("the recording %s; this is its first %s", problem,
				       DURATION(replay->latest_ns - replay->start_ns)));
	if (replay->is_continued && !problem)
		table_free(&replay->open_jvms, NULL);
	table_each(slot, &replay->open_jvms) {
		struct event gone = {
			.type = EVENT_JVM_GONE,
			.jvm = (uint32_t)slot->key,
			.time_ns = replay->latest_ns,
			.gone.throttled_ns = NS_UNKNOWN,
		};

		replay->out->event(replay->out, &gone);
	}
	table_free(&replay->open_jvms, NULL);
	decoder_free(&replay->decoder);
}
