/* The tracer's programs. They share maps and inline functions, so they are compiled as one. */
#include "bpf/control.h"
#include "bpf/core/process.h"
#include "bpf/core/reclaim.h"
#include "bpf/core/scheduler.h"
#include "bpf/findings/counters.h"
#include "bpf/findings/invalidation.h"
#include "bpf/findings/tiers.h"
#include "bpf/findings/unloading.h"
#include "bpf/kinds/kinds.h"
#include "bpf/kinds/workers.h"

/* The kernel lets only GPL-compatible programs read its memory. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";
