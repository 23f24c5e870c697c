#include "flight/recorder.h"

#include <errno.h>

#include "base/diag.h"
#include "flight/folder.h"
#include "flight/preamble.h"
#include "flight/thinner.h"
#include "recording/copy.h"
#include "recording/fields.h"

/* A question about one minute reads three segments twice, so they are small. */
#define LARGEST_SEGMENT (1 << 20)
#define FEWEST_SEGMENTS 16
#define RETRY_NS (2 * NS_PER_S)

struct flight_recorder {
	struct thinner *thinner;
	struct event_sink thinned;
	char *path;
	struct folder folder;
	struct preamble preamble;

	struct arena arena; /* for `start` */
	struct event start; /* of the trace */
	int64_t now_ns;	    /* of the last tick */

	struct recording_writer *writer; /* NULL: no segment is open */
	uint32_t segments;		 /* that it has begun, or tried to */
	int64_t full_at;		 /* the size at which this one is */
	int error;			 /* why nothing is being written */
	int64_t retry_ns;
};

static void note_outcome(struct flight_recorder *recorder, int error)
{
	if (error && !recorder->error)
		diag_warn("cannot record into %s: %s. What is there is kept, and it will try again",
			  recorder->path, strerror(-error));
	else if (!error && recorder->error)
		diag_info("Recording into %s again.", recorder->path);
	recorder->error = error;
	recorder->retry_ns = recorder->now_ns + RETRY_NS;
}

static void end_segment(struct flight_recorder *recorder)
{
	int error = recording_close(recorder->writer);
	int close_error = folder_end_segment(&recorder->folder);

	recorder->writer = NULL;
	if (error || close_error)
		note_outcome(recorder, error ?: close_error);
}

static int64_t segment_bytes(const struct flight_recorder *recorder)
{
	return vec_last(&recorder->folder.segments)->bytes;
}

static void begin_segment(struct flight_recorder *recorder)
{
	struct event start = recorder->start;

	start.time_ns = recorder->now_ns;
	start.start.series = (uint64_t)start.start.wall_ns;
	start.start.segment = ++recorder->segments;
	if (start.start.wall_ns != NS_UNKNOWN)
		start.start.wall_ns += MIN(start.time_ns - recorder->start.time_ns, AMOUNT_MAX);

	int error = folder_begin_segment(&recorder->folder, start.start.wall_ns)
			    ?: recording_create_in(&recorder->folder.store, &recorder->writer);

	if (error) {
		end_segment(recorder);
		return note_outcome(recorder, error);
	}

	struct event_sink *file = recording_sink(recorder->writer);

	file->event(file, &start);
	preamble_repeat(&recorder->preamble, start.time_ns, file);
	/* This tells a reader where the repeats end. */
	file->event(file, &(struct event){.type = EVENT_TICK, .time_ns = start.time_ns});
	/* With very many threads to name, a segment still has room for as much again. */
	recorder->full_at = MAX(MIN(recorder->folder.bound / FEWEST_SEGMENTS, LARGEST_SEGMENT),
				2 * segment_bytes(recorder));
	if (recording_error(recorder->writer))
		end_segment(recorder);
	else
		note_outcome(recorder, 0);
}

/* It waits for a moment at which it cuts no episode in two, but not for ever. */
static bool is_full(const struct flight_recorder *recorder, const struct event *event)
{
	bool is_quiet = event->type == EVENT_TICK && thinner_is_between_windows(recorder->thinner);

	return segment_bytes(recorder) >= recorder->full_at * (is_quiet ? 1 : 2);
}

static void on_thinned(struct event_sink *thinned, const struct event *event)
{
	struct flight_recorder *recorder = container_of(thinned, struct flight_recorder, thinned);

	if (event->type == EVENT_START) {
		event_unpack(event_pack(&recorder->arena, event), &recorder->start);
		recorder->now_ns = event->time_ns;
		return begin_segment(recorder);
	}
	preamble_note(&recorder->preamble, event);
	if (event->type == EVENT_TICK)
		recorder->now_ns = MAX(recorder->now_ns, event->time_ns);
	if (!recorder->writer) {
		if (event->type == EVENT_TICK && event->time_ns >= recorder->retry_ns)
			begin_segment(recorder);
		return;
	}

	struct event_sink *file = recording_sink(recorder->writer);

	file->event(file, event);
	if (!recording_error(recorder->writer) && !is_full(recorder, event))
		return;
	end_segment(recorder);
	if (!recorder->error)
		begin_segment(recorder);
}

int flight_recorder_open(const char *path, int64_t bound, struct flight_recorder **opened)
{
	struct flight_recorder *recorder = xcalloc(1, sizeof(*recorder));
	int error = folder_open(&recorder->folder, path, bound);

	recorder->path = xstrdup(path);
	recorder->thinned.event = on_thinned;
	recorder->thinner = thinner_new(&recorder->thinned);
	if (error)
		flight_recorder_close(recorder);
	else
		*opened = recorder;
	return error;
}

struct event_sink *flight_recorder_sink(struct flight_recorder *recorder)
{
	return thinner_input(recorder->thinner);
}

int flight_recorder_close(struct flight_recorder *recorder)
{
	if (!recorder)
		return 0;
	thinner_close(recorder->thinner);
	end_segment(recorder);

	int error = recorder->error;

	if (error)
		diag_error("the last events are missing from %s: %s", recorder->path,
			   strerror(-error));
	folder_close(&recorder->folder);
	preamble_free(&recorder->preamble);
	arena_free(&recorder->arena);
	free(recorder->path);
	free(recorder);
	return error;
}
