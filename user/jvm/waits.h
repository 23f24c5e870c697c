/* What a Java thread waits for, and who has that. A `thread` is the address of a JavaThread. */
#pragma once

#include "jvm/jvm.h"
#include "jvm/wait_layout.h"

#define JVM_NAME_BYTES 256

struct jvm_waits;

/* For a VM that is up. NULL if it does not tell enough. */
struct jvm_waits *jvm_waits_open(struct jvm *jvm);
void jvm_waits_close(struct jvm_waits *waits);
const struct wait_layout *jvm_wait_layout(const struct jvm_waits *waits);

enum jvm_wait_kind {
	JVM_WAITS_FOR_WORK, /* or for something that cannot be told from it */
	JVM_WAITS_FOR_MONITOR,
	JVM_WAITS_FOR_LOCK,
	JVM_WAITS_FOR_CLASS,
};

struct jvm_wait {
	enum jvm_wait_kind kind;
	uint64_t lock;	     /* an ObjectMonitor, or the object of a java.util.concurrent lock */
	uint64_t lock_class; /* of that object */
};

/* As opposed to a compiler's or one of the VM's service threads. */
bool jvm_runs_java(const struct jvm_waits *waits, uint64_t thread);
/* For a thread that is asleep. */
struct jvm_wait jvm_wait_of(const struct jvm_waits *waits, uint64_t thread);
bool jvm_is_in_native(const struct jvm_waits *waits, uint64_t thread);
/* The virtual thread that it carries, or 0. */
uint64_t jvm_mounted_thread(const struct jvm_waits *waits, uint64_t thread);

/* Each of these is false, and leaves `name` empty, where it cannot be sure. */
bool jvm_virtual_thread_name(const struct jvm_waits *waits, uint64_t object,
			     char name[JVM_NAME_BYTES]);
/* The class of the monitor's object; for a class's own monitor, "pkg.Name.class". */
bool jvm_monitor_name(const struct jvm_waits *waits, uint64_t monitor, char name[JVM_NAME_BYTES]);
/* The class that a program would name: ReentrantLock, and not the synchronizer inside it. */
bool jvm_lock_class_name(const struct jvm_waits *waits, uint64_t class, char name[JVM_NAME_BYTES]);

/* A lock does not always name its holder, but then the holder can be recognised. */
struct jvm_owner {
	enum {
		OWNER_UNKNOWN,
		OWNER_BY_ADDRESS, /* its JavaThread's, or one on its stack */
		OWNER_BY_ID,
		OWNER_BY_OBJECT, /* which is on its stack of locks */
	} kind;
	uint64_t value;
};

struct jvm_owner jvm_lock_owner(const struct jvm_waits *waits, const struct jvm_wait *wait);
/* Who initialises the class that the thread with this stack waits for, and that class's name. */
struct jvm_owner jvm_class_initialiser(const struct jvm_waits *waits, uint64_t waiter,
				       const struct jvm_snapshot *stack, char name[JVM_NAME_BYTES]);
bool jvm_is_owner(const struct jvm_waits *waits, uint64_t thread, struct jvm_owner owner);

enum jni_gate {
	JNI_GATE_OPEN,
	JNI_GATE_SHUT,	  /* a collection waits for threads to leave their critical regions */
	JNI_GATE_UNKNOWN, /* this build has no symbols */
};

enum jni_gate jvm_jni_gate(struct jvm_waits *waits);

/* Completes a snapshot that has the registers of a thread that stands still. */
void jvm_copy_stack(const struct jvm_waits *waits, uint64_t thread, struct jvm_snapshot *snapshot,
		    void *buffer, size_t size);
