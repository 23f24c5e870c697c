/*
 * An input that starts like a recording is read as one. Checksums would stop nearly every change to
 * it, so any other input is taken as an unpacked block. Its size picks the way that its events then
 * take to the analysis: straight, through the thinner, or through two recordings read as one.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "analysis/compare.h"
#include "cli/selection.h"
#include "flight/preamble.h"
#include "flight/thinner.h"
#include "recording/format.h"
#include "recording/recording.h"
#include "recording/replay.h"
#include "views/json/comparison.h"
#include "views/json/json.h"
#include "views/text/diff_view.h"
#include "views/text/screen.h"
#include "views/text/text.h"
#include "views/words/problems.h"

static struct text output;
static struct sampled_trace sides[SIDE_COUNT];
static int screens_left;

static void show_episode(struct sink *sink UNUSED, const struct episode *episode)
{
	text_clear(&output);
	json_episode(&output, episode);
	text_episode_block(&output, episode, true, false);
	sink_call(&sides[episode->begin_ns & 1].sink, episode, episode);
}

static void show_finding(struct sink *sink UNUSED, const struct finding *finding)
{
	json_finding(&output, finding);
}

static void show_diagnosis(struct sink *sink UNUSED, const struct jvm_summary *jvm)
{
	json_diagnosis(&output, &jvm->diagnosis);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		sink_call(&sides[side].sink, jvm_gone, jvm);
}

static bool wants_screen(struct sink *sink UNUSED, int64_t now_ns)
{
	return now_ns % 3 == 0 && screens_left-- > 0;
}

static void show_screen(struct sink *sink UNUSED, struct jvm_summary *const *jvms, size_t count)
{
	struct standings standings = {jvms, count, "title", ""};
	struct screen_size size = {1 + (int)(output.length % 7), 1 + (int)(output.length % 131)};
	struct screen screen = {0};

	screen_draw(&output, &screen, &standings, size);
	screen_press(&screen, KEY_OPEN, &standings);
	screen_draw(&output, &screen, &standings, size);
}

static int end(struct sink *sink UNUSED, const struct summary *summary)
{
	struct comparison comparison;

	json_summary(&output, summary);
	if (sides->facts.duration_ns > 0) {
		compare_traces(sides, &comparison);
		json_comparison(&output, &comparison);
		text_comparison(&output, &comparison, (const char *[]){"a", "b"}, false);
	}
	text_clear(&output);
	return 0;
}

static void play(const uint8_t *data, size_t size, struct event_sink *out)
{
	/* A block does not say its format, but only a later one has this field. */
	bool is_later = memmem(data, size, "may_return", strlen("may_return"));
	struct replay replay = {.out = out, .format = is_later ? RECORDING_VERSION : 1};

	replay_block(&replay, data, size);
	replay_finish(&replay, "ends here");
}

struct memory_file {
	struct recording_store store;
	int fd;
	char path[32];
};

static ssize_t append(struct recording_store *store, const void *bytes, size_t size)
{
	return write(container_of(store, struct memory_file, store)->fd, bytes, size);
}

static void open_memory_file(struct memory_file *file)
{
	file->store.write = append;
	file->fd = memfd_create("recording", 0);
	snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", file->fd);
}

static void read_as_file(const uint8_t *data, size_t size, struct event_sink *out)
{
	struct memory_file file;

	open_memory_file(&file);
	append(&file.store, data, size);
	selection_read(&(struct selection){0}, (const char *[]){file.path}, 1, NULL, out);
	close(file.fd);
}

/* Its first few events go into one recording, and the others into a second. */
struct splitter {
	struct event_sink sink;
	struct recording_writer *writers[2];
	struct preamble preamble;
	struct event start;
	int64_t left;
};

static void split(struct event_sink *sink, const struct event *event)
{
	struct splitter *splitter = container_of(sink, struct splitter, sink);
	struct event_sink *file = recording_sink(splitter->writers[splitter->left-- <= 0]);
	struct event *start = &splitter->start;

	if (event->type == EVENT_START) {
		*start = *event;
		start->start.obstacle = NULL;
	} else if (splitter->left == -1) {
		start->start.wall_ns += event->time_ns - start->time_ns;
		start->time_ns = event->time_ns;
		start->start.segment++;
		file->event(file, start);
		preamble_repeat(&splitter->preamble, event->time_ns, file);
	}
	preamble_note(&splitter->preamble, event);
	file->event(file, event);
}

static void play_in_two(const uint8_t *data, size_t size, struct event_sink *out)
{
	struct splitter splitter = {.sink.event = split, .left = 1 + (int64_t)size / 64};
	struct selection period = {.since = {data[size - 1] % 4, data[size / 2] * NS_PER_MS},
				   .until = {data[size - 1] / 4 % 4, data[size / 3] * NS_PER_MS}};
	struct memory_file files[2];

	for (int i = 0; i < 2; i++) {
		open_memory_file(&files[i]);
		recording_create_in(&files[i].store, &splitter.writers[i]);
	}
	play(data, size, &splitter.sink);
	for (int i = 0; i < 2; i++)
		recording_close(splitter.writers[i]);
	selection_read(&period, (const char *[]){files[0].path, files[1].path}, 2, NULL, out);
	for (int i = 0; i < 2; i++)
		close(files[i].fd);
	preamble_free(&splitter.preamble);
}

static void play_thinned(const uint8_t *data, size_t size, struct event_sink *out)
{
	struct thinner *thinner = thinner_new(out);

	play(data, size, thinner_input(thinner));
	thinner_close(thinner);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sink view = {
		.wishes = {.timelines = true,
			   .threads = true,
			   .slowest = 3,
			   .endless = size % 4 == 0},
		.episode = show_episode,
		.finding = show_finding,
		.jvm_gone = show_diagnosis,
		.wants_standings = wants_screen,
		.standings = show_screen,
		.end = end,
	};
	struct analysis *analysis = analysis_new(&view);
	struct event_sink *input = analysis_input(analysis);

	screens_left = 8;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		sampled_trace_init(&sides[side], words_problem_subject);
	if (size && data[0] == (uint8_t)RECORDING_NAME[0])
		read_as_file(data, size, input);
	else
		(size % 5 == 1	 ? play_thinned
		 : size % 5 == 2 ? play_in_two
				 : play)(data, size, input);
	analysis_finish(analysis);
	analysis_free(analysis);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		sampled_trace_free(&sides[side]);
	return 0;
}
