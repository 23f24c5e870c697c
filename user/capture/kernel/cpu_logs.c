#include "capture/kernel/cpu_logs.h"

#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

_Static_assert(sizeof(struct cpu_log) == 65536, "a log is whole pages of any size");

/* Not the possible ones: a virtual machine may allow for hundreds that it will never have. */
uint32_t cpu_logs_count(void)
{
	FILE *file = fopen("/sys/devices/system/cpu/present", "re");
	char list[4096] = "";

	if (file) {
		list[fread(list, 1, sizeof(list) - 1, file)] = '\0';
		fclose(file);
	}

	/* It is like "0-3,8-11". */
	size_t last = strcspn(list, "\n");

	if (!last)
		return MAX(libbpf_num_possible_cpus(), 1);
	while (last && !strchr(",-", list[last - 1]))
		last--;
	return (uint32_t)strtoul(list + last, NULL, 10) + 1;
}

const struct cpu_log *cpu_logs_map(int map, uint32_t count)
{
	void *logs = mmap(NULL, count * sizeof(struct cpu_log), PROT_READ, MAP_SHARED, map, 0);

	return logs == MAP_FAILED ? NULL : logs;
}

void cpu_logs_unmap(const struct cpu_log *logs, uint32_t count)
{
	if (logs)
		munmap((void *)logs, count * sizeof(*logs));
}
