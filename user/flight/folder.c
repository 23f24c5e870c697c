#include "flight/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diag.h"

/* Files count in whole blocks, as for `du`. */
#define DISK_BLOCK 4096

static int64_t on_disk(int64_t bytes)
{
	return roundup(bytes, DISK_BLOCK);
}

static bool remove_oldest(struct folder *folder)
{
	const struct segment *oldest = folder->segments.items;

	if (folder->segments.count <= (size_t)(folder->newest_fd >= 0) ||
	    (unlinkat(folder->fd, oldest->name, 0) && errno != ENOENT))
		return false;
	folder->bytes -= on_disk(oldest->bytes);
	vec_drop_first(&folder->segments, 1);
	return true;
}

/*
 * On a disk that is smaller than the bound, the oldest make room too. But where another process is
 * filling it, that would give away the whole night: so never more than half.
 */
static bool make_room_on_disk(struct folder *folder, int error)
{
	if ((error != ENOSPC && error != EDQUOT) || !folder->segments.count)
		return false;
	folder->bytes_when_full = MAX(folder->bytes_when_full, folder->bytes);
	return folder->bytes - on_disk(folder->segments.items->bytes) >=
		       folder->bytes_when_full / 2 &&
	       remove_oldest(folder);
}

static int64_t growth(const struct folder *folder, size_t size)
{
	int64_t bytes = vec_last(&folder->segments)->bytes;

	return on_disk(bytes + (int64_t)size) - on_disk(bytes);
}

static ssize_t append(struct recording_store *store, const void *bytes, size_t size)
{
	struct folder *folder = container_of(store, struct folder, store);
	ssize_t count;

	errno = EFBIG;
	while (folder->bytes + growth(folder, size) > folder->bound)
		if (!remove_oldest(folder))
			return -errno;
	while ((count = write(folder->newest_fd, bytes, size)) < 0) {
		int error = errno;

		if (!make_room_on_disk(folder, error))
			return -error;
	}
	folder->bytes += growth(folder, (size_t)count);
	vec_last(&folder->segments)->bytes += count;
	return count;
}

static int open_directory(const char *path)
{
	bool is_new = !mkdir(path, 0700);
	struct stat status;

	if (!is_new && errno != EEXIST)
		return diag_fail(errno, "cannot make the folder %s: %s", path, strerror(errno));
	if (!lstat(path, &status) && !S_ISDIR(status.st_mode))
		return diag_fail(ENOTDIR, "--keep records into a folder, and %s is %s", path,
				 S_ISLNK(status.st_mode) ? "a symbolic link: name the folder itself"
							 : "a file");

	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || faccessat(fd, ".", W_OK | X_OK, AT_EACCESS)) {
		int error = errno;

		if (fd >= 0)
			close(fd);
		return diag_fail(error, "cannot record into %s: %s", path, strerror(error));
	}
	if (is_new)
		recording_give_to_user(fd, path);
	return fd;
}

int folder_open(struct folder *folder, const char *path, int64_t bound)
{
	*folder = (struct folder){
		.store.write = append, .fd = open_directory(path), .newest_fd = -1, .bound = bound};
	if (folder->fd < 0)
		return folder->fd;
	if (flock(folder->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return diag_fail(EBUSY,
				 "another whystw is recording into %s: give each its own folder",
				 path);

	int error = segments_list(folder->fd, &folder->segments);

	if (error)
		return diag_fail(-error, "cannot list %s: %s", path, strerror(-error));
	vec_each(segment, &folder->segments)
		folder->bytes += on_disk(segment->bytes);
	return 0;
}

int folder_begin_segment(struct folder *folder, int64_t wall_ns)
{
	struct segment segment = segment_named_after(wall_ns);

	while ((folder->newest_fd = openat(folder->fd, segment.name,
					   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0) {
		int error = errno;

		if (error == EEXIST)
			segment = segment_named_after(segment.wall_ns + NS_PER_US);
		else if (!make_room_on_disk(folder, error))
			return -error;
	}
	recording_give_to_user(folder->newest_fd, segment.name);
	*vec_push(&folder->segments) = segment;
	return 0;
}

int folder_end_segment(struct folder *folder)
{
	if (folder->newest_fd < 0)
		return 0;

	int error = close(folder->newest_fd) ? -errno : 0;

	folder->newest_fd = -1;
	if (!vec_last(&folder->segments)->bytes &&
	    !unlinkat(folder->fd, vec_last(&folder->segments)->name, 0))
		folder->segments.count--;
	return error;
}

void folder_close(struct folder *folder)
{
	folder_end_segment(folder);
	if (folder->fd >= 0)
		close(folder->fd);
	vec_free(&folder->segments);
}
