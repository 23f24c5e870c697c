/*
 * A part of the capture: a kind of episode, or some other evidence. It has a row in parts.c, and
 * any of these steps, which come in this order for each JVM.
 */
#pragma once

#include "capture/target.h"

#define RECORD_BIT(type) (UINT64_C(1) << (type))

struct part {
	/* Fills in its share of `target->config`. Again once the VM is up, if it was not before. */
	void (*configure)(struct target *target);
	/* Puts its probes in. An error ends the attach: it reports any but -ESRCH itself. */
	int (*attach)(struct target *target);
	/* The EVENT_JVM is out, so from here on it may emit. */
	void (*announced)(struct target *target);

	/* Gets the records of these types, each after decode_record() has had it. */
	uint64_t records;
	void (*record)(struct target *target, const struct record *record);
	/* About every 50 ms, when the records up to `now` are in: the one, or else the other. */
	void (*poll)(struct target *target, int64_t now);
	void (*poll_quiet)(struct target *target, int64_t now);

	/* The trace is about to end. The records that it asks for now are still read. */
	void (*ending)(struct target *target, int64_t now);
	/* Its last events, and its share of the EVENT_JVM_GONE. The JVM may have exited. */
	void (*leave)(struct target *target, struct event_jvm_gone *gone);
	/* Also where some of the steps above never came. */
	void (*free)(struct target *target);
};

extern const struct part safepoint_part, handshake_part, findings_part, operations_part, quota_part,
	stall_part;
