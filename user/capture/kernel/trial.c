#include "capture/kernel/trial.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "capture/uprobe.h"
#include "jvm/process/process.h"

/* A program that sets the one value of its map to 1. */
struct witness {
	int map, program;
};

static int load_witness(struct witness *witness)
{
	int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(int), sizeof(int), 1, NULL);
	const struct bpf_insn code[] = {
		{.code = BPF_LD | BPF_DW,
		 .dst_reg = 1,
		 .src_reg = BPF_PSEUDO_MAP_VALUE,
		 .imm = map},
		{0},
		{.code = BPF_ST | BPF_MEM, .dst_reg = 1, .imm = 1},
		{.code = BPF_ALU64 | BPF_MOV},
		{.code = BPF_JMP | BPF_EXIT},
	};

	if (map < 0)
		return map;

	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = uprobe_attach_type());
	int program =
		bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", code, ARRAY_SIZE(code), &options);

	if (program < 0)
		close(map);
	*witness = (struct witness){map, program};
	return MIN(program, 0);
}

static void unload_witness(const struct witness *witness)
{
	close(witness->program);
	close(witness->map);
}

int trial_load(void)
{
	struct witness witness;
	int error = load_witness(&witness);

	if (!error)
		unload_witness(&witness);
	return error;
}

static void probed_function(void)
{
}

/* Through a pointer, so that the call is neither inlined nor dropped. */
static void (*const volatile call_probed_function)(void) = probed_function;

struct own_code {
	int process, file;
	uint64_t offset;
};

static bool open_if_own_code(const struct mapping *mapping, void *context)
{
	struct own_code *code = context;
	uint64_t address = (uintptr_t)call_probed_function;

	if (address < mapping->start || address >= mapping->end)
		return false;
	code->offset = address - mapping->start + mapping->offset;
	code->file = process_open_mapping(code->process, mapping);
	return true;
}

static int attach_to_own_code(int program, link_list *links)
{
	struct own_code code = {.process = process_open(getpid()), .file = -ENOENT};
	char path[32];

	if (code.process < 0)
		return code.process;
	process_find_mapping(code.process, open_if_own_code, &code);
	close(code.process);
	if (code.file < 0)
		return code.file;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", code.file);

	int error = uprobe_attach_alone(&(struct probe_place){program, path, &code.offset, 1},
					getpid(), links);

	close(code.file);
	return error;
}

int trial_probe(void)
{
	struct witness witness;
	link_list links = {0};
	int error = load_witness(&witness), key = 0, has_fired = 0;

	if (error)
		return error;
	error = attach_to_own_code(witness.program, &links);
	call_probed_function();
	bpf_map_lookup_elem(witness.map, &key, &has_fired);
	links_detach(&links);
	unload_witness(&witness);
	return error ?: has_fired ? 0 : -ENOMSG;
}
