/* The BPF programs: loading them, their tracepoints, their requests and their ring buffer. */
#pragma once

#include "bpf/shared/control.h"
#include "capture/decode/cpu_uses.h"
#include "capture/kernel/ring.h"
#include "capture/neighbours.h"
#include "capture/uprobe.h"

struct programs {
	struct tracer_bpf *skeleton;
	struct ring ring;
	struct cpu_uses cpus;
	struct neighbours neighbours;
	volatile struct jvm_status *statuses; /* by JVM_INDEX() */
	struct followed *followed;	      /* while the stalls of any JVM are traced */
	link_list links;
	bool has_cpu_timers; /* among the links */
	bool sees_reclaim;
};

struct program_needs {
	size_t buffer_bytes; /* 0: by the number of CPUs */
	bool finds_new_jvms;
	bool has_spinning_vm_threads; /* JDK 8 or 11 may be among the JVMs */
	bool has_jvms_without_stamps; /* or a stripped build */
	int64_t stall_threshold_ns;   /* 0: none are traced */
};

int programs_load(struct programs *programs, const struct program_needs *needs);
/* Returns 0 or a negative errno, quietly. The answer is in the request. */
int programs_request(struct programs *programs, struct request *request);
/* Edge-triggered, it fires when the programs want to be drained before the regular time. */
int programs_wakeup_fd(const struct programs *programs);
/* Whether the ring has room to wait for the end of a pause. */
bool programs_can_wait(const struct programs *programs);
/* Asks for that wake-up when the ring is filling, or else as soon as a window closes. */
void programs_expect_wakeup(struct programs *programs, bool at_next_close);
/* How many RECORD_NEW_JVMs found no room. */
uint32_t programs_lost_new_jvms(const struct programs *programs);
struct bpf_program *programs_find(const struct programs *programs, const char *name);
void programs_unload(struct programs *programs);
