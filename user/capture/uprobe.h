/* Entry probes on a library: in one process or, when every JVM is traced, in all that map it. */
#pragma once

#include <bpf/libbpf.h>

#include "capture/kernel/shared_probes.h"

/* What a uprobe program must be loaded for. */
enum bpf_attach_type uprobe_attach_type(void);
/* Call it on each uprobe program before its object is loaded. */
void uprobe_prepare(struct bpf_program *program);
/* Says that every JVM in sight will be traced. Call it before the first attach. */
void uprobe_expect_every_jvm(void);

/*
 * For the process of `thread`, which must live as long as the probe is needed. The program may run
 * in other processes too. `offsets` are in the file. Returns 0 or a negative errno, quietly.
 */
int uprobe_attach(struct bpf_program *program, pid_t thread, const char *path,
		  const uint64_t *offsets, size_t count, link_list *links);
/* The same for that process alone, whatever else is traced. */
int uprobe_attach_alone(const struct probe_place *place, pid_t thread, link_list *links);
/* Runs a perf_event program each `period_ns` of one thread's CPU time. */
int cpu_timer_attach(struct bpf_program *program, pid_t tid, int64_t period_ns, link_list *links);
