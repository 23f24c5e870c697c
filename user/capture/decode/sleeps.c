#include "capture/decode/sleeps.h"

#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/decode/page_entry.h"

#define MAX_KNOWN_FILES 1024
#define MAX_PENDING_FILES 1024

struct known_file {
	uint8_t role;
	char path[];
};

void sleeps_note_file(struct record_decoder *decoder, const struct record_file *record)
{
	struct record_file *copy = xcalloc(1, sizeof(*copy));

	*copy = *record;
	copy->name[sizeof(copy->name) - 1] = '\0';
	if (decoder->pending_files.count >= MAX_PENDING_FILES)
		table_free(&decoder->pending_files, free);
	free(table_put(&decoder->pending_files, record->head.tid, copy));
}

void sleeps_note_signal(struct record_decoder *decoder, const struct record_signal *record)
{
	bool kills = record->signal == SIGKILL || record->signal == SIGABRT;
	struct record_signal *last = kills ? &decoder->kill : &decoder->stop;

	*last = *record;
	last->comm[COMM_BYTES - 1] = '\0';
}

struct sleep_reason sleeps_of_signal(const struct record_signal *record)
{
	return (struct sleep_reason){.kind = SLEEP_SIGNAL,
				     .subject = record->sender ? record->comm : NULL,
				     .pid = MAX(record->sender, 0),
				     .signal = (uint8_t)record->signal};
}

/* The descriptor may have been reused since. A stat() could hang on a stalled file system. */
static bool is_same_file(const char *path, const struct record_file *file)
{
	const char *name = strrchr(path, '/');
	char inode[32];

	snprintf(inode, sizeof(inode), ":[%llu]", file->inode);
	if (path[0] != '/')
		return strstr(path, inode) || strstr(path, "anon_inode:");
	return starts_with(name + 1, file->name);
}

/*
 * Whether its data are only in memory, like the file that holds ZGC's heap. A device or a FIFO can
 * have its name on such a file system too, but its data are elsewhere.
 */
static bool is_in_memory(const struct record_file *file)
{
	return S_ISREG(file->mode) &&
	       (file->file_system == TMPFS_MAGIC || file->file_system == HUGETLBFS_MAGIC);
}

static bool is_stream(const struct record_file *file)
{
	return S_ISFIFO(file->mode) || S_ISSOCK(file->mode) || S_ISCHR(file->mode);
}

static enum sleep_role role_of(struct record_decoder *decoder, const struct record_file *file,
			       const char *path, uint64_t descriptor)
{
	if (file->use == FILE_MAPPED && is_in_memory(file))
		return ROLE_IN_MEMORY;
	if (file->use == FILE_MAPPED && strstr(path, "/hsperfdata_"))
		return ROLE_PERF_DATA;
	if (file->use != FILE_DESCRIPTOR)
		return ROLE_NONE;
	if (decoder->lookups->is_own_log(decoder, path))
		return ROLE_LOG;
	if (!is_stream(file))
		return ROLE_NONE;
	return descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO ? ROLE_OUTPUT
									  : ROLE_STREAM;
}

static const struct known_file *name_file(struct record_decoder *decoder,
					  const struct record_file *file, uint64_t descriptor)
{
	struct table *files = &decoder->files;
	uint64_t key = table_key(file->name, file->inode) ^ (file->use ? file->start : descriptor);
	struct known_file *known = table_get(files, key);

	if (known)
		return known;

	const char *path = decoder->lookups->path(decoder, file, (int)descriptor);

	if (!path || !is_same_file(path, file))
		path = file->name[0] ? file->name : "a pipe or socket";
	known = xcalloc(1, sizeof(*known) + strlen(path) + 1);
	memcpy(known->path, path, strlen(path) + 1);
	known->role = role_of(decoder, file, known->path, descriptor);
	if (files->count >= MAX_KNOWN_FILES)
		table_free(files, free);
	table_put(files, key, known);
	return known;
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

static struct sleep_reason explain_with_file(struct record_decoder *decoder, pid_t tid,
					     const struct wait *wait)
{
	struct record_file *file = table_remove(&decoder->pending_files, tid);
	struct sleep_reason reason = {.kind = classify(wait, file)};

	if (reason.kind == SLEEP_KERNEL_LOCK && wait->syscall < 0 &&
	    decoder->lookups->is_breakpoint(decoder, wait->argument)) {
		reason.kind = SLEEP_PROBE;
	} else if (file && reason.kind == SLEEP_KERNEL_LOCK && does_io(wait->syscall)) {
		reason.role = strstr(file->name, "java_heap") ? ROLE_HEAP_FILE : ROLE_NONE;
		reason.subject = name_file(decoder, file, wait->argument)->path;
	} else if (file && (reason.kind == SLEEP_FILE_FAULT ||
			    (reason.kind == SLEEP_IO && does_io(wait->syscall)))) {
		const struct known_file *known = name_file(decoder, file, wait->argument);

		reason.role = known->role;
		reason.subject = known->path;
	}
	free(file);
	return reason;
}

static struct sleep_reason name_debugger(struct record_decoder *decoder, pid_t tid)
{
	struct sleep_reason reason = {.kind = SLEEP_DEBUGGER};

	reason.subject = decoder->lookups->debugger(decoder, tid, &reason.pid);
	return reason;
}

struct sleep_reason sleeps_explain(struct record_decoder *decoder, pid_t tid,
				   const struct wait *wait)
{
	if (!wait->flags)
		return (struct sleep_reason){.kind = SLEEP_NONE};
	if (wait->flags & WAIT_TRACED)
		return name_debugger(decoder, tid);
	if (wait->flags & WAIT_STOPPED)
		return sleeps_of_signal(&decoder->stop);
	if (wait->flags & WAIT_FROZEN)
		return (struct sleep_reason){.kind = SLEEP_FREEZER,
					     .subject =
						     decoder->lookups->frozen_cgroup(decoder, tid)};
	if (wait->flags == WAIT_ASLEEP && wait->syscall == SYS_futex)
		return (struct sleep_reason){
			.kind = SLEEP_FUTEX,
			.subject = decoder->lookups->lock(decoder, wait->argument)};
	if (wait->flags == WAIT_ASLEEP &&
	    (wait->syscall == SYS_nanosleep || wait->syscall == SYS_clock_nanosleep))
		return (struct sleep_reason){.kind = SLEEP_TIMER};
	return explain_with_file(decoder, tid, wait);
}

bool sleeps_was_released(const struct wait *sleep, enum sleep_kind kind, const struct wait *waker)
{
	if (kind == SLEEP_FUTEX)
		return waker->syscall == SYS_futex && waker->argument == sleep->argument;
	if (kind == SLEEP_KERNEL_LOCK && does_io(sleep->syscall))
		return does_io(waker->syscall) && waker->argument == sleep->argument;
	/* A thread in a fault can hold that lock too, but looks like one that was interrupted. */
	return kind == SLEEP_KERNEL_LOCK && takes_mmap_lock(waker->syscall);
}
