/*
 * The least that any tracer on these hooks can cost: attaches an empty BPF program to each.
 * usage: floor HOOK...    where a hook is a tracepoint's name, or /path/to/library:FILE_OFFSET
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int load_empty(enum bpf_prog_type type, const struct bpf_prog_load_opts *options)
{
	static const struct bpf_insn return_zero[] = {
		{.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0},
		{.code = BPF_JMP | BPF_EXIT},
	};

	return bpf_prog_load(type, "empty", "Dual MIT/GPL", return_zero, 2, options);
}

static int attach_tracepoint(const char *name)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_RAW_TP,
		    .attach_btf_id = libbpf_find_vmlinux_btf_id(name, BPF_TRACE_RAW_TP));
	int program = load_empty(BPF_PROG_TYPE_TRACING, &options);

	return program < 0 ? program : bpf_raw_tracepoint_open(NULL, program);
}

static int uprobe_event_type(void)
{
	FILE *file = fopen("/sys/bus/event_source/devices/uprobe/type", "r");
	char text[16] = "-1";

	if (file) {
		fgets(text, sizeof(text), file);
		fclose(file);
	}
	return (int)strtol(text, NULL, 10);
}

static int attach_uprobe(const char *path, const char *offset)
{
	struct perf_event_attr event = {
		.size = sizeof(event),
		.type = uprobe_event_type(),
		.uprobe_path = (unsigned long)path,
		.probe_offset = strtoul(offset, NULL, 0),
	};
	int fd = (int)syscall(SYS_perf_event_open, &event, -1, 0, -1, 0);

	return fd < 0 ? fd
		      : ioctl(fd, PERF_EVENT_IOC_SET_BPF, load_empty(BPF_PROG_TYPE_KPROBE, NULL));
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *offset = argv[i];
		const char *hook = strsep(&offset, ":");

		if ((offset ? attach_uprobe(hook, offset) : attach_tracepoint(hook)) < 0) {
			perror(hook);
			return 1;
		}
	}
	fputs("Tracing\n", stderr);
	return pause();
}
