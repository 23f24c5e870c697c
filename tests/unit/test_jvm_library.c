/* Symbols, probe sites and unwind tables, in real libraries and in small ones made here. */
#include "unit.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jvm/arch/arch.h"
#include "jvm/elf/eh_frame.h"
#include "jvm/elf/usdt.h"
#include "jvm/hotspot/library.h"
#include "jvm/hotspot/mangled.h"
#include "jvm/process/modules.h"
#include "real_jvm.h"

#define SAMPLE "build/unit/sample.so"

struct mapped {
	void *start;
	struct mapping mapping;
	struct library *library;
};

/* Maps a file into this process, so that it is opened just as a JVM's is. */
static struct mapped map_library(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), self = process_open(getpid());
	struct mapped mapped = {
		.start = mmap(NULL, getpagesize(), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0)};
	char *absolute = realpath(path, NULL);
	struct stat file;
	uint64_t bias;

	assert_return_code(fstat(fd, &file), 0);
	mapped.mapping = (struct mapping){.start = (uintptr_t)mapped.start,
					  .end = (uintptr_t)mapped.start + getpagesize(),
					  .inode = file.st_ino,
					  .path = absolute,
					  .name = "sample.so"};
	assert_int_equal(library_open(self, &mapped.mapping, &mapped.library, &bias), 0);
	if (!mapped.library)
		abort(); /* for the static analyser, to which a failed assertion returns */
	free(absolute);
	close(self);
	close(fd);
	return mapped;
}

static void unmap_library(struct mapped *mapped)
{
	library_close(mapped->library);
	munmap(mapped->start, getpagesize());
}

static struct mapped map_libjvm(const char *jdk)
{
	char *pattern = xasprintf("%s/{lib,jre/lib/*}/server/libjvm.so", real_jvm_home(jdk));
	glob_t found;

	assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), 0);

	struct mapped mapped = map_library(found.gl_pathv[0]);

	globfree(&found);
	free(pattern);
	return mapped;
}

TEST(the_search_of_stripped_code_finds_what_the_symbols_say)
{
	for (const char *const *jdk = real_jdks; *jdk; jdk++) {
		struct mapped libjvm = map_libjvm(*jdk);
		uint64_t split_block =
			library_symbol(libjvm.library, SAFEPOINT_BLOCK ".part.*", NULL);
		recovered_symbols found = {0};

		stripped_recover(&libjvm.library->elf, &found);
		assert_int_equal(found.count, 8);
		vec_each(symbol, &found) {
			if (split_block && !strcmp(symbol->name, SAFEPOINT_BLOCK))
				assert_int_equal(symbol->address, split_block);
			else if (libjvm.library->all.count)
				assert_int_equal(
					symbol->address,
					library_symbol(libjvm.library, symbol->name, NULL));
		}
		vec_free(&found);
		unmap_library(&libjvm);
	}
}

/* The seed is tests/workloads/sample_library.c, built for AArch64. */
TEST(the_search_follows_aarch64_code_too)
{
	static const char *const names[][2] = {
		{TIME_THE_BEGIN, "record_begin"}, {TIME_THE_SYNC, "record_sync"},
		{TIME_THE_END, "record_end"},	  {SAFEPOINT_STATE, "state"},
		{CURRENT_OPERATION, "operation"}, {OPERATION_NAMES, "names"},
	};
	struct mapped sample = map_library("tests/fuzz/seeds/probe_sites/aarch64");

	library_recover_symbols(sample.library);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		uint64_t address = library_symbol(sample.library, names[i][1], NULL);

		assert_int_not_equal(address, 0);
		assert_int_equal(library_symbol(sample.library, names[i][0], NULL), address);
	}
	unmap_library(&sample);
}

TEST(static_probes_lie_in_the_recording_functions)
{
	struct mapped libjvm = map_libjvm("17");
	const struct elf_file *elf = &libjvm.library->elf;
	struct eh_function function;

	assert_true(eh_frame_function(elf, usdt_address(elf, "hs_private", "safepoint__end"),
				      &function));
	assert_int_equal(function.start, library_symbol(libjvm.library, TIME_THE_END, NULL));
	assert_int_equal(usdt_address(elf, "hotspot", "safepoint__end"), 0);
	unmap_library(&libjvm);
}

TEST(a_probe_goes_only_on_the_start_of_a_function)
{
	struct mapped libjvm = map_libjvm("26");
	uint64_t block = library_symbol(libjvm.library, SAFEPOINT_BLOCK, NULL);

	assert_in_range(library_probe_offset(libjvm.library, block) -
				elf_file_code_offset(&libjvm.library->elf, block),
			0, 4);
	assert_int_equal(library_probe_offset(libjvm.library, block + 1), 0);
	assert_int_equal(
		library_probe_offset(libjvm.library,
				     library_symbol(libjvm.library, SAFEPOINT_STATE, NULL)),
		0);
	unmap_library(&libjvm);
}

#define CODE(...) ((const uint8_t[ARCH_ENTRY_BYTES]){__VA_ARGS__})
#define WORDS(...) ((const uint8_t *)(const uint32_t[ARCH_ENTRY_BYTES / 4]){__VA_ARGS__})

TEST(a_probe_skips_what_is_costly_or_harmful)
{
	assert_int_equal(arch_x86_64.probe_point(CODE(0x55)), 0);
	assert_int_equal(arch_x86_64.probe_point(CODE(0xf3, 0x0f, 0x1e, 0xfa, 0x55)), 4);
	assert_int_equal(arch_x86_64.probe_point(CODE(0x0f, 0x1f, 0x44, 0, 0, 0x55)), 5);
	assert_int_equal(arch_x86_64.probe_point(CODE(0xcc)), -1);
	assert_int_equal(arch_aarch64.probe_point(WORDS(0xd503233f)), 0);
	assert_int_equal(arch_aarch64.probe_point(WORDS(0xd4200000)), -1);
	/* The kernel refuses autiasp and retaa. */
	assert_int_equal(arch_aarch64.exit_point(WORDS(0xd50323bf, 0xd65f03c0)), 4);
	assert_int_equal(arch_aarch64.exit_point(WORDS(0xd65f0bff)), -1);
}

static void shell(const char *command)
{
	assert_int_equal(system(command), 0); // NOLINT(cert-env33-c)
}

/* `commands` run beside sample.so, and sample.debug, which has its symbols. */
static struct mapped make_sample(const char *link_options, const char *commands)
{
	char *script =
		xasprintf("cc -O2 -fPIC -fvisibility=hidden -shared %s -o " SAMPLE
			  " tests/workloads/sample_library.c && "
			  "cd build/unit && objcopy --only-keep-debug sample.so sample.debug && %s",
			  link_options, commands);

	shell(script);
	free(script);
	return map_library(SAMPLE);
}

static bool has_symbols_after(const char *link_options, const char *commands)
{
	struct mapped sample = make_sample(link_options, commands);
	bool found = library_symbol(sample.library, SAFEPOINT_BLOCK, NULL);

	unmap_library(&sample);
	return found;
}

#define STRIP_AND_LINK "objcopy --strip-all --add-gnu-debuglink=sample.debug sample.so"

TEST(symbols_come_from_the_matching_debug_file)
{
	assert_false(has_symbols_after("", "strip sample.so"));
	assert_true(has_symbols_after("-Wl,--build-id", STRIP_AND_LINK));
	assert_true(has_symbols_after("-Wl,--build-id=none", STRIP_AND_LINK));
	assert_false(has_symbols_after("-Wl,--build-id=none",
				       STRIP_AND_LINK " && echo >> sample.debug"));
	assert_false(has_symbols_after("-Wl,--build-id", STRIP_AND_LINK
				       " && objcopy -R .note.gnu.build-id sample.debug"));
	assert_false(has_symbols_after("-Wl,--build-id", STRIP_AND_LINK
				       " && rm sample.debug && mkfifo sample.debug"));
	unlink("build/unit/sample.debug");
	assert_true(has_symbols_after(
		"",
		"xz -f sample.debug && objcopy --strip-all --add-section .gnu_debugdata=sample.debug.xz sample.so"));
}

TEST(a_library_that_is_cut_short_later_only_loses_its_symbols)
{
	struct mapped sample = make_sample("", "true");

	assert_true(library_symbol(sample.library, SAFEPOINT_BLOCK, NULL));
	/* What has been looked up once is remembered. */
	unmap_library(&sample);
	sample = make_sample("", "true");
	assert_return_code(truncate(SAMPLE, 100), 0);
	assert_int_equal(library_symbol(sample.library, SAFEPOINT_BLOCK, NULL), 0);
	library_recover_symbols(sample.library);
	assert_int_equal(sample.library->recovered.count, 0);
	unmap_library(&sample);
}

static void check_name(struct mapped *sample, const char *symbol, const char *expected)
{
	struct module module = {.mapping = sample->mapping, .library = sample->library};
	struct arena arena = {0};

	assert_string_equal(
		module_name_at(&module, library_symbol(sample->library, symbol, NULL), &arena),
		expected);
	arena_free(&arena);
}

TEST(native_functions_get_short_names)
{
	struct mapped sample = make_sample("", "true");

	check_name(&sample, SAFEPOINT_BLOCK, "SafepointSynchronize::block");
	check_name(&sample, "_ZN4CopyI*", "Copy::fill");
	check_name(&sample, "ticks_to_ms", "ticks_to_ms");
	check_name(&sample, "missing", "sample.so");
	unmap_library(&sample);
}

TEST(every_exit_is_found_or_none)
{
	struct mapped libjvm = map_libjvm("17"), sample = make_sample("", "true");
	uint64_t doit = library_symbol(libjvm.library, "_ZN22VM_HandshakeAllThreads4doitEv", NULL);
	uint64_t offsets[8];
	size_t count = library_exit_offsets(libjvm.library, doit, offsets, ARRAY_SIZE(offsets));
	uint8_t code[ARCH_ENTRY_BYTES];

	assert_in_range(count, 1, ARRAY_SIZE(offsets));
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(
			pread(libjvm.library->elf.fd, code, sizeof(code), (off_t)offsets[i]),
			sizeof(code));
		assert_true(arch_of(libjvm.library->elf.machine)->is_returning(code));
	}
	assert_int_equal(library_exit_offsets(libjvm.library, doit, offsets, count - 1), 0);
	/* It returns before it has a frame when UsePerfData is off. */
	assert_int_equal(library_exit_offsets(sample.library,
					      library_symbol(sample.library, "init", NULL), offsets,
					      ARRAY_SIZE(offsets)),
			 0);
	unmap_library(&sample);
	unmap_library(&libjvm);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_search_of_stripped_code_finds_what_the_symbols_say),
		cmocka_unit_test(the_search_follows_aarch64_code_too),
		cmocka_unit_test(static_probes_lie_in_the_recording_functions),
		cmocka_unit_test(a_probe_goes_only_on_the_start_of_a_function),
		cmocka_unit_test(a_probe_skips_what_is_costly_or_harmful),
		cmocka_unit_test(symbols_come_from_the_matching_debug_file),
		cmocka_unit_test(a_library_that_is_cut_short_later_only_loses_its_symbols),
		cmocka_unit_test(native_functions_get_short_names),
		cmocka_unit_test(every_exit_is_found_or_none),
	};

	return cmocka_run_group_tests_name("libraries", tests, NULL, NULL);
}
