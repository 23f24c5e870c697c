#include "capture/uprobe.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/kernel/features.h"
#include "capture/kernel/seccomp.h"
#include "jvm/process/process.h"

/* Linux 6.6's multi-uprobe link, which Debian's libbpf and headers predate. */
#define ATTACH_UPROBE_MULTI 48

struct uprobe_multi_request {
	uint32_t program, target, attach_type, link_flags;
	uint64_t path, offsets, ref_counter_offsets, cookies;
	uint32_t count, flags, pid;
};

#define EVERY_PROCESS 0
#define NO_PROGRAM (-1)

static bool shares_probes;

static int create_multi_link(int program, pid_t pid, const char *path, const uint64_t *offsets,
			     size_t count)
{
	struct uprobe_multi_request request;

	memset(&request, 0, sizeof(request)); /* the kernel checks the padding too */
	request.program = program;
	request.attach_type = ATTACH_UPROBE_MULTI;
	request.path = (uintptr_t)path;
	request.offsets = (uintptr_t)offsets;
	request.count = count;
	request.pid = pid;

	long link = syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));

	return link < 0 ? -errno : (int)link;
}

/*
 * A multi link is cheaper to hit and to detach than a perf event, and needs no CAP_SYS_ADMIN. At
 * first its PID matched one thread only. The series that fixed that ("bpf: fix multi-uprobe PID
 * filtering logic") also made a negative PID invalid, which a kernel reports before it looks at the
 * path.
 */
static bool probe_multi_links(void)
{
	const struct bpf_insn do_nothing[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
					      {.code = BPF_JMP | BPF_EXIT}};
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = ATTACH_UPROBE_MULTI);
	const uint64_t offset = 0;
	int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", do_nothing,
				    ARRAY_SIZE(do_nothing), &options);

	if (program < 0)
		return false;

	bool works = create_multi_link(program, 0, "/", &offset, 1) == -EBADF &&
		     create_multi_link(program, -1, "/", &offset, 1) == -EINVAL;

	close(program);
	return works;
}

static bool has_multi_links(void)
{
	static int known = -1;

	if (known < 0)
		known = probe_multi_links();
	return known;
}

enum bpf_attach_type uprobe_attach_type(void)
{
	return has_multi_links() ? ATTACH_UPROBE_MULTI : 0;
}

void uprobe_prepare(struct bpf_program *program)
{
	bpf_program__set_expected_attach_type(program, uprobe_attach_type());
}

/*
 * Inside a PID namespace, probes for every process also reach JVMs that are out of sight. That is
 * the lesser evil only where each attach would hold up the JVMs that are traced.
 */
void uprobe_expect_every_jvm(void)
{
	shares_probes = is_in_host_pid_namespace() || kernel_features()->uprobes_share_a_lock;
}

static int keep(link_list *links, int link)
{
	if (link < 0)
		return link;
	*vec_push(links) = link;
	return 0;
}

static int attach_to_event(int program, struct perf_event_attr *event, pid_t tid)
{
	if (seccomp_forbids(SYS_perf_event_open))
		return -EPERM;
	event->size = sizeof(*event);

	/* An event for every process must name a CPU. A uprobe's program runs on all the same. */
	int cpu = tid == EVERY_PROCESS ? sched_getcpu() : -1;
	int fd = (int)syscall(SYS_perf_event_open, event, tid == EVERY_PROCESS ? -1 : tid, cpu, -1,
			      PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (program != NO_PROGRAM && ioctl(fd, PERF_EVENT_IOC_SET_BPF, program)) {
		int error = -errno;

		close(fd);
		return error;
	}
	return fd;
}

static int uprobe_event_type(void)
{
	char text[16] = "";
	FILE *file = fopen("/sys/bus/event_source/devices/uprobe/type", "re");

	if (!file)
		return -EOPNOTSUPP;

	bool was_read = fgets(text, sizeof(text), file);

	fclose(file);
	return was_read ? (int)strtol(text, NULL, 10) : -EOPNOTSUPP;
}

static int attach_events(const struct probe_place *place, pid_t thread, link_list *links)
{
	int type = uprobe_event_type();
	int error = MIN(type, 0);

	for (size_t i = 0; i < place->count && !error; i++) {
		struct perf_event_attr event = {.type = type,
						.config1 = (uintptr_t)place->path,
						.config2 = place->offsets[i]};

		error = keep(links, attach_to_event(place->program, &event, thread));
	}
	return error;
}

static int attach_multi(const struct probe_place *place, pid_t pid, link_list *links)
{
	return keep(links, create_multi_link(place->program, pid, place->path, place->offsets,
					     place->count));
}

static int attach_everywhere(const struct probe_place *place, link_list *links)
{
	return (has_multi_links() ? attach_multi : attach_events)(place, EVERY_PROCESS, links);
}

int uprobe_attach_alone(const struct probe_place *place, pid_t thread, link_list *links)
{
	if (!has_multi_links())
		return attach_events(place, thread, links);

	pid_t pid = process_status_of(thread).group;
	struct probe_place bare = {NO_PROGRAM, place->path, place->offsets, place->count};
	int error = pid ? attach_multi(place, pid, links) : -ESRCH;

	/*
	 * A multi link sets its breakpoints through the main thread. If that has exited, an event
	 * on a living one sets them, and the link's program still runs there.
	 */
	if (!error && process_status_of(pid).has_exited)
		error = attach_events(&bare, thread, links);
	return error;
}

int uprobe_attach(struct bpf_program *program, pid_t thread, const char *path,
		  const uint64_t *offsets, size_t count, link_list *links)
{
	struct probe_place place = {bpf_program__fd(program), path, offsets, count};

	return shares_probes ? shared_probe_use(&place, attach_everywhere, links)
			     : uprobe_attach_alone(&place, thread, links);
}

int cpu_timer_attach(struct bpf_program *program, pid_t tid, int64_t period_ns, link_list *links)
{
	struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_TASK_CLOCK,
					.sample_period = period_ns};

	return keep(links, attach_to_event(bpf_program__fd(program), &event, tid));
}
