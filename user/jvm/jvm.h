/*
 * A running JVM, seen from outside. Its memory, files and names are untrusted: every read and walk
 * is bounded, and a value that does not check out is left out.
 */
#pragma once

#include <sys/types.h>

#include "base/vec.h"
#include "jvm/layout.h"
#include "model/frame.h"
#include "model/jvm_info.h"

struct jvm;

typedef VEC(pid_t) pid_list;

/*
 * The processes that have a JVM mapped, of any kind, in the order of their PIDs. Quiet and cheap.
 */
void jvm_discover(pid_list *pids);
bool jvm_is_mapped_in(pid_t pid);

/*
 * Opens a JVM, traceable or not: jvm_describe() tells. Prints nothing; `why` gets a line with the
 * cause and the cure, to be freed.
 *   -ESRCH   no such process, or a zombie
 *   -ENOEXEC not a JVM
 *   -EACCES  not allowed
 *   -EMFILE  out of descriptors
 *   -EAGAIN  libjvm.so is mapped, but the VM is not up yet
 * With `early`, a VM that is not up yet opens too: its layout and probe sites are good, its
 * description is partial until jvm_refresh() returns 0.
 */
int jvm_open(pid_t pid, bool early, struct jvm **opened, char **why);
int jvm_refresh(struct jvm *jvm);
void jvm_close(struct jvm *jvm);

/* The caller sets `id`. Where it is not traceable, the first limit says why. */
struct jvm_info *jvm_describe(struct jvm *jvm);
/* For `list`: adds to its limits what could harm this JVM later, though no trace lacks anything. */
void jvm_add_warnings(struct jvm *jvm);
const struct jvm_layout *jvm_layout(const struct jvm *jvm);

int jvm_read(struct jvm *jvm, uint64_t address, void *buffer, size_t size);

/* A path that reaches the very libjvm.so that the process has mapped, while the jvm is open. */
const char *jvm_library_path(const struct jvm *jvm);
/* The address of a symbol of libjvm.so in the process, or 0. A trailing '*' matches a prefix. */
uint64_t jvm_symbol(struct jvm *jvm, const char *mangled);
/* The file offset at which to probe that function's entry, or 0. Its arguments are intact there. */
uint64_t jvm_probe_offset(struct jvm *jvm, const char *mangled);

/*
 * The file offsets at which that function has just given up its frame, to return or to jump on:
 * every call passes exactly one. Returns how many, or 0 if they are not all certain or do not fit.
 */
size_t jvm_exit_offsets(struct jvm *jvm, const char *mangled, uint64_t *offsets, size_t capacity);
/* Whether a thread that trapped with this `pc` has hit a probe in libjvm.so, whoever's it is. */
bool jvm_is_at_breakpoint(struct jvm *jvm, uint64_t pc);
/* A field's offset from vmStructs, or -ENOENT; on an `early` jvm, try again after jvm_refresh(). */
int jvm_field_offset(struct jvm *jvm, const char *type, const char *field);

/* As the caller sees it; 0 while there is none. */
pid_t jvm_vm_thread(struct jvm *jvm);
/* One that lasts as long as the VM, for /proc paths and probes: the main thread may not. */
pid_t jvm_living_thread(const struct jvm *jvm);
/* Safepoints begun so far by the JVM's own count, or -1 where it cannot be read. */
int64_t jvm_safepoint_count(struct jvm *jvm);
/* `operation` is what layout.operation holds, or the vtable that it leads to. NULL: not known. */
const char *jvm_operation_name(struct jvm *jvm, uint64_t operation);
/* The VM's lock that this futex word lies in, such as "Threads_lock"; NULL if none is known. */
const char *jvm_lock_name(struct jvm *jvm, uint64_t futex);

struct jvm_thread {
	uint64_t address; /* its JavaThread */
	pid_t ns_tid;
};

typedef VEC(struct jvm_thread) jvm_thread_list;

int jvm_threads(struct jvm *jvm, jvm_thread_list *threads);
/*
 * A Java thread's full name, as UTF-8. False where it cannot be read, or does not fit the kernel's
 * short name `comm` and cannot be confirmed otherwise: the collector may be moving it.
 */
bool jvm_thread_name(struct jvm *jvm, uint64_t thread, const char *comm, char *name, size_t size);

/* A thread's registers at some past instant, and a copy of its stack from `sp` up. */
struct jvm_snapshot {
	uint64_t pc, sp, fp;
	uint64_t lr;	    /* AArch64 */
	uint64_t bcp;	    /* the register that holds the interpreter's bytecode pointer */
	uint64_t anchor[3]; /* its JavaFrameAnchor: sp, pc, fp */
	const void *stack;
	size_t stack_size;
};

/* Returns the depth. A frame that is not certain ends the stack. Names last until the next call. */
size_t jvm_unwind(struct jvm *jvm, const struct jvm_snapshot *snapshot, struct frame *frames,
		  size_t capacity);

struct jvm_compiled {
	const char *name; /* lasts until the next call, or the next jvm_unwind() */
	uint64_t method;
	int tier;
	bool not_c2_compilable;
};

/* The method whose compiled code holds `pc`, whatever is inlined there. */
bool jvm_compiled_method(struct jvm *jvm, uint64_t pc, struct jvm_compiled *compiled);

/* A performance counter such as "sun.rt.safepoints", from memory: no hsperfdata file is needed. */
bool jvm_counter(struct jvm *jvm, const char *name, int64_t *value);
/* Where its 8 bytes are in the process, or 0. */
uint64_t jvm_counter_address(struct jvm *jvm, const char *name);
/* The same counter in a copy of the memory that starts at PerfMemory::_start. */
bool jvm_counter_in(const void *copy, size_t size, const char *name, int64_t *value);

/* Its options, from wherever they came: command line, @files, JAVA_TOOL_OPTIONS. NULL ends them. */
const char *const *jvm_options(struct jvm *jvm);
/* The first of them that starts with `prefix`, or NULL. */
const char *jvm_option(struct jvm *jvm, const char *prefix);
/*
 * Opens a regular file for reading as the JVM would name it, never leaving its root, never
 * blocking.
 */
int jvm_open_file(struct jvm *jvm, const char *path);
/* Its PID in its own namespace. */
pid_t jvm_ns_pid(const struct jvm *jvm);
