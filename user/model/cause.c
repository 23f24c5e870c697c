#include "model/cause.h"

const struct cause_info causes[CAUSE_COUNT] = {
	[CAUSE_STOPPED] = {"stopped", "stopped by a signal, a debugger or the freezer",
			   "was stopped for", "", " by ", PROBLEM_STOPPED},
	[CAUSE_THROTTLED] = {"throttled", "held by a cgroup's CPU quota", "was throttled for", "",
			     ": ", PROBLEM_CPU_QUOTA},
	[CAUSE_RUNQUEUE] = {"runqueue", "runnable, waiting for a CPU", "waited", "", " for ",
			    PROBLEM_CPU_STARVED},
	[CAUSE_RECLAIM] = {"reclaim", "in direct reclaim or compaction", "spent",
			   " reclaiming memory", ": ", PROBLEM_MEMORY_PRESSURE},
	[CAUSE_PAGE_FAULT] = {"page-fault", "in a page fault", "spent", " in page faults", ": ",
			      PROBLEM_PAGE_FAULTS},
	[CAUSE_IO] = {"io", "blocked on a file, pipe or socket", "was blocked for", " in I/O",
		      " on ", PROBLEM_BLOCKED_IO},
	[CAUSE_PROBE] = {"probe", "held up by tracing itself, inside a probe", "waited",
			 " inside a probe, while a tracer attached or detached", ": ",
			 PROBLEM_TRACER},
	[CAUSE_LOCK] = {"lock", "asleep on a JVM or kernel lock", "waited",
			" for a lock whose holder is not known", ": ", PROBLEM_CONTENTION},
	[CAUSE_BACKOFF] = {"backoff", "the VM thread, asleep between checks after all had stopped",
			   "slept", " after every thread had stopped", "; ", PROBLEM_UNEXPLAINED},
	[CAUSE_STOLEN] = {"stolen", "its CPU was taken by the hypervisor or by interrupts", "lost",
			  " of its CPU to the hypervisor or to interrupts", "; ", PROBLEM_STOLEN},
	[CAUSE_ASLEEP] = {"asleep", "asleep or reading a socket, while others waited for it",
			  "was asleep for", "", " on ", PROBLEM_CONTENTION},
	[CAUSE_COLLECTOR] = {"collector", "waiting for the collector to free memory", "waited",
			     " for the collector", ": ", PROBLEM_ALLOCATION_RATE},
	[CAUSE_RUNNING] = {"running", "on a CPU", "ran", "", ", ", PROBLEM_UNEXPLAINED},
	[CAUSE_UNEXPLAINED] = {"unexplained", "not known", "took",
			       " for a reason that was not seen", ": ", PROBLEM_UNEXPLAINED},
};

const char *const phase_names[PHASE_COUNT] = {"request", "reach", "cleanup",
					      "at",	 "leave", "resume"};

const char *const metric_names[METRIC_COUNT] = {"arrive", "resume", "stopped", "runqueue", "stall"};

const char *const phase_meanings[PHASE_COUNT] = {
	[PHASE_REQUEST] = "before it begins",	   [PHASE_REACH] = "until all threads stop",
	[PHASE_CLEANUP] = "the VM's housekeeping", [PHASE_AT] = "the operation",
	[PHASE_LEAVE] = "waking the threads",	   [PHASE_RESUME] = "until the last runs",
};
