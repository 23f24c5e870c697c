/* For the findings' probes in code that the JVM runs both inside safepoints and outside them. */
#pragma once

#include "bpf/core/ring.h"

/* The current JVM, if all its threads are stopped. */
static __always_inline struct jvm *current_jvm_if_paused(void)
{
	struct jvm *jvm = current_jvm();

	return jvm && READ_USER(u32, jvm->config.state) == VM_SYNCHRONIZED ? jvm : NULL;
}

/* The JVM's own counter, which tells its safepoints apart. */
static __always_inline u32 safepoint_counter(struct jvm *jvm)
{
	return READ_USER(u32, jvm->config.findings.safepoint_counter);
}
