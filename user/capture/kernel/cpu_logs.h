/* The map in which each CPU logs who has had it. */
#pragma once

#include "base/util.h"
#include "bpf/shared/cpus.h"

/* How many logs there must be: one for each CPU that is present, online or not. */
uint32_t cpu_logs_count(void);
/* NULL, with errno set, if it cannot. */
const struct cpu_log *cpu_logs_map(int map, uint32_t count);
void cpu_logs_unmap(const struct cpu_log *logs, uint32_t count);
