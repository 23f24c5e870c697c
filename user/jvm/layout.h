/* Where the probes go and what they read, in one JVM. An address or offset of 0 is not known. */
#pragma once

#include "base/util.h"

/* SafepointSynchronize::_state while every thread is stopped. */
#define STATE_SYNCHRONIZED 2

enum jvm_site {
	/*
	 * With stamps: SafepointSynchronize::begin, the only probe on the VM thread.
	 * Without, these three are where the JVM takes the times that it logs; SYNC may be missing.
	 */
	SITE_BEGIN,
	SITE_SYNC,
	SITE_END,
	/* SafepointSynchronize::block, with the JavaThread as its first argument. */
	SITE_BLOCK,
	SITE_COUNT
};

struct jvm_layout {
	uint64_t site_offsets[SITE_COUNT]; /* in libjvm.so's file */

	/*
	 * SafepointTracing's stamps, 8 bytes each. Begin, sync and end come together or not at all.
	 */
	uint64_t begin_stamp, sync_stamp, cleanup_stamp, leave_stamp, end_stamp;
	/* JDK 8 and 11 keep only the begin, in ns of uptime. */
	uint64_t begin_uptime;
	/* SafepointSynchronize::_state, 4 bytes. */
	uint64_t state;
	/* SafepointTracing::_current_type (4 bytes), or else VMThread::_cur_vm_operation. */
	uint64_t operation;
	bool operation_is_object;
	uint64_t current_operation; /* the latter, in any case */

	/* Points to a ThreadsList, or with `thread_next` to the first JavaThread of a chain. */
	uint64_t thread_list;
	uint32_t list_length, list_threads;

	/*
	 * In a JavaThread. `anchor_*` are offsets of the JavaFrameAnchor's fields from the thread.
	 */
	uint32_t thread_next, thread_os_thread, thread_state, thread_safepoint_state;
	uint32_t anchor_sp, anchor_pc, anchor_fp;
	/* In an OSThread. */
	uint32_t os_thread_id;
	/* Values of the thread state in which a thread holds no safepoint up. */
	uint32_t state_in_native, state_blocked;
};
