/* Any bytes as a log, through the analysis. What comes out must still add up. */
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "cli/files.h"

static void check_safepoint(struct sink *sink UNUSED, const struct episode *safepoint)
{
	int64_t path_ns = 0;

	for (size_t i = 0; i < safepoint->path.count; i++) {
		assert(safepoint->path.steps[i].ns >= 0);
		path_ns += safepoint->path.steps[i].ns;
	}
	assert(!safepoint->complete || path_ns == safepoint->total_ns);
	assert(!safepoint->operation || strlen(safepoint->operation));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sink view = {.wishes = {.timelines = true, .threads = true, .slowest = 2},
			    .episode = check_safepoint};
	struct analysis *analysis = analysis_new(&view);
	int fd = memfd_create("log", 0);
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	/* An odd size reads it as two files. */
	if (write(fd, data, size) == (ssize_t)size &&
	    !files_read((const char *[]){path, path}, 1 + size % 2, NULL, analysis_input(analysis)))
		analysis_finish(analysis);
	analysis_free(analysis);
	close(fd);
	return 0;
}
