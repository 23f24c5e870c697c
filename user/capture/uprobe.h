/* Entry probes on one process's copy of a library. */
#pragma once

#include <bpf/libbpf.h>
#include <sys/types.h>

#include "base/vec.h"

/* Descriptors that keep programs attached. Closing one detaches its program. */
typedef VEC(int) link_list;

/* Call it on each uprobe program before its object is loaded. */
void uprobe_prepare(struct bpf_program *program);
/* `offsets` are in the file. Returns 0 or a negative errno, and prints nothing. */
int uprobe_attach(struct bpf_program *program, pid_t pid, const char *path, const uint64_t *offsets,
		  size_t count, link_list *links);
/* Runs a perf_event program each `period_ns` of one thread's CPU time. */
int cpu_timer_attach(struct bpf_program *program, pid_t tid, int64_t period_ns, link_list *links);

/* The kernel takes a tenth of a second for each: they go side by side, and this returns at once. */
void links_detach(link_list *links);
