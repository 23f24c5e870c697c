#include "capture/decode/sleeps.h"

#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/decode/page_entry.h"
#include "jvm/process/process.h"
#include "logs/follow.h"

#define MAX_KNOWN_FILES 1024
#define MAX_PENDING_FILES 1024

struct known_file {
	uint8_t role;
	char path[];
};

struct sleeps {
	struct table pending; /* struct record_file by TID, until the record of its sleep */
	struct table files;   /* struct known_file */
	struct record_stop_signal stop; /* the last */
	char subject[PATH_MAX];
};

struct sleeps *sleeps_new(void)
{
	return xcalloc(1, sizeof(struct sleeps));
}

void sleeps_free(struct sleeps *sleeps)
{
	table_free(&sleeps->pending, free);
	table_free(&sleeps->files, free);
	free(sleeps);
}

void sleeps_note_file(struct target *target, const struct record_file *record)
{
	struct record_file *copy = xcalloc(1, sizeof(*copy));

	*copy = *record;
	copy->name[sizeof(copy->name) - 1] = '\0';
	if (target->sleeps->pending.count >= MAX_PENDING_FILES)
		table_free(&target->sleeps->pending, free);
	free(table_put(&target->sleeps->pending, record->head.tid, copy));
}

void sleeps_note_signal(struct target *target, const struct record_stop_signal *record)
{
	target->sleeps->stop = *record;
	target->sleeps->stop.comm[COMM_BYTES - 1] = '\0';
}

/* The descriptor may have been reused since. Comparing names needs no call into a stalled file
 * system. */
static bool is_same_file(const char *path, const struct record_file *file)
{
	const char *name = strrchr(path, '/');
	char inode[32];

	snprintf(inode, sizeof(inode), ":[%llu]", file->inode);
	if (path[0] != '/')
		return strstr(path, inode) || strstr(path, "anon_inode:");
	return starts_with(name + 1, file->name);
}

/* As ZGC's heap is. A device or a FIFO only has its name there. */
static bool is_in_memory(const struct record_file *file)
{
	return S_ISREG(file->mode) &&
	       (file->file_system == TMPFS_MAGIC || file->file_system == HUGETLBFS_MAGIC);
}

static bool is_stream(const struct record_file *file)
{
	return S_ISFIFO(file->mode) || S_ISSOCK(file->mode) || S_ISCHR(file->mode);
}

static const struct known_file *name_file(struct target *target, const struct record_file *file,
					  uint64_t descriptor)
{
	struct table *files = &target->sleeps->files;
	uint64_t key = table_key(file->name, file->inode) ^ (file->use ? file->start : descriptor);
	struct known_file *known = table_get(files, key);
	char proc_path[96], name[PATH_MAX];

	if (known)
		return known;
	if (file->use == FILE_DESCRIPTOR)
		snprintf(proc_path, sizeof(proc_path), "/proc/%d/fd/%d", target->pid,
			 (int)descriptor);
	else
		snprintf(proc_path, sizeof(proc_path), "/proc/%d/map_files/%llx-%llx", target->pid,
			 file->start, file->end);

	ssize_t length = readlink(proc_path, name, sizeof(name) - 1);

	name[MAX(length, 0)] = '\0';
	if (length <= 0 || !is_same_file(name, file))
		snprintf(name, sizeof(name), "%s", file->name[0] ? file->name : "a pipe or socket");
	known = xcalloc(1, sizeof(*known) + strlen(name) + 1);
	memcpy(known->path, name, strlen(name) + 1);
	if (file->use == FILE_MAPPED && is_in_memory(file))
		known->role = ROLE_IN_MEMORY;
	else if (file->use == FILE_MAPPED && strstr(name, "/hsperfdata_"))
		known->role = ROLE_PERF_DATA;
	else if (file->use == FILE_DESCRIPTOR && log_follower_owns(target->jvm, name))
		known->role = ROLE_LOG;
	else if (file->use == FILE_DESCRIPTOR && is_stream(file))
		known->role = descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO
				      ? ROLE_OUTPUT
				      : ROLE_STREAM;
	if (files->count >= MAX_KNOWN_FILES)
		table_free(files, free);
	table_put(files, key, known);
	return known;
}

static struct sleep_reason name_debugger(struct target *target, pid_t tid)
{
	char status[4096], comm[COMM_BYTES + 1] = "";
	int thread = process_open(tid);
	const char *field = NULL;
	pid_t debugger = 0;

	if (thread >= 0 && process_read(thread, "status", status, sizeof(status)) > 0)
		field = strstr(status, "\nTracerPid:");
	if (field)
		debugger = (pid_t)strtol(field + strlen("\nTracerPid:"), NULL, 10);
	close(thread);
	if (debugger <= 0)
		return (struct sleep_reason){.kind = SLEEP_DEBUGGER};
	thread = process_open(debugger);
	process_read(thread, "comm", comm, sizeof(comm));
	close(thread);
	snprintf(target->sleeps->subject, sizeof(target->sleeps->subject), "%.*s",
		 (int)strcspn(comm, "\n"), comm);
	return (struct sleep_reason){
		.kind = SLEEP_DEBUGGER, .subject = target->sleeps->subject, .pid = debugger};
}

/* Version 1's freezer where the thread is in one of its cgroups, else version 2's. */
static const char *name_freezer(struct target *target, pid_t tid)
{
	char cgroups[8192] = "\n";
	int thread = process_open(tid);
	const char *path = NULL;

	if (thread >= 0 && process_read(thread, "cgroup", cgroups + 1, sizeof(cgroups) - 1) > 0) {
		path = strstr(cgroups, ":freezer:/");
		if (!path || path[strlen(":freezer:/")] == '\n')
			path = strstr(cgroups, "\n0::/");
	}
	close(thread);
	if (!path)
		return NULL;
	path = strchr(path, '/');
	snprintf(target->sleeps->subject, sizeof(target->sleeps->subject), "%.*s",
		 (int)strcspn(path, "\n"), path);
	return target->sleeps->subject;
}

/* The calls whose first argument is a descriptor that they can block on. */
static bool does_io(int syscall)
{
	switch (syscall) {
	case SYS_read:
	case SYS_readv:
	case SYS_pread64:
	case SYS_preadv:
	case SYS_write:
	case SYS_writev:
	case SYS_pwrite64:
	case SYS_pwritev:
	case SYS_fsync:
	case SYS_fdatasync:
	case SYS_ftruncate:
	case SYS_fallocate:
	case SYS_lseek:
	case SYS_fstat:
	case SYS_getdents64:
	case SYS_close:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_sendfile:
		return true;
	default:
		return false;
	}
}

/* Those that name a file by its path, as a log's rotation does. */
static bool opens_files(int syscall)
{
#ifdef SYS_rename /* AArch64 has only the *at forms */
	if (syscall == SYS_rename || syscall == SYS_unlink)
		return true;
#endif
	return syscall == SYS_openat || syscall == SYS_renameat || syscall == SYS_unlinkat ||
	       syscall == SYS_newfstatat || syscall == SYS_msync;
}

static bool takes_mmap_lock(int syscall)
{
	return syscall == SYS_mmap || syscall == SYS_munmap || syscall == SYS_mprotect ||
	       syscall == SYS_madvise || syscall == SYS_mremap || syscall == SYS_brk ||
	       syscall == SYS_clone || syscall == SYS_clone3 || syscall == SYS_mlock;
}

static enum sleep_kind classify_fault(const struct record_file *fault, bool stalled)
{
	enum page_whereabouts page = page_whereabouts(fault->page_entry, IS_AARCH64);

	if (page != PAGE_UNREMARKABLE)
		return page == PAGE_SWAPPED ? SLEEP_SWAP_FAULT : SLEEP_MOVED_FAULT;
	if (fault->use == FILE_MAPPED)
		return SLEEP_FILE_FAULT;
	return stalled ? SLEEP_RECLAIM : SLEEP_ANONYMOUS_FAULT;
}

static enum sleep_kind classify(const struct wait *wait, const struct record_file *file)
{
	bool stalled = wait->flags & WAIT_MEMORY_STALL;

	if (wait->flags & WAIT_IN_RECLAIM)
		return SLEEP_RECLAIM;
	if (file && file->use != FILE_DESCRIPTOR)
		return classify_fault(file, stalled);
	/* With no storage to wait for, it waits for another thread's call on that file. */
	if (file && is_in_memory(file) && does_io(wait->syscall) && !stalled &&
	    !(wait->flags & WAIT_FOR_DISK))
		return SLEEP_KERNEL_LOCK;
	/* The penalty for going over memory.high comes at the end of any call. */
	if ((does_io(wait->syscall) || opens_files(wait->syscall)) &&
	    (!stalled || (wait->flags & WAIT_FOR_DISK)))
		return SLEEP_IO;
	if (stalled)
		return SLEEP_RECLAIM;
	if (wait->flags & WAIT_FOR_DISK)
		return wait->syscall < 0 ? SLEEP_OTHER : SLEEP_IO;
	/* A fault that has not got as far as its mapping is waiting for the address space. */
	if ((wait->flags & WAIT_UNINTERRUPTIBLE) &&
	    (wait->syscall < 0 || takes_mmap_lock(wait->syscall)))
		return SLEEP_KERNEL_LOCK;
	return SLEEP_OTHER;
}

static struct sleep_reason explain_with_file(struct target *target, pid_t tid,
					     const struct wait *wait)
{
	struct record_file *file = table_remove(&target->sleeps->pending, tid);
	struct sleep_reason reason = {.kind = classify(wait, file)};

	if (file && reason.kind == SLEEP_KERNEL_LOCK && does_io(wait->syscall)) {
		reason.role = strstr(file->name, "java_heap") ? ROLE_HEAP_FILE : ROLE_NONE;
		reason.subject = name_file(target, file, wait->argument)->path;
	} else if (file && (reason.kind == SLEEP_FILE_FAULT ||
			    (reason.kind == SLEEP_IO && does_io(wait->syscall)))) {
		const struct known_file *known = name_file(target, file, wait->argument);

		reason.role = known->role;
		reason.subject = known->path;
	}
	free(file);
	return reason;
}

struct sleep_reason sleeps_explain(struct target *target, pid_t tid, const struct wait *wait)
{
	const struct record_stop_signal *stop = &target->sleeps->stop;

	if (!wait->flags)
		return (struct sleep_reason){.kind = SLEEP_NONE};
	if (wait->flags & WAIT_TRACED)
		return name_debugger(target, tid);
	if (wait->flags & WAIT_STOPPED)
		return (struct sleep_reason){.kind = SLEEP_SIGNAL,
					     .subject = stop->sender ? stop->comm : NULL,
					     .pid = MAX(stop->sender, 0),
					     .signal = (uint8_t)stop->signal};
	if (wait->flags & WAIT_FROZEN)
		return (struct sleep_reason){.kind = SLEEP_FREEZER,
					     .subject = name_freezer(target, tid)};
	if (wait->flags == WAIT_ASLEEP && wait->syscall == SYS_futex)
		return (struct sleep_reason){.kind = SLEEP_FUTEX,
					     .subject = jvm_lock_name(target->jvm, wait->argument)};
	if (wait->flags == WAIT_ASLEEP &&
	    (wait->syscall == SYS_nanosleep || wait->syscall == SYS_clock_nanosleep))
		return (struct sleep_reason){.kind = SLEEP_TIMER};
	return explain_with_file(target, tid, wait);
}

bool sleeps_was_released(const struct wait *sleep, enum sleep_kind kind, const struct wait *waker)
{
	if (kind == SLEEP_FUTEX)
		return waker->syscall == SYS_futex && waker->argument == sleep->argument;
	if (kind == SLEEP_KERNEL_LOCK && does_io(sleep->syscall))
		return does_io(waker->syscall) && waker->argument == sleep->argument;
	/* A thread in a fault can hold that lock too, but cannot be told from one that was
	 * interrupted. */
	return kind == SLEEP_KERNEL_LOCK && takes_mmap_lock(waker->syscall);
}
