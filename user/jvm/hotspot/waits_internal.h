/* What waits.c and holders.c share. */
#pragma once

#include "jvm/hotspot/heap.h"
#include "jvm/hotspot/metadata.h"
#include "jvm/waits.h"

struct jvm_waits {
	struct jvm *jvm;
	struct wait_layout layout;
	uint32_t thread_address, thread_id; /* fields of a java.lang.Thread */
	/*
	 * Variables that tell whether a collection waits for JNI. They are looked up when needed.
	 */
	bool has_looked_for_jni;
	uint64_t needs_gc, z_critical_count;
};

/* 0 for a monitor that is not, or no longer, in use. */
uint64_t monitor_object(const struct jvm_waits *waits, struct heap *heap, uint64_t monitor);
