/*
 * An input that starts like a recording is read as one. Checksums would stop nearly every change to
 * it, so any other input is taken as an unpacked block. Both go on through the analysis.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "recording/format.h"
#include "recording/recording.h"
#include "recording/replay.h"

/* Copying reads all that a view could. */
static void copy_safepoint(struct sink *sink UNUSED, const struct safepoint *safepoint)
{
	struct arena arena = {0};

	safepoint_copy(&arena, safepoint);
	arena_free(&arena);
}

static void copy_finding(struct sink *sink UNUSED, const struct finding *finding)
{
	struct arena arena = {0};

	finding_copy(&arena, finding);
	arena_free(&arena);
}

static int end(struct sink *sink UNUSED, const struct summary *summary UNUSED)
{
	return 0;
}

static void read_as_file(const uint8_t *data, size_t size, struct event_sink *out)
{
	int fd = memfd_create("recording", 0);
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (write(fd, data, size) == (ssize_t)size)
		recording_read(path, out);
	close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sink view = {
		.wishes = {.timelines = true,
			   .threads = true,
			   .slowest = 3,
			   .endless = size % 4 == 0},
		.safepoint = copy_safepoint,
		.finding = copy_finding,
		.end = end,
	};
	struct analysis *analysis = analysis_new(&view);
	struct replay replay = {.out = analysis_input(analysis)};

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
