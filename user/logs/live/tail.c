/*
 * HotSpot renames a full log to NAME.N, where N counts up and wraps, and opens NAME anew. That can
 * happen several times between two looks. Others rename it too, but then the JVM writes on to the
 * old file, and a new one of that name stays empty.
 */
#include "logs/live/tail.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/vec.h"

/* HotSpot's limit for `filecount`. */
#define ARCHIVE_LIMIT 1000

struct archives {
	struct log_tail *tail;
	int digits;	     /* all numbers are padded to that of the largest */
	struct stat current; /* the file whose successor is sought */
};

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

static int compare_ages(const struct stat *a, const struct stat *b)
{
	if (a->st_mtim.tv_sec != b->st_mtim.tv_sec)
		return COMPARE(a->st_mtim.tv_sec, b->st_mtim.tv_sec);
	return COMPARE(a->st_mtim.tv_nsec, b->st_mtim.tv_nsec);
}

static int open_with_status(struct log_tail *tail, const char *suffix, struct stat *status)
{
	int fd = tail->open(tail, suffix);

	if (fd >= 0 && fstat(fd, status)) {
		close(fd);
		return -EIO;
	}
	return fd;
}

static int open_archive(const struct archives *archives, int number, struct stat *status)
{
	char *suffix = xasprintf(".%0*d", archives->digits, number);
	int fd = strlen(suffix + 1) > (size_t)archives->digits
			 ? -ENOENT
			 : open_with_status(archives->tail, suffix, status);

	free(suffix);
	return fd;
}

static bool stat_archive(const struct archives *archives, int number, struct stat *status)
{
	int fd = open_archive(archives, number, status);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static bool is_unread(const struct archives *archives, const struct stat *status)
{
	const struct log_tail *tail = archives->tail;

	for (size_t i = 0; i < MIN(tail->finished_count, TAIL_MEMORY); i++) {
		if (same_file(&tail->finished[i], status) &&
		    !compare_ages(&tail->finished[i], status) &&
		    tail->finished[i].st_size == status->st_size)
			return false;
	}
	return !same_file(&archives->current, status) &&
	       compare_ages(status, &archives->current) >= 0;
}

static int open_if_unread(const struct archives *archives, int number)
{
	struct stat status;
	int fd = open_archive(archives, number, &status);

	if (fd < 0 || is_unread(archives, &status))
		return fd;
	close(fd);
	return -ENOENT;
}

/* The number that the current file was given, or -1. Also finds the oldest that is unread. */
static int find_current(const struct archives *archives, int *oldest_unread)
{
	int expected = archives->tail->archive + 1;
	struct stat status, oldest;

	if (stat_archive(archives, expected, &status) && same_file(&status, &archives->current))
		return expected;
	/* One may be missing for a moment, as it is replaced. */
	for (int number = 0, missing = 0; number < ARCHIVE_LIMIT && missing < 2; number++) {
		if (!stat_archive(archives, number, &status)) {
			missing++;
		} else if (same_file(&status, &archives->current)) {
			return number;
		} else if (is_unread(archives, &status) &&
			   (*oldest_unread < 0 || compare_ages(&status, &oldest) < 0)) {
			*oldest_unread = number;
			oldest = status;
		}
	}
	return -1;
}

static int open_next_archive(struct archives *archives, bool *gap)
{
	int oldest_unread = -1;

	for (archives->digits = 1; archives->digits <= 3; archives->digits++) {
		int number = find_current(archives, &oldest_unread);

		if (number >= 0) {
			int fd = open_if_unread(archives, number + 1);

			archives->tail->archive = number;
			return fd >= 0 ? fd : open_if_unread(archives, 0);
		}
		if (oldest_unread >= 0) {
			*gap = true;
			return open_if_unread(archives, oldest_unread);
		}
	}
	return -ENOENT;
}

int log_tail_next(struct log_tail *tail, int fd, bool *gap)
{
	struct archives archives = {.tail = tail};
	struct stat status;
	/* Before the archives: if none is unread then, nothing came between `fd` and this. */
	int live = open_with_status(tail, "", &status);

	if (live < 0)
		return live;
	if (fstat(fd, &archives.current) || same_file(&archives.current, &status)) {
		close(live);
		return -EAGAIN;
	}

	int archive = open_next_archive(&archives, gap);

	if (archive < 0 && !status.st_size) {
		close(live);
		return -EAGAIN;
	}
	tail->finished[tail->finished_count++ % TAIL_MEMORY] = archives.current;
	if (archive < 0)
		return live;
	close(live);
	return archive;
}

void log_bookmark_set(struct log_bookmark *bookmark, int fd)
{
	off_t end = fd < 0 ? 0 : lseek(fd, 0, SEEK_CUR);

	if (end > 0 && end == bookmark->offset + (off_t)bookmark->length)
		return;
	bookmark->length = MIN((size_t)MAX(end, 0), sizeof(bookmark->bytes));
	bookmark->offset = end - (off_t)bookmark->length;
	/* If it has just been emptied, the bookmark will not hold. */
	if (bookmark->length && pread(fd, bookmark->bytes, bookmark->length, bookmark->offset) <= 0)
		memset(bookmark->bytes, '\n', bookmark->length);
}

bool log_bookmark_holds(const struct log_bookmark *bookmark, int fd)
{
	char bytes[sizeof(bookmark->bytes)];

	return pread(fd, bytes, bookmark->length, bookmark->offset) == (ssize_t)bookmark->length &&
	       !memcmp(bytes, bookmark->bytes, bookmark->length);
}
