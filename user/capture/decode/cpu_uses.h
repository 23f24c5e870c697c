/*
 * From the CPUs' logs to EVENT_CPU_USE, for just the CPUs and the times at which a traced thread
 * waited. All JVMs share one of these.
 */
#pragma once

#include "bpf/shared/cpus.h"
#include "model/event.h"

struct cpu_uses {
	const struct cpu_log *logs; /* which the CPUs go on writing */
	uint32_t count;
	/* Who has that CPU now. False: not known. */
	bool (*present_turn)(struct cpu_uses *uses, uint32_t cpu, struct turn *turn);
	/* Of the process that had this turn, of that length. May be NULL. */
	struct process_names (*names)(struct cpu_uses *uses, const struct turn *turn, int64_t ns);

	struct emitted *emitted; /* for each CPU */
	uint32_t last_idle;
	int64_t next_search;
};

/* Who had that CPU. Call it before the event that ends the wait. Any `cpu` is allowed. */
void cpu_uses_of_wait(struct cpu_uses *uses, struct event_sink *out, uint32_t cpu, int64_t since,
		      int64_t until);
/* The uses of one other CPU that was idle for most of that wait, if there is such a CPU. */
void cpu_uses_of_idle_cpu(struct cpu_uses *uses, struct event_sink *out, uint32_t waited_for,
			  int64_t since, int64_t until);
/* At each tick, after which the analysis may forget what it was told. Also to free it. */
void cpu_uses_forget(struct cpu_uses *uses);
