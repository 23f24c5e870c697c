#include "capture/decode/decode.h"

#include "capture/decode/episodes.h"
#include "capture/decode/sleeps.h"
#include "capture/decode/threads.h"

static void dispatch(struct record_decoder *decoder, const struct record *head)
{
	const void *record = head;

	switch (head->type) {
	case RECORD_BEGIN:
		decode_deferred_switch_in(decoder, record);
		return decode_begin(decoder, record);
	case RECORD_SYNC:
	case RECORD_ARRIVED:
	case RECORD_CHECKED:
		return decode_mark(decoder, record);
	case RECORD_BLOCK:
	case RECORD_AWAITED:
		return decode_thread(decoder, record);
	case RECORD_END:
		return decode_end(decoder, record);
	case RECORD_SWITCH_OUT:
		return decode_switch_out(decoder, record);
	case RECORD_SWITCH_IN:
		return decode_switch_in(decoder, record);
	case RECORD_WAKE:
		return decode_wake(decoder, record);
	case RECORD_STATUS:
		return decode_status(decoder, record);
	case RECORD_THROTTLE:
		return decode_throttle(decoder, record);
	case RECORD_RECLAIM:
		return decode_reclaim(decoder, record);
	case RECORD_SAMPLE:
		return decode_sample(decoder, record);
	case RECORD_FILE:
		return sleeps_note_file(decoder, record);
	case RECORD_SIGNAL:
		return sleeps_note_signal(decoder, record);
	default:
		return;
	}
}

void decode_losses(struct record_decoder *decoder, uint32_t lost, int64_t time)
{
	/* The count wraps, and a record from another CPU may carry an older one. */
	int32_t more = (int32_t)(lost - decoder->lost);

	if (more <= 0)
		return;
	decoder->lost = lost;
	open_episodes_doubt(&decoder->open);
	EMIT(decoder, time, EVENT_LOSS, loss, .events = more);
}

void decode_record(struct record_decoder *decoder, const struct record *record)
{
	decode_losses(decoder, record->lost, (int64_t)record->time);
	if (record->flags & OPENS_WINDOW) {
		decoder->opened = (int64_t)record->time;
		EMIT(decoder, record->time, EVENT_WINDOW, window, true);
	}
	dispatch(decoder, record);
	if (record->flags & CLOSES_WINDOW)
		EMIT(decoder, record->time, EVENT_WINDOW, window, false);
}

void record_decoder_free(struct record_decoder *decoder)
{
	open_episodes_free(&decoder->open);
	table_free(&decoder->threads, free);
	table_free(&decoder->pending_files, free);
	table_free(&decoder->files, free);
}
