/* Opens a JVM, keeps what is known of it up to date, and closes it. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "jvm/hotspot/mangled.h"
#include "jvm/internal.h"
#include "jvm/process/container.h"
#include "jvm/process/container_names.h"
#include "jvm/process/memory_limit.h"

static int refuse(char **why, int code, char *reason)
{
	if (why)
		*why = reason;
	else
		free(reason);
	return -code;
}

static int check_process(struct jvm *jvm, char **why)
{
	struct process_status status = {0};
	int error = MIN(jvm->process, 0) ?: process_status(jvm->process, &status);

	if (error == -EMFILE || error == -ENFILE)
		return refuse(why, EMFILE,
			      xasprintf("too many open files to look at pid %d: raise `ulimit -n`",
					jvm->pid));
	if (error || !process_keep_alive(&jvm->process))
		return refuse(
			why, ESRCH,
			xasprintf(
				"no process has PID %d%s", jvm->pid,
				is_in_host_pid_namespace()
					? ": `whystw list` shows the JVMs here"
					: " in this PID namespace: `whystw list` shows the JVMs here, and with the host's namespace (--pid=host, hostPID: true) it sees them all"));
	if (status.group != jvm->pid)
		return refuse(why, ENOEXEC,
			      xasprintf("%d is a thread of process %d: give that PID instead",
					jvm->pid, status.group));
	jvm->ns_pid = status.ns_pid;
	return 0;
}

static int refuse_other_program(const struct jvm *jvm, char **why)
{
	char name[32];
	ssize_t error = process_read(jvm->process, "maps", name, sizeof(name));

	if (error == -EACCES || error == -EPERM)
		return refuse(why, EACCES,
			      xasprintf("not allowed to look at process %d: run as root, or with "
					"CAP_SYS_PTRACE",
					jvm->pid));
	process_read(jvm->process, "comm", name, sizeof(name));
	return refuse(why, ENOEXEC,
		      xasprintf("process %d (%.*s) is not a JVM: `whystw list` shows the JVMs here",
				jvm->pid, (int)strcspn(name, "\n"), name));
}

static void open_hotspot(struct jvm *jvm, const struct mapping *libjvm)
{
	jvm->memory.fd = openat(jvm->process, "mem", O_RDONLY | O_CLOEXEC);
	jvm->library_error = library_open(jvm->process, libjvm, &jvm->library, &jvm->bias);
	if (!jvm->library)
		return;
	snprintf(jvm->library_path, sizeof(jvm->library_path), "/proc/self/fd/%d",
		 jvm->library->elf.fd);
	jvm->arch = arch_of(jvm->library->elf.machine);
	jvm_find_sites(jvm);
	jvm_read_release(jvm);
}

static void locate(struct jvm *jvm)
{
	char cgroups[4096];

	process_read(jvm->process, "cgroup", cgroups, sizeof(cgroups));
	container_identify(cgroups, &jvm->arena, &jvm->info);
	container_name(jvm->process, &jvm->arena, &jvm->info);
	jvm->info.memory_limit_bytes = memory_limit_bytes(jvm->process, cgroups);
	jvm->info.clock_offset_ns = -process_clock_shift_ns(jvm->process);
}

int jvm_open(pid_t pid, bool early, struct jvm **opened, char **why)
{
	struct jvm *jvm = xcalloc(1, sizeof(*jvm));
	struct mapping libjvm = {0};

	jvm->pid = jvm->info.pid = pid;
	jvm->memory.fd = -1;
	jvm->process = process_open(pid);

	int error = check_process(jvm, why);

	if (error)
		goto out;
	jvm->kind = jvm_kind_of(jvm->process, &libjvm);
	if (jvm->kind == JVM_NONE) {
		error = refuse_other_program(jvm, why);
		goto out;
	}
	if (jvm->kind == JVM_HOTSPOT)
		open_hotspot(jvm, &libjvm);
	locate(jvm);
	/* ENOENT: the loader was still dividing the library's mapping. */
	if ((jvm_refresh(jvm) && !early) || jvm->library_error == -ENOENT)
		error = refuse(
			why, EAGAIN,
			xasprintf("the JVM in process %d has not started yet: try again", pid));
out:
	free((char *)libjvm.path);
	if (error)
		jvm_close(jvm);
	else
		*opened = jvm;
	return error;
}

static void read_structs(struct jvm *jvm)
{
	if (jvm->library)
		vm_tables_locate(&jvm->tables, jvm->memory, jvm->library, jvm->bias);
	vm_structs_read(&jvm->vm, jvm->memory, &jvm->tables);
}

static void read_uptime_origin(struct jvm *jvm)
{
	uint64_t origin = memory_word(jvm->memory, jvm_symbol(jvm, UPTIME_ORIGIN));

	if (origin)
		jvm->info.uptime_origin_ns = (int64_t)(origin + jvm->info.clock_offset_ns);
}

/* The main thread may exit at any time, and take its /proc directory's contents with it. */
static void look_through_vm_thread(struct jvm *jvm)
{
	struct process_status status;
	int thread = process_open(jvm_vm_thread(jvm));

	if (thread < 0)
		return;

	bool is_ours = !process_status(thread, &status) && status.group == jvm->pid;

	close(is_ours ? jvm->process : thread);
	if (is_ours)
		jvm->process = thread;
}

pid_t jvm_living_thread(const struct jvm *jvm)
{
	return jvm->vm_thread ?: jvm->pid;
}

int jvm_refresh(struct jvm *jvm)
{
	/* The library's initialisers may have been half way through the tables last time. */
	if (!jvm->is_up) {
		read_structs(jvm);
		jvm->is_up = jvm_find_threads(jvm);
		if (jvm->is_up)
			look_through_vm_thread(jvm);
	}
	jvm_read_flags(jvm);
	jvm_read_options(jvm);
	read_uptime_origin(jvm);
	jvm_find_limits(jvm);
	return jvm->is_up || !jvm->info.traceable ? 0 : -EAGAIN;
}

void jvm_close(struct jvm *jvm)
{
	if (!jvm)
		return;
	library_close(jvm->library);
	if (jvm->memory.fd >= 0)
		close(jvm->memory.fd);
	if (jvm->process >= 0)
		close(jvm->process);
	table_free(&jvm->operation_names, NULL);
	table_free(&jvm->counters, NULL);
	table_free(&jvm->lock_names, NULL);
	table_free(&jvm->futex_names, NULL);
	code_cache_free(&jvm->code);
	modules_free(&jvm->modules);
	arena_free(&jvm->frame_names);
	vec_free(&jvm->limits);
	vec_free(&jvm->options);
	vec_free(&jvm->flags);
	arena_free(&jvm->arena);
	free(jvm);
}
