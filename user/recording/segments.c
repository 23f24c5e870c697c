#include "recording/segments.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "recording/fields.h"
#include "recording/format.h"

#define NAME_TO_SECONDS "whystw-%Y%m%dT%H%M%S."

struct segment segment_named_after(int64_t wall_ns)
{
	struct segment segment = {.wall_ns = MAX(wall_ns, 0) / NS_PER_US * NS_PER_US};
	time_t seconds = segment.wall_ns / NS_PER_S;
	struct tm date;
	size_t length = strftime(segment.name, sizeof(segment.name), NAME_TO_SECONDS,
				 gmtime_r(&seconds, &date));

	snprintf(segment.name + length, sizeof(segment.name) - length, "%06dZ.stw",
		 (int)(segment.wall_ns % NS_PER_S / NS_PER_US));
	return segment;
}

static bool parse_name(const char *name, struct segment *segment)
{
	struct tm date = {0};
	const char *rest = strptime(name, NAME_TO_SECONDS, &date);
	time_t seconds = rest ? timegm(&date) : -1;
	long us = rest ? strtol(rest, NULL, 10) : -1;

	if (seconds < 0 || seconds >= INSTANT_MAX / NS_PER_S || us < 0 ||
	    us >= NS_PER_S / NS_PER_US)
		return false;
	*segment = segment_named_after(seconds * NS_PER_S + us * NS_PER_US);
	return !strcmp(segment->name, name);
}

/* A crash may leave an empty one. One that cannot be opened is left for its reader to explain. */
static bool starts_as_a_recording(int folder, const char *name)
{
	char start[sizeof(RECORDING_NAME) - 1];
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return errno == EACCES;

	ssize_t count = read(fd, start, sizeof(start));

	close(fd);
	return count >= 0 && !memcmp(start, RECORDING_NAME, (size_t)count);
}

static int by_time(const void *left, const void *right)
{
	const struct segment *a = left, *b = right;

	return COMPARE(a->wall_ns, b->wall_ns);
}

int segments_list(int folder, segment_list *segments)
{
	int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *entries = fd < 0 ? NULL : fdopendir(fd);
	struct segment segment;
	struct stat status;

	if (!entries)
		return -errno;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (!parse_name(entry->d_name, &segment) ||
		    fstatat(folder, segment.name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode) || !starts_as_a_recording(folder, segment.name))
			continue;
		segment.bytes = status.st_size;
		*vec_push(segments) = segment;
	}
	closedir(entries);
	vec_sort(segments, by_time);
	return 0;
}
