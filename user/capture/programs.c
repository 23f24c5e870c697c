#include "capture/programs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/diag.h"
#include "capture/privileges.h"

#include <tracer.skel.h>

#define MIB ((size_t)1 << 20)
/* The ring is mapped twice, and counts twice towards resident memory. */
#define SMALLEST_RING (4 * MIB)
#define LARGEST_RING (16 * MIB)
#define RING_PER_CPU (MIB / 8)
#define RECORDS_PER_DRAIN 100000

struct raw_hook {
	const char *program, *tracepoint;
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

/* A NULL tracepoint is the one that the program was loaded for. */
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
	int error = hook(programs, "on_switch", NULL) ?:
			    hook(programs, "on_waking", NULL) ?:
							       hook(programs, "on_signal", "signal_generate");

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

static int deliver(void *context, void *record, size_t size UNUSED)
{
	struct programs *programs = context;

	programs->on_record(programs->context, record);
	return --programs->budget ? 0 : -EAGAIN;
}

int programs_load(struct programs *programs, size_t buffer_bytes, bool find_new_jvms)
{
	struct bpf_program *program;
	int error;
	libbpf_set_print(print_if_verbose);
	programs->skeleton = tracer_bpf__open();
	if (!programs->skeleton)
		return diag_fail(EINVAL, "cannot open the BPF programs: %s", strerror(errno));
	bpf_map__set_max_entries(programs->skeleton->maps.records, ring_bytes(buffer_bytes));
	bpf_object__for_each_program(
		program, programs->skeleton->obj) if (bpf_program__type(program) ==
						      BPF_PROG_TYPE_KPROBE) uprobe_prepare(program);
	error = tracer_bpf__load(programs->skeleton);
	if (error)
		return privileges_explain(error, "load the BPF programs");
	/* libbpf has just freed megabytes of the kernel's type information. */
	malloc_trim(0);

	if (programs_request(programs,
			     &(struct request){.kind = REQUEST_CALIBRATE, .tid = gettid()}))
		return diag_fail(
			EOPNOTSUPP,
			"this kernel keeps tasks in a way that whystw does not know; it needs Linux 5.10 or later");
	programs->ring = ring_buffer__new(bpf_map__fd(programs->skeleton->maps.records), deliver,
					  programs, NULL);
	if (!programs->ring)
		return privileges_explain(-errno, "map the ring buffer");
	return hook_all(programs, find_new_jvms);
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

bool programs_drain(struct programs *programs)
{
	programs->budget = RECORDS_PER_DRAIN;
	return ring_buffer__consume(programs->ring) >= 0;
}

uint32_t programs_lost(const struct programs *programs)
{
	return (uint32_t)__atomic_load_n(&programs->skeleton->bss->lost_records, __ATOMIC_RELAXED);
}

void programs_unload(struct programs *programs)
{
	links_detach(&programs->links);
	ring_buffer__free(programs->ring);
	tracer_bpf__destroy(programs->skeleton);
}
