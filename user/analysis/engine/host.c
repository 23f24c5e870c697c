#include "analysis/engine/host.h"

#include <stdio.h>

/* For a stall of minutes. Past these the older half goes, and offenders are ranked by the rest. */
#define MAX_USES_PER_CPU 4096
#define MAX_THROTTLES 8192

static void add_use(struct host *host, int64_t time, const struct event_cpu_use *event)
{
	struct cpu_history *cpu = table_get(&host->cpus, event->cpu);
	struct cpu_use use = {event->begin_ns, time, event->pid, event->tid, ""};

	if (!cpu)
		table_put(&host->cpus, event->cpu, cpu = xcalloc(1, sizeof(*cpu)));

	struct cpu_use *last = cpu->uses.count ? vec_last(&cpu->uses) : NULL;

	if (last)
		use.begin = MAX(use.begin, last->end);
	if (use.begin >= use.end)
		return;
	if (last && last->end == use.begin && last->tid == use.tid && use.tid >= 0) {
		last->end = use.end;
		return;
	}
	if (last && cpu->uses.count >= MAX_USES_PER_CPU)
		vec_drop_first(&cpu->uses, MAX_USES_PER_CPU / 2);
	snprintf(use.name, sizeof(use.name), "%s", event->name ? event->name : "");
	*vec_push(&cpu->uses) = use;
}

static void drop_throttles(struct host *host, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free((char *)host->throttles.items[i].path);
	vec_drop_first(&host->throttles, count);
}

void host_event(struct host *host, const struct event *event)
{
	if (event->type == EVENT_CPU_USE)
		return add_use(host, event->time_ns, &event->cpu_use);
	if (host->throttles.count >= MAX_THROTTLES)
		drop_throttles(host, MAX_THROTTLES / 2);
	*vec_push(&host->throttles) = event->throttle;
	vec_last(&host->throttles)->path = xstrdup(event->throttle.path);
}

void host_forget_before(struct host *host, int64_t time)
{
	size_t old = 0;

	while (old < host->throttles.count && host->throttles.items[old].end_ns <= time)
		old++;
	drop_throttles(host, old);
	table_each(slot, &host->cpus) {
		struct cpu_history *cpu = slot->value;

		vec_partition(old, &cpu->uses, use, use->end <= time);
		vec_drop_first(&cpu->uses, old);
	}
}

static void free_cpu(void *pointer)
{
	struct cpu_history *cpu = pointer;

	vec_free(&cpu->uses);
	free(cpu);
}

void host_free(struct host *host)
{
	drop_throttles(host, host->throttles.count);
	vec_free(&host->throttles);
	table_free(&host->cpus, free_cpu);
}

size_t host_uses(const struct host *host, int32_t cpu, int64_t begin, int64_t end,
		 const struct cpu_use **first)
{
	const struct cpu_history *history = table_get(&host->cpus, cpu);
	size_t before, through;

	*first = NULL;
	if (!history || !history->uses.count)
		return 0;
	vec_partition(before, &history->uses, use, use->end <= begin);
	vec_partition(through, &history->uses, use, use->begin < end);
	*first = history->uses.items + before;
	return through > before ? through - before : 0;
}
