#include "capture/uprobe.h"

#include <bpf/bpf.h>
#include <errno.h>

#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux 6.6's multi-uprobe link, which Debian's libbpf and headers predate. */
#define ATTACH_UPROBE_MULTI 48

struct uprobe_multi_request {
	uint32_t program, target, attach_type, link_flags;
	uint64_t path, offsets, ref_counter_offsets, cookies;
	uint32_t count, flags, pid;
};

#define CLOSER_STACK_BYTES ((size_t)256 * 1024)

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

void uprobe_prepare(struct bpf_program *program)
{
	if (has_multi_links())
		bpf_program__set_expected_attach_type(program, ATTACH_UPROBE_MULTI);
}

static int keep(link_list *links, int link)
{
	if (link < 0)
		return link;
	*vec_push(links) = link;
	return 0;
}

static int attach_to_event(struct bpf_program *program, struct perf_event_attr *event, pid_t tid)
{
	event->size = sizeof(*event);

	int fd = (int)syscall(SYS_perf_event_open, event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(program))) {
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

int uprobe_attach(struct bpf_program *program, pid_t pid, const char *path, const uint64_t *offsets,
		  size_t count, link_list *links)
{
	if (has_multi_links())
		return keep(links,
			    create_multi_link(bpf_program__fd(program), pid, path, offsets, count));

	int type = uprobe_event_type();
	int error = MIN(type, 0);

	for (size_t i = 0; i < count && !error; i++) {
		struct perf_event_attr event = {
			.type = type, .config1 = (uintptr_t)path, .config2 = offsets[i]};

		error = keep(links, attach_to_event(program, &event, pid));
	}
	return error;
}

int cpu_timer_attach(struct bpf_program *program, pid_t tid, int64_t period_ns, link_list *links)
{
	struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_TASK_CLOCK,
					.sample_period = period_ns};

	return keep(links, attach_to_event(program, &event, tid));
}

static void *close_link(void *link)
{
	close((int)(intptr_t)link);
	return NULL;
}

void links_detach(link_list *links)
{
	pthread_attr_t attributes;
	pthread_t closer;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, CLOSER_STACK_BYTES);
	vec_each(link, links)
		if (pthread_create(&closer, &attributes, close_link, (void *)(intptr_t)*link))
			close(*link);
	pthread_attr_destroy(&attributes);
	vec_free(links);
}
