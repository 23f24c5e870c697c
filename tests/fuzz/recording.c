/*
 * An input that starts like a recording is read as one. Checksums would stop nearly every change to
 * it, so any other input is taken as an unpacked block. Both go on through the analysis.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "cli/files.h"
#include "recording/format.h"
#include "recording/replay.h"
#include "views/json/json.h"
#include "views/text/text.h"

static struct text output;

static void show_safepoint(struct sink *sink UNUSED, const struct episode *safepoint)
{
	text_clear(&output);
	json_safepoint(&output, safepoint);
	text_safepoint_block(&output, safepoint, true, false);
}

static void show_finding(struct sink *sink UNUSED, const struct finding *finding)
{
	json_finding(&output, finding);
}

static int end(struct sink *sink UNUSED, const struct summary *summary)
{
	json_summary(&output, summary);
	text_clear(&output);
	return 0;
}

static void read_as_file(const uint8_t *data, size_t size, struct event_sink *out)
{
	int fd = memfd_create("recording", 0);
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (write(fd, data, size) == (ssize_t)size)
		files_read((const char *[]){path}, 1, NULL, out);
	close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sink view = {
		.wishes = {.timelines = true,
			   .threads = true,
			   .slowest = 3,
			   .endless = size % 4 == 0},
		.episode = show_safepoint,
		.finding = show_finding,
		.end = end,
	};
	struct analysis *analysis = analysis_new(&view);
	struct replay replay = {.out = analysis_input(analysis), .format = 1};

	if (size && data[0] == (uint8_t)RECORDING_NAME[0]) {
		read_as_file(data, size, replay.out);
	} else {
		replay_block(&replay, data, size);
		replay_finish(&replay, "ends here");
	}
	analysis_finish(analysis);
	analysis_free(analysis);
	return 0;
}
