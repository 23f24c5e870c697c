#include "capture/kernel/programs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/diag.h"
#include "bpf/shared/stalls.h"
#include "capture/kernel/cpu_logs.h"
#include "capture/privileges.h"

#include <tracer.skel.h>

#define MIB ((size_t)1 << 20)

#define SMALLEST_RING (4 * MIB)
#define LARGEST_RING (8 * MIB)
#define RING_PER_CPU (MIB / 8)
#define FILLING_SHARE 8
#define LARGE_BLOCK_BYTES (128 << 10)
/* The kernel's LOCAL_FREE_TARGET. */
#define LRU_ENTRIES_PER_CPU 128

struct raw_hook {
	const char *program, *tracepoint;
};

/* A NULL tracepoint is the one that the program was loaded for. */
static const struct raw_hook scheduler_hooks[] = {
	{"on_switch", NULL},
	{"on_waking", NULL},
	{"on_migrate", NULL},
	{"on_signal", "signal_generate"},
	{"on_timer", "hrtimer_expire_entry"},
};

static const struct raw_hook reclaim_hooks[] = {
	{"host_reclaim_end", "mm_vmscan_direct_reclaim_end"},
	{"reclaim_begin", "mm_vmscan_direct_reclaim_begin"},
	{"cgroup_reclaim_end", "mm_vmscan_memcg_reclaim_end"},
	{"reclaim_begin", "mm_vmscan_memcg_reclaim_begin"},
	{"compaction_end", "mm_compaction_end"},
	{"reclaim_begin", "mm_compaction_begin"},
};

static int print_if_verbose(enum libbpf_print_level level, const char *format, va_list args)
{
	return diag_verbose && level != LIBBPF_DEBUG ? vfprintf(stderr, format, args) : 0;
}

static size_t ring_bytes(size_t wanted)
{
	size_t bytes = sysconf(_SC_PAGESIZE);

	if (!wanted)
		wanted = MIN(MAX(sysconf(_SC_NPROCESSORS_ONLN) * RING_PER_CPU, SMALLEST_RING),
			     LARGEST_RING);
	while (bytes < wanted)
		bytes *= 2;
	return bytes;
}

struct bpf_program *programs_find(const struct programs *programs, const char *name)
{
	return bpf_object__find_program_by_name(programs->skeleton->obj, name);
}

static int hook(struct programs *programs, const char *program, const char *tracepoint)
{
	int link = bpf_raw_tracepoint_open(tracepoint,
					   bpf_program__fd(programs_find(programs, program)));

	if (link < 0) {
		diag_debug("cannot attach %s: %s", tracepoint ?: program, strerror(-link));
		return link;
	}
	*vec_push(&programs->links) = link;
	return 0;
}

static int hook_all(struct programs *programs, bool find_new_jvms)
{
	int error = 0;

	for (size_t i = 0; i < ARRAY_SIZE(scheduler_hooks) && !error; i++)
		error = hook(programs, scheduler_hooks[i].program, scheduler_hooks[i].tracepoint);
	if (!error && find_new_jvms)
		error = hook(programs, "on_rename", "task_rename");
	if (error)
		return privileges_explain(error, "attach to the scheduler's tracepoints");
	/* A kernel built without memory cgroups or compaction has nothing there to be seen. */
	for (size_t i = 0; i < ARRAY_SIZE(reclaim_hooks); i++)
		programs->sees_reclaim |=
			!hook(programs, reclaim_hooks[i].program, reclaim_hooks[i].tracepoint);
	return 0;
}

/*
 * Each CPU takes a batch of an LRU map's free entries for itself. Once all are spoken for, the next
 * CPU evicts live ones, however few those are: so the batches come on top of the declared size.
 */
static void make_room_for_cpus(struct bpf_map *map)
{
	uint32_t batches = (MAX(libbpf_num_possible_cpus(), 0) + 1) * LRU_ENTRIES_PER_CPU;

	if (bpf_map__type(map) == BPF_MAP_TYPE_LRU_HASH)
		bpf_map__set_max_entries(map, bpf_map__max_entries(map) + batches);
}

static void prepare(struct tracer_bpf *skeleton, const struct program_needs *needs)
{
	struct bpf_program *program;
	struct bpf_map *map;

	bpf_map__set_max_entries(skeleton->maps.records, ring_bytes(needs->buffer_bytes));
	bpf_map__set_max_entries(skeleton->maps.cpu_logs, cpu_logs_count());
	bpf_object__for_each_map(map, skeleton->obj)
		make_room_for_cpus(map);
	/* Most of the start is the verifier's time, so it gets only what may be used. */
	bpf_program__set_autoload(skeleton->progs.safepoint_sync, needs->has_jvms_without_stamps);
	bpf_program__set_autoload(skeleton->progs.safepoint_end, needs->has_jvms_without_stamps);
	bpf_program__set_autoload(skeleton->progs.vm_thread_timer, needs->has_spinning_vm_threads);
	skeleton->rodata->stall_threshold_ns = needs->stall_threshold_ns;
	bpf_program__set_autoload(skeleton->progs.stall_control, needs->stall_threshold_ns);
	bpf_program__set_autoload(skeleton->progs.stall_timer, needs->stall_threshold_ns);
	if (!needs->stall_threshold_ns)
		bpf_map__set_max_entries(skeleton->maps.followed_threads, 1);
	bpf_object__for_each_program(program, skeleton->obj)
		if (bpf_program__type(program) == BPF_PROG_TYPE_KPROBE)
			uprobe_prepare(program);
}

static bool ask_who_has_cpu(struct cpu_uses *cpus, uint32_t cpu, struct turn *turn)
{
	struct request request = {.kind = REQUEST_TURN, .cpu = cpu};

	if (programs_request(container_of(cpus, struct programs, cpus), &request))
		return false;
	*turn = request.turn;
	return true;
}

static struct process_names name_process(struct cpu_uses *cpus, const struct turn *turn, int64_t ns)
{
	return neighbours_names(&container_of(cpus, struct programs, cpus)->neighbours, turn->pid,
				turn->comm, (int64_t)turn->end, ns);
}

static int map_memory(struct programs *programs)
{
	const struct tracer_bpf *skeleton = programs->skeleton;
	struct cpu_uses *cpus = &programs->cpus;

	programs->statuses = skeleton->bss->statuses;
	cpus->present_turn = ask_who_has_cpu;
	cpus->names = name_process;
	cpus->count = bpf_map__max_entries(skeleton->maps.cpu_logs);
	cpus->logs = cpu_logs_map(bpf_map__fd(skeleton->maps.cpu_logs), cpus->count);
	if (!cpus->logs)
		return -errno;
	return ring_open(&programs->ring, programs_wakeup_fd(programs),
			 bpf_map__max_entries(skeleton->maps.records),
			 sizeof(struct record_counters));
}

/* Pages that are the file's, unchanged. They come back if they are needed again. */
static int drop_read_only_pages(struct dl_phdr_info *object, size_t size UNUSED, void *data UNUSED)
{
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t begin = object->dlpi_addr + segment->p_vaddr;
		size_t into_page = begin % sysconf(_SC_PAGESIZE);

		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W))
			madvise((void *)(begin - into_page), into_page + segment->p_filesz,
				MADV_DONTNEED);
	}
	return 0;
}

/*
 * Memory peaks in the load, while libbpf holds two copies of the kernel's types. Most of what the
 * start has touched is not needed again, above all the object file in this executable.
 */
static void make_room_for_load(void)
{
	/* Setting it keeps it there. Else large arrays grow in the heap, and leave holes. */
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
	malloc_trim(0);
	dl_iterate_phdr(drop_read_only_pages, NULL);
}

int programs_load(struct programs *programs, const struct program_needs *needs)
{
	int error;

	libbpf_set_print(print_if_verbose);
	programs->skeleton = tracer_bpf__open();
	if (!programs->skeleton)
		return diag_fail(EINVAL, "cannot open the BPF programs: %s", strerror(errno));
	prepare(programs->skeleton, needs);
	make_room_for_load();
	error = tracer_bpf__load(programs->skeleton);
	/* EACCES is the verifier's refusal, not a matter of privilege. */
	if (error)
		return privileges_explain(error == -EACCES ? -EINVAL : error,
					  "load the BPF programs");
	/* libbpf has just freed megabytes of the kernel's type information. */
	malloc_trim(0);

	if (programs_request(programs,
			     &(struct request){.kind = REQUEST_CALIBRATE, .tid = gettid()}))
		return diag_fail(
			EOPNOTSUPP,
			"this kernel keeps tasks in a way that whystw does not know; it needs Linux 5.10 or later");
	error = map_memory(programs);
	if (error)
		return privileges_explain(error, "map the ring buffer");
	programs_expect_wakeup(programs, false);
	return hook_all(programs, needs->finds_new_jvms);
}

int programs_request(struct programs *programs, struct request *request)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);

	programs->skeleton->bss->request = *request;

	int error =
		bpf_prog_test_run_opts(bpf_program__fd(programs->skeleton->progs.control), &run);

	*request = programs->skeleton->bss->request;
	return error ?: run.retval ? -ESRCH : 0;
}

int programs_wakeup_fd(const struct programs *programs)
{
	return bpf_map__fd(programs->skeleton->maps.records);
}

bool programs_can_wait(const struct programs *programs)
{
	return ring_backlog(&programs->ring) < programs->ring.size / FILLING_SHARE;
}

void programs_expect_wakeup(struct programs *programs, bool at_next_close)
{
	struct reader *reader = &programs->skeleton->bss->reader;

	reader->patience = programs->ring.size / FILLING_SHARE;
	__atomic_store_n(&reader->wake_at, at_next_close ? 0 : reader->patience, __ATOMIC_RELAXED);
}

uint32_t programs_lost_new_jvms(const struct programs *programs)
{
	return __atomic_load_n(&programs->skeleton->bss->lost_new_jvms, __ATOMIC_RELAXED);
}

void programs_unload(struct programs *programs)
{
	links_detach(&programs->links);
	cpu_uses_forget(&programs->cpus);
	neighbours_free(&programs->neighbours);
	cpu_logs_unmap(programs->cpus.logs, programs->cpus.count);
	ring_close(&programs->ring);
	tracer_bpf__destroy(programs->skeleton);
}
