#include "cli/shelf.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/diag.h"
#include "recording/recording.h"
#include "recording/segments.h"

/* A recorder that is still running may remove the oldest segments: so many are held open. */
#define HELD_SEGMENTS 16

static int add_file(shelf *files, struct shelved file)
{
	int error = source_init(&file.source, file.path);

	*vec_push(files) = file;
	return error;
}

static int add_segment(shelf *files, const char *folder, const segment_list *segments, size_t i)
{
	const struct segment *all = segments->items;
	struct shelved file = {
		.path = xasprintf("%s/%s", folder, all[i].name),
		.is_segment = true,
		.reach = {i ? all[i - 1].wall_ns : INT64_MIN,
			  i + 2 < segments->count ? all[i + 2].wall_ns : INT64_MAX},
	};
	int error = add_file(files, file);

	if (i < HELD_SEGMENTS)
		vec_last(files)->source.copy = fopen(file.path, "re");
	return error;
}

/* From one end inwards, up to the first that opens: a crash can leave a stub with no time in it. */
static int mark_outermost(struct shelved *end, size_t count, ptrdiff_t step)
{
	struct event start;

	for (size_t i = 0; i < count; i++) {
		struct shelved *file = end + (ptrdiff_t)i * step;
		int error = source_peek(&file->source);

		file->is_outermost = true;
		if (error || !recording_read_start(&file->source, &start))
			return error;
	}
	return 0;
}

static int add_folder(shelf *files, const char *path, int fd)
{
	segment_list segments = {0};
	size_t before = files->count;
	int error = segments_list(fd, &segments);

	if (error)
		diag_error("cannot list %s: %s", path, strerror(-error));
	for (size_t i = 0; i < segments.count && !error; i++)
		if (segments.items[i].bytes)
			error = add_segment(files, path, &segments, i);
	if (!error && files->count == before)
		error = diag_fail(
			EISDIR,
			"%s is a directory with no flight recording: name the logs or recordings in it",
			path);
	if (!error)
		error = mark_outermost(files->items + before, files->count - before, 1)
				?: mark_outermost(vec_last(files), files->count - before, -1);
	vec_free(&segments);
	return error;
}

int shelf_fill(shelf *files, const char *const *paths, size_t count)
{
	int error = 0;

	for (size_t i = 0; i < count && !error; i++) {
		int fd = same_text(paths[i], "-")
				 ? -1
				 : open(paths[i], O_PATH | O_DIRECTORY | O_CLOEXEC);

		if (fd < 0) {
			error = add_file(files, (struct shelved){.path = xstrdup(paths[i]),
								 .reach = {INT64_MIN, INT64_MAX}});
			continue;
		}
		error = add_folder(files, paths[i], fd);
		close(fd);
	}
	return error;
}

void shelf_free(shelf *files)
{
	vec_each(file, files) {
		source_free(&file->source);
		free(file->path);
	}
	vec_free(files);
}
