/* What the files of this folder share about one JVM. */
#pragma once

#include "base/table.h"
#include "jvm/arch/arch.h"
#include "jvm/hotspot/code_cache.h"
#include "jvm/hotspot/structs.h"
#include "jvm/jvm.h"
#include "jvm/process/modules.h"

enum jvm_kind {
	JVM_NONE,
	JVM_HOTSPOT,
	JVM_OPENJ9,
	JVM_NATIVE_IMAGE,
	JVM_UNREADABLE, /* only its name says that it is one */
};

struct jvm {
	pid_t pid, ns_pid;
	enum jvm_kind kind;
	int process;
	struct memory memory;

	struct library *library; /* NULL: `library_error` says why */
	int library_error;
	uint64_t bias;
	const struct arch *arch; /* NULL: not one of ours */
	char library_path[32];

	bool is_up;
	struct vm_tables tables;
	struct vm_structs vm;
	struct jvm_layout layout;
	struct jvm_info info;
	struct arena arena; /* lasts as long as the jvm */
	VEC(const char *) limits;
	VEC(const char *) options;
	VEC(struct jvm_flag) flags;

	pid_t vm_thread;
	struct table operation_names;
	struct table counters; /* where each value is */
	uint64_t counters_start, counters_indexed;
	struct table lock_names, futex_names;
	struct {
		uint32_t thread_name, string_value, string_coder;
	} java_fields;

	struct code_cache code;
	uint64_t stub_list, suspension_semaphore; /* variables that only symbols lead to */
	struct modules modules;
	/* DebugNonSafepoints has been on from the start; a profiler may turn it on at any time. */
	bool maps_every_pc;
	struct arena frame_names; /* until the next stack is decoded */
};

/* discovery.c. For HotSpot, `libjvm` gets an executable mapping, whose path is to be freed. */
enum jvm_kind jvm_kind_of(int process, struct mapping *libjvm);
/* sites.c: the part of the layout that comes from the library's file. */
void jvm_find_sites(struct jvm *jvm);
/* threads.c: the part that comes from vmStructs. Returns whether the VM is up. */
bool jvm_find_threads(struct jvm *jvm);
/* flags.c */
void jvm_read_flags(struct jvm *jvm);
/* options.c */
void jvm_read_options(struct jvm *jvm);
/* release.c: the version, and what its log line shows. */
void jvm_read_release(struct jvm *jvm);
/* limits.c: also decides whether it is traceable. */
void jvm_find_limits(struct jvm *jvm);
