/* Any bytes as a log, through the analysis. What comes out must still add up. */
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "cli/files.h"

#define PATH_SIZE 32

static void check_safepoint(struct sink *sink UNUSED, const struct episode *safepoint)
{
	int64_t path_ns = 0;

	for (size_t i = 0; i < safepoint->path.count; i++) {
		assert(safepoint->path.steps[i].ns >= 0);
		path_ns += safepoint->path.steps[i].ns;
	}
	assert(!safepoint->complete || path_ns == safepoint->total_ns);
	assert(!safepoint->holdup || safepoint->lost_ns <= safepoint->total_ns);
	for (size_t i = 1; safepoint->gc && i < safepoint->gc->phase_count; i++)
		assert(safepoint->gc->phases[i].ns <= safepoint->gc->phases[i - 1].ns);
	assert(!safepoint->operation || strlen(safepoint->operation));
}

static int write_file(const uint8_t *data, size_t size, char path[PATH_SIZE])
{
	int fd = memfd_create("log", 0);
	ssize_t written = write(fd, data, size);

	assert(written == (ssize_t)size);
	snprintf(path, PATH_SIZE, "/proc/self/fd/%d", fd);
	return fd;
}

/* A form feed parts two files. Without one, an odd size reads the same file twice. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sink view = {.wishes = {.timelines = true, .threads = true, .slowest = 2},
			    .episode = check_safepoint};
	struct analysis *analysis = analysis_new(&view);
	const uint8_t *second = memchr(data, '\f', size) ?: data;
	char paths[2][PATH_SIZE];
	int fds[] = {write_file(data, second > data ? (size_t)(second - data) : size, paths[0]),
		     write_file(second, data + size - second, paths[1])};

	if (!files_read((const char *[]){paths[0], paths[1]}, second > data ? 2 : 1 + size % 2,
			NULL, analysis_input(analysis)))
		analysis_finish(analysis);
	analysis_free(analysis);
	close(fds[0]);
	close(fds[1]);
	return 0;
}
