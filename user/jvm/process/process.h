/* A process as /proc shows it. `process` is a descriptor of /proc/PID, so PID reuse is harmless. */
#pragma once

#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

#define INITIAL_PID_NAMESPACE 0xeffffffcU /* its inode, fixed since Linux 3.8 */

/* Whether whystw itself sees every process. */
bool is_in_host_pid_namespace(void);

int process_open(pid_t pid);
/*
 * A main thread may exit before the others, and its /proc directory then shows no memory and no
 * files. This replaces such a `*process` by another thread's. False if no thread is left.
 */
bool process_keep_alive(int *process);
/* Whether any of its threads is. */
bool process_is_alive(pid_t pid);
/* Reads the start of one of its files, such as "cgroup". Returns the length. */
ssize_t process_read(int process, const char *name, char *buffer, size_t size);

struct process_status {
	pid_t group; /* the process that this thread belongs to */
	pid_t parent;
	pid_t ns_pid; /* in its innermost PID namespace */
	bool has_exited;
};

int process_status(int process, struct process_status *status);
/* All zero for a thread that is gone. */
struct process_status process_status_of(pid_t tid);
/* What its time namespace adds to the kernel's CLOCK_MONOTONIC. */
int64_t process_clock_shift_ns(int process);

/* Calls `visit` with each thread's /proc directory until it returns true. Returns that TID or 0. */
pid_t process_find_thread(int process, bool (*visit)(int thread, void *context), void *context);
bool process_has_open(pid_t pid, struct stat file);

struct mapping {
	uint64_t start, end, offset, inode;
	bool is_executable, is_deleted;
	const char *path; /* as the kernel prints it; "" for anonymous memory */
	const char *name; /* its last component */
};

/* Calls `visit` in the order of addresses. Returns 1 as soon as it returns true, else 0. */
int process_find_mapping(int process, bool (*visit)(const struct mapping *, void *context),
			 void *context);
/* The part of a path from /proc that the process itself would use. */
const char *process_own_path(int process, const char *printed);
/* Opens the very file that is mapped, even if it has been replaced or deleted. */
int process_open_mapping(int process, const struct mapping *mapping);
/* Opens a regular file as the process would name it, never leaving its root, never blocking. */
int process_open_file(int process, const char *path);
/* The same care for a path of ours, relative to `directory`. */
int open_regular_file(int directory, const char *path);
