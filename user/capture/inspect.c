#include "capture/inspect.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "jvm/process/cgroup_root.h"
#include "jvm/process/process.h"
#include "jvm/waits.h"

#define LIST_REFRESH_NS NS_PER_S
#define JAVA_NAME_BYTES 256

struct inspection {
	struct table java_threads; /* their addresses, by the JVM's own TID */
	int64_t listed;
	char virtual_thread[JVM_NAME_BYTES];
	/* The last operation that was named by a text. Most episodes are like the one before. */
	uint64_t operation_at;
	char operation[64];
	char text[PATH_MAX];
};

static struct target *target_of(struct record_decoder *decoder)
{
	return container_of(decoder, struct target, decoder);
}

static const char *keep_line(struct record_decoder *decoder, const char *line)
{
	char *text = target_of(decoder)->inspection->text;

	snprintf(text, PATH_MAX, "%.*s", (int)strcspn(line, "\n"), line);
	return text;
}

static bool read_proc(pid_t pid, const char *name, char *buffer, size_t size)
{
	int process = process_open(pid);

	if (process < 0)
		return false;

	bool was_read = process_read(process, name, buffer, size) > 0;

	close(process);
	return was_read;
}

static const char *name_operation(struct record_decoder *decoder, struct operation operation)
{
	struct target *target = target_of(decoder);
	struct inspection *seen = target->inspection;

	if (operation.form == OPERATION_CODE)
		return jvm_operation_name(target->jvm, operation.value);
	if (operation.value != seen->operation_at) {
		memset(seen->operation, 0, sizeof(seen->operation));
		jvm_read(target->jvm, operation.value, seen->operation,
			 sizeof(seen->operation) - 1);
		seen->operation_at = operation.value;
	}
	return seen->operation[0] ? seen->operation : NULL;
}

static const char *name_lock(struct record_decoder *decoder, uint64_t futex)
{
	return jvm_lock_name(target_of(decoder)->jvm, futex);
}

static bool is_breakpoint(struct record_decoder *decoder, uint64_t pc)
{
	return jvm_is_at_breakpoint(target_of(decoder)->jvm, pc);
}

struct jvm_snapshot snapshot_of_sample(const struct record_sample *sample)
{
	return (struct jvm_snapshot){
		.pc = sample->pc,
		.sp = sample->sp,
		.fp = sample->fp,
		.lr = sample->lr,
		.bcp = sample->bcp,
		.anchor = {sample->anchor[0], sample->anchor[1], sample->anchor[2]},
		.stack = sample->stack,
		.stack_size = sample->stack_size,
	};
}

static size_t unwind(struct record_decoder *decoder, const struct record_sample *sample,
		     struct frame *frames, size_t capacity)
{
	struct jvm_snapshot snapshot = snapshot_of_sample(sample);

	return jvm_unwind(target_of(decoder)->jvm, &snapshot, frames, capacity);
}

static const char *name_virtual_thread(struct record_decoder *decoder, uint64_t object)
{
	const struct target *target = target_of(decoder);
	char *name = target->inspection->virtual_thread;

	return target->waits && jvm_virtual_thread_name(target->waits, object, name) ? name : NULL;
}

/* Reading the whole list is dear with thousands of threads, so it may be a second old. */
static uint64_t find_java_thread(struct record_decoder *decoder, pid_t ns_tid, int64_t now)
{
	struct target *target = target_of(decoder);
	struct inspection *seen = target->inspection;
	jvm_thread_list threads = {0};

	if (!table_get(&seen->java_threads, ns_tid) && now - seen->listed > LIST_REFRESH_NS) {
		seen->listed = now;
		table_free(&seen->java_threads, NULL);
		jvm_threads(target->jvm, &threads);
		vec_each(thread, &threads)
			if (thread->address)
				table_put(&seen->java_threads, thread->ns_tid,
					  (void *)thread->address);
		vec_free(&threads);
	}
	return (uintptr_t)table_remove(&seen->java_threads, ns_tid);
}

static const char *name_java_thread(struct record_decoder *decoder, uint64_t java_thread,
				    const char *comm)
{
	struct target *target = target_of(decoder);
	char *name = target->inspection->text;

	return jvm_thread_name(target->jvm, java_thread, comm, name, JAVA_NAME_BYTES) ? name : NULL;
}

static bool identify(struct record_decoder *decoder, pid_t tid, struct identity *who)
{
	struct process_status status;
	int thread = process_open(tid);

	if (thread < 0)
		return false;

	bool found = !process_status(thread, &status) && status.group == target_of(decoder)->pid &&
		     process_read(thread, "comm", who->comm, sizeof(who->comm)) > 0;

	close(thread);
	if (!found)
		return false;
	who->comm[strcspn(who->comm, "\n")] = '\0';
	who->ns_tid = status.ns_pid;
	return true;
}

static bool is_alive(struct record_decoder *decoder, pid_t tid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d", target_of(decoder)->pid, tid);
	return !access(path, F_OK);
}

static const char *find_path(struct record_decoder *decoder, const struct record_file *file,
			     int descriptor)
{
	struct target *target = target_of(decoder);
	char path[96], *buffer = target->inspection->text;
	pid_t thread = jvm_living_thread(target->jvm);

	if (file->use == FILE_DESCRIPTOR)
		snprintf(path, sizeof(path), "/proc/%d/fd/%d", thread, descriptor);
	else
		snprintf(path, sizeof(path), "/proc/%d/map_files/%llx-%llx", thread, file->start,
			 file->end);

	ssize_t length = readlink(path, buffer, PATH_MAX - 1);

	if (length <= 0)
		return NULL;
	buffer[length] = '\0';
	return buffer;
}

static bool is_own_log(struct record_decoder *decoder, const char *path)
{
	struct target *target = target_of(decoder);

	return target->plan->logs->owns(target->jvm, path);
}

static const char *name_debugger(struct record_decoder *decoder, pid_t tid, pid_t *pid)
{
	char status[4096], comm[COMM_BYTES + 1] = "";
	const char *field = NULL;

	if (read_proc(tid, "status", status, sizeof(status)))
		field = strstr(status, "\nTracerPid:");
	*pid = field ? (pid_t)strtol(field + strlen("\nTracerPid:"), NULL, 10) : 0;
	if (*pid <= 0)
		return NULL;
	read_proc(*pid, "comm", comm, sizeof(comm));
	return keep_line(decoder, comm);
}

/* Version 1's freezer where the thread is in one of its cgroups, else version 2's. */
static const char *name_frozen_cgroup(struct record_decoder *decoder, pid_t tid)
{
	char cgroups[8192] = "\n";

	if (!read_proc(tid, "cgroup", cgroups + 1, sizeof(cgroups) - 1))
		return NULL;

	const char *line = strstr(cgroups, ":freezer:/");

	if (!line || line[strlen(":freezer:/")] == '\n')
		line = strstr(cgroups, "\n0::/");
	return line ? keep_line(decoder, cgroup_below_steps(strchr(line, '/'))) : NULL;
}

static const struct lookups live_lookups = {
	.operation = name_operation,
	.lock = name_lock,
	.is_breakpoint = is_breakpoint,
	.stack = unwind,
	.java_thread = find_java_thread,
	.java_name = name_java_thread,
	.virtual_thread = name_virtual_thread,
	.identity = identify,
	.is_alive = is_alive,
	.path = find_path,
	.is_own_log = is_own_log,
	.debugger = name_debugger,
	.frozen_cgroup = name_frozen_cgroup,
};

void inspect_start(struct target *target)
{
	target->inspection = xcalloc(1, sizeof(*target->inspection));
	target->decoder.lookups = &live_lookups;
}

void inspect_end(struct target *target)
{
	table_free(&target->inspection->java_threads, NULL);
	free(target->inspection);
}
