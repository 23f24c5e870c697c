/*
 * A slow disk: slowfs BACKING MOUNTPOINT MILLISECONDS shows the files of BACKING, and each read or
 * write takes that long.
 */
#define FUSE_USE_VERSION 31
#include <errno.h>
#include <fcntl.h>
#include <fuse3/fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int backing;
static useconds_t delay_us;

static int or_errno(long result)
{
	return result < 0 ? -errno : (int)result;
}

static int slow_getattr(const char *path, struct stat *status, struct fuse_file_info *file)
{
	(void)file;
	return or_errno(fstatat(backing, path + 1, status, AT_EMPTY_PATH));
}

static int slow_readdir(const char *path, void *buffer, fuse_fill_dir_t fill, off_t offset,
			struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
	(void)path, (void)offset, (void)file, (void)flags;
	return fill(buffer, ".", NULL, 0, 0);
}

static int slow_create(const char *path, mode_t mode, struct fuse_file_info *file)
{
	int fd = or_errno(openat(backing, path + 1, file->flags, mode));

	file->fh = fd;
	return fd < 0 ? fd : 0;
}

static int slow_open(const char *path, struct fuse_file_info *file)
{
	file->keep_cache = 1;
	return slow_create(path, 0, file);
}

static int slow_release(const char *path, struct fuse_file_info *file)
{
	(void)path;
	return or_errno(close((int)file->fh));
}

static int slow_truncate(const char *path, off_t size, struct fuse_file_info *file)
{
	(void)path;
	return file ? or_errno(ftruncate((int)file->fh, size)) : -ENOSYS;
}

static int slow_read(const char *path, char *data, size_t size, off_t offset,
		     struct fuse_file_info *file)
{
	(void)path;
	usleep(delay_us);
	return or_errno(pread((int)file->fh, data, size, offset));
}

static int slow_write(const char *path, const char *data, size_t size, off_t offset,
		      struct fuse_file_info *file)
{
	(void)path;
	usleep(delay_us);
	return or_errno(pwrite((int)file->fh, data, size, offset));
}

static void *slow_init(struct fuse_conn_info *connection, struct fuse_config *config)
{
	connection->max_readahead = 0;
	connection->want &= ~FUSE_CAP_AUTO_INVAL_DATA;
	config->use_ino = 1;
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct fuse_operations operations = {
		.init = slow_init,
		.getattr = slow_getattr,
		.readdir = slow_readdir,
		.create = slow_create,
		.open = slow_open,
		.release = slow_release,
		.truncate = slow_truncate,
		.read = slow_read,
		.write = slow_write,
	};

	if (argc != 4) {
		fprintf(stderr, "usage: slowfs BACKING MOUNTPOINT MILLISECONDS\n");
		return 2;
	}
	backing = open(argv[1], O_PATH | O_DIRECTORY);
	if (backing < 0) {
		perror(argv[1]);
		return 1;
	}
	delay_us = strtoul(argv[3], NULL, 10) * 1000;

	char *arguments[] = {argv[0], "-f", argv[2], NULL};

	return fuse_main(3, arguments, &operations, NULL);
}
