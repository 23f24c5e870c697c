#include "night_folder.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/selection.h"
#include "unit.h"

static char directory[] = "/tmp/whystw-test-XXXXXX";

static void on_episode(struct sink *sink, const struct episode *episode)
{
	struct outcome *outcome = container_of(sink, struct outcome, sink);

	if (!episode->abnormal || episode_is_open(episode))
		return;
	outcome->slow++;
	outcome->blamed += episode->verdict_count && same_text(episode->verdicts->subject, HOG) &&
			   same_text(episode->verdicts->step.thread, "worker");
	outcome->slow_digest += episode->begin_ns ^ episode->delay_ns ^ episode->request_ns ^
				episode->requester.tid;
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct outcome *outcome = container_of(sink, struct outcome, sink);

	assert_int_equal(summary->jvms.count, 1);
	outcome->summary = *summary;
	outcome->diagnosis = summary->jvms.items[0]->diagnosis;
	outcome->p50_ns = histogram_percentile(&summary_pauses(summary)->total, 50);
	return 0;
}

struct event_sink *listen_for(struct outcome *outcome)
{
	*outcome = (struct outcome){.sink = {.episode = on_episode, .end = on_end}};
	outcome->analysis = analysis_new(&outcome->sink);
	return analysis_input(outcome->analysis);
}

int read_part(struct outcome *outcome, const char *path, const char *since, const char *until)
{
	struct selection selection = {0};

	assert_true(!since || moment_parse(since, &selection.since));
	assert_true(!until || moment_parse(until, &selection.until));
	return selection_read(&selection, &path, 1, NULL, listen_for(outcome))
		       ?: analysis_finish(outcome->analysis);
}

struct flight_recorder *start_recorder(struct night *night, int64_t bound)
{
	struct flight_recorder *recorder = NULL;

	assert_int_equal(flight_recorder_open(FOLDER, bound, &recorder), 0);
	night->listeners[0] = flight_recorder_sink(recorder);
	night_attach(night);
	return recorder;
}

void stop_recorder(struct night *night, struct flight_recorder *recorder)
{
	night_detach(night);
	assert_int_equal(flight_recorder_close(recorder), 0);
	night->listeners[0] = NULL;
}

segment_list list_segments(int64_t *bytes)
{
	int folder = open(FOLDER, O_RDONLY);
	segment_list segments = {0};

	assert_int_equal(segments_list(folder, &segments), 0);
	close(folder);
	*bytes = 0;
	vec_each(segment, &segments)
		*bytes += segment->bytes;
	return segments;
}

void put_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	fputs(text, file);
	fclose(file);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

int remove_folder(void **state UNUSED)
{
	return nftw(FOLDER, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

int enter_scratch_directory(void **state UNUSED)
{
	setenv("TZ", "UTC", true);
	return !mkdtemp(directory) || chdir(directory);
}

int remove_scratch_directory(void **state UNUSED)
{
	return rmdir(directory);
}
