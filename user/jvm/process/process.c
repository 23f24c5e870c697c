#include "jvm/process/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define DELETED " (deleted)"

static int or_errno(long result)
{
	return result < 0 ? -errno : (int)result;
}

bool is_in_host_pid_namespace(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == INITIAL_PID_NAMESPACE;
}

int process_open(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return or_errno(open(path, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

ssize_t process_read(int process, const char *name, char *buffer, size_t size)
{
	int fd = or_errno(openat(process, name, O_RDONLY | O_CLOEXEC));
	ssize_t length = fd < 0 ? fd : or_errno(read(fd, buffer, size - 1));

	buffer[MAX(length, 0)] = '\0';
	if (fd >= 0)
		close(fd);
	return length;
}

static FILE *open_stream(int process, const char *name)
{
	int fd = openat(process, name, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? NULL : fdopen(fd, "r");
}

int process_status(int process, struct process_status *status)
{
	FILE *file = open_stream(process, "status");
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return -errno;
	*status = (struct process_status){0};
	while (getline(&line, &size, file) > 0) {
		const char *last = strrchr(line, '\t');

		if (!last)
			continue;
		if (starts_with(line, "State:"))
			status->has_exited = last[1] == 'Z' || last[1] == 'X';
		else if (starts_with(line, "Tgid:"))
			status->group = (pid_t)strtol(last, NULL, 10);
		else if (starts_with(line, "PPid:"))
			status->parent = (pid_t)strtol(last, NULL, 10);
		else if (starts_with(line, "Pid:") || starts_with(line, "NSpid:"))
			status->ns_pid = (pid_t)strtol(last, NULL, 10);
	}
	free(line);
	fclose(file);
	return status->group ? 0 : -ESRCH;
}

struct process_status process_status_of(pid_t tid)
{
	struct process_status status = {0};
	int thread = process_open(tid);

	if (thread >= 0) {
		process_status(thread, &status);
		close(thread);
	}
	return status;
}

int64_t process_clock_shift_ns(int process)
{
	char offsets[128], *rest;

	/* The first line is CLOCK_MONOTONIC's: its name, seconds, nanoseconds. */
	if (process_read(process, "timens_offsets", offsets, sizeof(offsets)) <= 0)
		return 0;

	int64_t seconds = strtoll(offsets + strcspn(offsets, " "), &rest, 10);

	return seconds * NS_PER_S + strtoll(rest, NULL, 10);
}

/* Over the entries of "task" or "fd" that are numbers from 1 on. */
static int find_entry(int process, const char *name, bool (*visit)(int entry, void *context),
		      void *context)
{
	int fd = openat(process, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *entries = fd < 0 ? NULL : fdopendir(fd);
	int found = 0;

	if (!entries)
		return 0;
	for (const struct dirent *entry; !found && (entry = readdir(entries));) {
		int number = (int)strtol(entry->d_name, NULL, 10);
		int handle = number ? openat(fd, entry->d_name, O_PATH | O_CLOEXEC) : -1;

		if (handle < 0)
			continue;
		if (visit(handle, context))
			found = number;
		close(handle);
	}
	closedir(entries);
	return found;
}

pid_t process_find_thread(int process, bool (*visit)(int thread, void *context), void *context)
{
	return find_entry(process, "task", visit, context);
}

static bool is_alive(int thread, void *context UNUSED)
{
	struct process_status status = {0};

	return !process_status(thread, &status) && !status.has_exited;
}

bool process_keep_alive(int *process)
{
	if (is_alive(*process, NULL))
		return true;

	/* Unlike /proc/PID/task/TID, /proc/TID has all that a process's directory has. */
	int thread = process_open(process_find_thread(*process, is_alive, NULL));

	if (thread < 0)
		return false;
	close(*process);
	*process = thread;
	return true;
}

bool process_is_alive(pid_t pid)
{
	int process = process_open(pid);

	if (process < 0)
		return process != -ENOENT && process != -ESRCH;

	bool found = process_keep_alive(&process);

	close(process);
	return found;
}

/* Without asking the file's server, which may hang. */
static bool is_that_file(int handle, void *context)
{
	const struct stat *file = context;
	struct statx status;

	return !statx(handle, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status) &&
	       status.stx_ino == file->st_ino &&
	       makedev(status.stx_dev_major, status.stx_dev_minor) == file->st_dev;
}

bool process_has_open(pid_t pid, struct stat file)
{
	int process = process_open(pid);

	if (process < 0)
		return false;

	bool found = process_keep_alive(&process) && find_entry(process, "fd", is_that_file, &file);

	close(process);
	return found;
}

static char *next_field(char *cursor)
{
	cursor += strcspn(cursor, " ");
	return cursor + strspn(cursor, " ");
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static struct mapping parse_mapping(char *line)
{
	char *permissions = next_field(line), *offset = next_field(permissions);
	char *inode = next_field(next_field(offset)), *path = next_field(inode), *dash;
	size_t length = strcspn(path, "\n");
	struct mapping mapping = {.path = path};

	mapping.start = strtoull(line, &dash, 16);
	mapping.end = strtoull(dash + 1, NULL, 16);
	mapping.is_executable = memchr(permissions, 'x', offset - permissions);
	mapping.offset = strtoull(offset, NULL, 16);
	mapping.inode = strtoull(inode, NULL, 10);
	path[length] = '\0';
	if (length > strlen(DELETED) && !strcmp(path + length - strlen(DELETED), DELETED)) {
		path[length - strlen(DELETED)] = '\0';
		mapping.is_deleted = true;
	}
	mapping.name = basename(path);
	return mapping;
}

int process_find_mapping(int process, bool (*visit)(const struct mapping *, void *context),
			 void *context)
{
	FILE *file = open_stream(process, "maps");
	char *line = NULL, buffer[8192];
	size_t size = 0;
	bool found = false;

	if (!file)
		return -errno;
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	while (!found && getline(&line, &size, file) > 0) {
		struct mapping mapping = parse_mapping(line);

		found = visit(&mapping, context);
	}
	free(line);
	fclose(file);
	return found;
}

/* Takes an O_PATH descriptor. Opening a device or a FIFO for reading would already be an act. */
static int reopen_if_regular(int handle)
{
	struct stat status;
	char path[32];
	int fd = -EINVAL;

	if (handle < 0)
		return handle;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	if (!fstat(handle, &status) && S_ISREG(status.st_mode))
		fd = or_errno(open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
	close(handle);
	return fd;
}

int open_regular_file(int directory, const char *path)
{
	return reopen_if_regular(or_errno(openat(directory, path, O_PATH | O_CLOEXEC)));
}

static ssize_t read_link(int process, const char *name, char *target, size_t size)
{
	ssize_t length = or_errno(readlinkat(process, name, target, size - 1));

	target[MAX(length, 0)] = '\0';
	return length;
}

/* The kernel prints a path from our root where it can: for a chroot, with the jail in front. */
const char *process_own_path(int process, const char *printed)
{
	char root[PATH_MAX];
	ssize_t length = read_link(process, "root", root, sizeof(root));

	if (length > 1 && !strncmp(printed, root, length) &&
	    (printed[length] == '/' || !printed[length]))
		return printed + length;
	return printed;
}

static int open_in_root(int process, const char *path)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int root = or_errno(openat(process, "root", O_PATH | O_DIRECTORY | O_CLOEXEC));
	int handle = -EAGAIN;

	if (root < 0)
		return root;
	/* A rename anywhere on the host makes the kernel give up on a path with "..". */
	for (int attempt = 0; attempt < 8 && handle == -EAGAIN; attempt++)
		handle = or_errno(syscall(SYS_openat2, root, path, &how, sizeof(how)));
	close(root);
	return reopen_if_regular(handle);
}

int process_open_file(int process, const char *path)
{
	char directory[PATH_MAX];

	if (path[0] == '/')
		return open_in_root(process, path);

	ssize_t length = read_link(process, "cwd", directory, sizeof(directory));

	if (length < 0)
		return (int)length;

	char *absolute = xasprintf("%s/%s", process_own_path(process, directory), path);
	int fd = open_in_root(process, absolute);

	free(absolute);
	return fd;
}

int process_open_mapping(int process, const struct mapping *mapping)
{
	struct stat status;
	char link[64];

	snprintf(link, sizeof(link), "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
		 mapping->end);

	int fd = open_regular_file(process, link);

	if ((fd != -EPERM && fd != -EACCES) || mapping->is_deleted)
		return fd;

	/* map_files takes CAP_CHECKPOINT_RESTORE. The path will do while it leads to that inode. */
	fd = open_in_root(process, process_own_path(process, mapping->path));
	if (fd >= 0 && !fstat(fd, &status) && status.st_ino == mapping->inode)
		return fd;
	if (fd >= 0)
		close(fd);
	return -EPERM;
}
