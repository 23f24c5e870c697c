/*
 * Where one JVM keeps what tells a thread that is held up from one that has no work. The programs
 * read it as it is, so it includes nothing of user space. An offset of 0 is not known.
 */
#pragma once

#ifndef __VMLINUX_H__
#include <linux/types.h>
#endif

/* java.lang.Thread's status, in JVMTI's bits. */
#define STATUS_RUNNABLE 0x4
#define STATUS_SLEEPING 0x40
#define STATUS_IN_OBJECT_WAIT 0x100
#define STATUS_PARKED 0x200
#define STATUS_BLOCKED 0x400

/* ZGC keeps colours, which change, above these bits of an object's address. */
#define OBJECT_ID_MASK ((1ULL << 42) - 1)

enum reference_form {
	REFERENCES_PLAIN,
	REFERENCES_NARROW,  /* in objects; the JVM's own variables hold plain ones */
	REFERENCES_SHIFTED, /* generational ZGC's */
};

enum class_form {
	CLASSES_PLAIN,
	CLASSES_NARROW,
	CLASSES_IN_HEADER,
};

struct wait_layout {
	/* A JavaThread's. Compiler and service threads are of subclasses, and have others. */
	__u64 thread_vtable;
	__u64 reference_base, class_base;
	__u32 reference_form, reference_shift;
	__u32 class_form, class_shift, class_header_shift;

	/* In a JavaThread. From JDK 15 `object` is a handle, as `mounted` always is. */
	__u32 object, object_is_handle, mounted;
	__u32 pending_monitor, waiting_monitor, stack_base, stack_size;
	/* In a java.lang.Thread. From JDK 19 `status` is in the object that `holder` refers to. */
	__u32 holder, status, blocker;
	/* In a Klass, and in the Symbol that is its name. */
	__u32 class_name, symbol_body;
};
