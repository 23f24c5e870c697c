#include "analysis/engine/host.h"

#include <stdio.h>

/* Only a pause of seconds gathers this many. */
#define MANY_USES 4096
#define MANY_THROTTLES 8192
#define MANY_NAMES 256

static const struct process_names none;

struct named_process {
	uint64_t name_key; /* the PID may pass to another program */
	struct process_names names;
	struct arena arena;
};

static void free_named(void *pointer)
{
	struct named_process *process = pointer;

	if (process)
		arena_free(&process->arena);
	free(process);
}

static void add_names(struct host *host, const struct cpu_use *use,
		      const struct process_names *names)
{
	if (process_names_equal(names, &none))
		return;

	struct named_process *process = table_get(&host->names, use->pid);
	uint64_t name_key = table_key(use->name, 0);

	if (process && process->name_key == name_key && process_names_equal(names, &process->names))
		return;
	if (host->names.count >= MANY_NAMES) {
		table_free(&host->older_names, free_named);
		host->older_names = host->names;
		host->names = (struct table){0};
	}
	process = xcalloc(1, sizeof(*process));
	process->name_key = name_key;
	process->names = process_names_copy(&process->arena, names);
	free_named(table_put(&host->names, use->pid, process));
}

const struct process_names *host_names(const struct host *host, int32_t pid, const char *name)
{
	const struct named_process *process =
		table_get(&host->names, pid) ?: table_get(&host->older_names, pid);

	return process && process->name_key == table_key(name, 0) ? &process->names : &none;
}

/* Returns the index of the use after it. */
static size_t insert_use(use_list *uses, size_t at, const struct cpu_use *use)
{
	struct cpu_use *before = at ? &uses->items[at - 1] : NULL;

	if (before && before->end == use->begin && before->tid == use->tid && use->tid >= 0) {
		before->end = use->end;
		return at;
	}
	(void)vec_push(uses);
	memmove(&uses->items[at + 1], &uses->items[at], (uses->count - at - 1) * sizeof(*use));
	uses->items[at] = *use;
	return at + 1;
}

/* Uses come as each wait ends, so a long wait's fill the gaps between those of shorter ones. */
static void add_use(struct host *host, int64_t time, const struct event_cpu_use *event)
{
	struct cpu_history *cpu = table_get(&host->cpus, event->cpu);
	struct cpu_use use = {event->begin_ns, time, event->pid, event->tid, ""};
	size_t at;

	if (!cpu)
		table_put(&host->cpus, event->cpu, cpu = xcalloc(1, sizeof(*cpu)));
	snprintf(use.name, sizeof(use.name), "%s", event->name ? event->name : "");
	add_names(host, &use, &event->names);
	vec_partition(at, &cpu->uses, known, known->end <= use.begin);
	while (use.begin < time) {
		use.end = at < cpu->uses.count ? MIN(time, cpu->uses.items[at].begin) : time;
		if (use.begin < use.end)
			at = insert_use(&cpu->uses, at, &use);
		use.begin = at < cpu->uses.count ? cpu->uses.items[at++].end : time;
	}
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
	*vec_push(&host->throttles) = event->throttle;
	vec_last(&host->throttles)->path = xstrdup(event->throttle.path);
}

static int by_thread(const void *left, const void *right)
{
	const struct cpu_use *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid) ?: strcmp(a->name, b->name);
}

void uses_merge(use_list *uses, size_t first)
{
	if (uses->count - first < 2)
		return;

	struct cpu_use *items = uses->items;
	int64_t time = vec_last(uses)->end;
	size_t last = first;

	qsort(items + first, uses->count - first, sizeof(*items), by_thread);
	for (size_t i = first + 1; i < uses->count; i++) {
		if (by_thread(&items[last], &items[i]))
			items[++last] = items[i];
		else
			items[last].begin -= items[i].end - items[i].begin;
	}
	uses->count = last + 1;
	for (size_t i = uses->count; i-- > first; time = items[i].begin) {
		items[i].begin = time - (items[i].end - items[i].begin);
		items[i].end = time;
	}
}

static void condense_uses(struct cpu_history *cpu)
{
	use_list merged = {0};
	size_t first = 0;

	vec_each(use, &cpu->uses) {
		if (merged.count && !may_be_merged(merged.items[first].begin, use->end,
						   vec_last(&cpu->uses)->end)) {
			uses_merge(&merged, first);
			first = merged.count;
		}
		*vec_push(&merged) = *use;
	}
	vec_free(&cpu->uses);
	cpu->uses = merged;
	cpu->condensed_count = merged.count;
}

bool host_is_crowded(const struct host *host)
{
	table_each(slot, &host->cpus) {
		const struct cpu_history *cpu = slot->value;

		if (cpu->uses.count >= MAX(MANY_USES, 2 * cpu->condensed_count))
			return true;
	}
	return host->throttles.count >= MANY_THROTTLES;
}

void host_forget_before(struct host *host, int64_t time)
{
	bool is_crowded = host_is_crowded(host);
	size_t old = 0;

	if (host->throttles.count >= MANY_THROTTLES)
		old = host->throttles.count - MANY_THROTTLES / 2;
	while (old < host->throttles.count && host->throttles.items[old].end_ns <= time)
		old++;
	drop_throttles(host, old);
	table_each(slot, &host->cpus) {
		struct cpu_history *cpu = slot->value;

		vec_partition(old, &cpu->uses, use, use->end <= time);
		vec_drop_first(&cpu->uses, old);
		cpu->condensed_count -= MIN(cpu->condensed_count, old);
		if (is_crowded && cpu->uses.count >= MANY_USES / 2)
			condense_uses(cpu);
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
	table_free(&host->names, free_named);
	table_free(&host->older_names, free_named);
}

size_t uses_between(const use_list *uses, int64_t begin, int64_t end, const struct cpu_use **first)
{
	size_t before, through;

	vec_partition(before, uses, use, use->end <= begin);
	vec_partition(through, uses, use, use->begin < end);
	*first = through > before ? uses->items + before : NULL;
	return through > before ? through - before : 0;
}

size_t host_uses(const struct host *host, int32_t cpu, int64_t begin, int64_t end,
		 const struct cpu_use **first)
{
	static const struct cpu_history unseen;
	const struct cpu_history *history = table_get(&host->cpus, cpu) ?: &unseen;

	return uses_between(&history->uses, begin, end, first);
}
