/* What is learnt about a process from outside, on real JVMs and on programs that are none. */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "jvm/process/container.h"
#include "jvm/process/process.h"
#include "real_jvm.h"

static bool has_limit(struct jvm *jvm, const char *words)
{
	const struct jvm_info *info = jvm_describe(jvm);

	for (size_t i = 0; i < info->limit_count; i++)
		if (strstr(info->limits[i], words))
			return true;
	return false;
}

static const char *read_thread_file(pid_t tid, const char *name)
{
	static char text[256];
	int thread = process_open(tid);

	assert_true(process_read(thread, name, text, sizeof(text)) > 0);
	close(thread);
	return text;
}

static void check_description(struct real_jvm *real, const char *jdk, int64_t started)
{
	const struct jvm_info *info = jvm_describe(real->jvm);
	int64_t value;

	assert_true(info->traceable);
	assert_int_equal(MIN(info->feature, 26), strtol(jdk, NULL, 10));
	assert_int_equal(strtol(info->version, NULL, 10), info->feature);
	assert_string_equal(info->main, "KnownStacks");
	assert_int_equal(info->stops_by_lock, info->feature < 17);
	assert_int_equal(info->logs_cleanup, info->feature == 17 || info->feature == 21);
	assert_int_equal(info->logs_leave, jvm_layout(real->jvm)->leave_stamp != 0);
	assert_true(jvm_info_flag(info, "ParallelGCThreads", &value));
	assert_int_equal(value, 3);
	assert_true(jvm_info_flag_is_set(info, "UseCompiler"));
	assert_false(jvm_info_flag_is_set(info, "UseG1GC"));
	assert_int_equal(jvm_info_flag(info, "UseBiasedLocking", &value), info->feature <= 17);
	assert_int_equal(has_limit(real->jvm, "stripped"), strstr(jdk, "stripped") != NULL);
	if (!strstr(jdk, "stripped"))
		assert_in_range(info->uptime_origin_ns - info->clock_offset_ns, started,
				clock_ns(CLOCK_MONOTONIC));
}

static void check_safepoints(struct real_jvm *real)
{
	const struct jvm_layout *layout = jvm_layout(real->jvm);
	uint64_t vtable = jvm_symbol(real->jvm, "_ZTV13VM_ThreadDump");
	int64_t before = jvm_safepoint_count(real->jvm), counter;
	uint32_t type;

	for (int i = 0; i < 20; i++)
		real_jvm_tell(real, "dump");
	assert_in_range(jvm_safepoint_count(real->jvm) - before, 20, 40);
	assert_true(jvm_counter(real->jvm, "sun.rt.safepoints", &counter));
	assert_in_range(counter - before, 20, 40);
	assert_false(jvm_counter(real->jvm, "sun.rt.safepoint", &counter));
	if (!layout->operation_is_object) {
		assert_int_equal(jvm_read(real->jvm, layout->operation, &type, sizeof(type)), 0);
		assert_string_equal(jvm_operation_name(real->jvm, type), "ThreadDump");
	} else if (vtable) {
		assert_string_equal(jvm_operation_name(real->jvm, vtable + 16), "ThreadDump");
	}
	assert_null(jvm_operation_name(real->jvm, 5000));
}

/* An idle VM thread waits for work on VMOperation_lock. The futex is that call's first argument. */
static void check_lock_name(struct real_jvm *real)
{
	const char *name = NULL;

	for (int attempt = 0; attempt < 1000 && !name; attempt++, usleep(1000)) {
		const char *call =
			strchr(read_thread_file(jvm_vm_thread(real->jvm), "syscall"), ' ');

		name = jvm_lock_name(real->jvm, call ? strtoull(call, NULL, 16) : 0);
	}
	assert_non_null(name);
	assert_string_equal(name, "VMOperation_lock");
	assert_null(jvm_lock_name(real->jvm, real_jvm_thread(real, "actor").address));
}

TEST(every_jdk_describes_itself)
{
	for (const char *const *jdk = real_jdks; *jdk; jdk++) {
		int64_t started = clock_ns(CLOCK_MONOTONIC);
		struct real_jvm real = real_jvm_start(
			*jdk,
			"-XX:+UseParallelGC -XX:ParallelGCThreads=3 -XX:+UnlockDiagnosticVMOptions -XX:GuaranteedSafepointInterval=0");
		const struct jvm_layout *layout = jvm_layout(real.jvm);

		check_description(&real, *jdk, started);
		assert_string_equal(jvm_options(real.jvm)[0], "-Xmx128m");
		assert_string_equal(read_thread_file(jvm_vm_thread(real.jvm), "comm"),
				    "VM Thread\n");
		assert_true(layout->site_offsets[SITE_BLOCK] && layout->state &&
			    layout->thread_safepoint_state);
		assert_true(layout->begin_stamp || layout->site_offsets[SITE_SYNC]);
		check_safepoints(&real);
		if (!jvm_describe(real.jvm)->stops_by_lock)
			check_lock_name(&real);
		real_jvm_stop(&real);
	}
}

static void check_thread_names(const char *jdk, const char *options)
{
	struct real_jvm real = real_jvm_start(jdk, options);
	struct jvm_thread thread = real_jvm_thread(&real, "http-nio-8080-exec-17");
	char name[64];

	real_jvm_thread(&real, "café-au-lait-worker-3");
	real_jvm_thread(&real, "工作-😀-thread-number-9");
	real_jvm_thread(&real, "main");
	real_jvm_tell(&real, "allocate");
	for (int i = 0; i < 5; i++) {
		char *comm = xstrdup(read_thread_file(thread.ns_tid, "comm"));

		real_jvm_tell(&real, "gc");
		comm[strcspn(comm, "\n")] = '\0';
		/* ZGC leaves references stale until its next cycle. */
		if (jvm_thread_name(real.jvm, thread.address, comm, name, sizeof(name)))
			assert_string_equal(name, "http-nio-8080-exec-17");
		else
			assert_non_null(strstr(options, "ZGC"));
		free(comm);
	}
	real_jvm_stop(&real);
}

TEST(thread_names_are_read_from_every_kind_of_heap)
{
	check_thread_names("8", "");
	check_thread_names("11", "-XX:-UseCompressedOops");
	check_thread_names("17", "-XX:+UseShenandoahGC");
	check_thread_names("17", "-XX:+UseZGC");
	check_thread_names("21", "-XX:+UseZGC");
	check_thread_names("21", "-XX:+UseZGC -XX:+ZGenerational");
	check_thread_names("21", "-XX:-CompactStrings -XX:-UseCompressedClassPointers");
	check_thread_names("25", "-XX:-UseCompressedClassPointers");
	check_thread_names("25", "-XX:+UseCompactObjectHeaders -XX:+UseSerialGC");
	check_thread_names("26", "-XX:+UseZGC");
	check_thread_names("26", "");
}

static bool warns_of_deoptimization(const char *jdk, const char *options)
{
	struct real_jvm real = real_jvm_start(jdk, options);

	assert_false(has_limit(real.jvm, "mass-deoptimization"));
	jvm_add_warnings(real.jvm);

	bool warns = has_limit(real.jvm, "mass-deoptimization");

	real_jvm_stop(&real);
	return warns;
}

TEST(the_warning_of_deoptimization_follows_flags_and_state)
{
	assert_true(warns_of_deoptimization("21", ""));
	assert_true(warns_of_deoptimization("8-stripped", ""));
	assert_false(warns_of_deoptimization("21", "-Xint"));
	assert_false(warns_of_deoptimization(
		"21", "-XX:StartFlightRecording=disk=false -Djava.io.tmpdir=build/unit"));
	assert_false(warns_of_deoptimization("25", ""));
	assert_true(warns_of_deoptimization(
		"25", "-XX:+UnlockExperimentalVMOptions -XX:-AlwaysRecordEvolDependencies"));
}

TEST(an_early_jvm_has_its_sites_and_learns_the_rest)
{
	char *java = xasprintf("'%s/bin/java'", real_jvm_home("17"));
	struct real_jvm real = real_jvm_spawn(java, "-Xlog:async");
	pid_list pids = {0};
	bool is_listed = false;

	while (jvm_open(real.pid, true, &real.jvm, NULL))
		assert_int_equal(waitpid(real.pid, NULL, WNOHANG), 0);

	uint64_t begin = jvm_layout(real.jvm)->site_offsets[SITE_BEGIN];

	assert_true(begin && jvm_describe(real.jvm)->traceable);
	real_jvm_tell(&real, "park");
	assert_int_equal(jvm_refresh(real.jvm), 0);
	assert_int_equal(jvm_layout(real.jvm)->site_offsets[SITE_BEGIN], begin);
	assert_true(jvm_layout(real.jvm)->thread_safepoint_state);
	assert_true(jvm_describe(real.jvm)->log_is_async);
	assert_int_equal(jvm_field_offset(real.jvm, "JavaThread", "_thread_state"),
			 jvm_layout(real.jvm)->thread_state);
	jvm_discover(&pids);
	vec_each(pid, &pids)
		is_listed |= *pid == real.pid;
	assert_true(is_listed);
	vec_free(&pids);
	real_jvm_stop(&real);
	free(java);
}

static void check_refusal(pid_t pid, int error, const char *words)
{
	struct jvm *jvm;
	char *why;

	assert_int_equal(jvm_open(pid, false, &jvm, &why), -error);
	assert_non_null(strstr(why, words));
	free(why);
}

TEST(what_is_no_jvm_is_refused_with_the_cause)
{
	struct real_jvm real = real_jvm_start("17", "");
	siginfo_t ended;

	check_refusal(getpid(), ENOEXEC, "is not a JVM");
	check_refusal(jvm_vm_thread(real.jvm), ENOEXEC, "is a thread of process");
	kill(real.pid, SIGKILL);
	waitid(P_PID, real.pid, &ended, WEXITED | WNOWAIT);
	check_refusal(real.pid, ESRCH, "no process has PID");
	real_jvm_stop(&real);
}

/* This process maps a file of that name as code, and is then taken for a JVM. */
static void check_impostor(const char *name, const char *words)
{
	char *path = xasprintf("build/unit/%s", name);
	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	void *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	struct jvm *jvm;

	assert_ptr_not_equal(code, MAP_FAILED);
	assert_int_equal(jvm_open(getpid(), false, &jvm, NULL), 0);
	assert_false(jvm_describe(jvm)->traceable);
	assert_true(has_limit(jvm, words));
	assert_int_equal(jvm_safepoint_count(jvm), -1);
	jvm_close(jvm);
	munmap(code, 4096);
	close(fd);
	unlink(path);
	free(path);
}

TEST(other_jvms_are_told_what_works_for_them)
{
	check_impostor("libj9vm29.so", "-Xverbosegclog");
	check_impostor("libjvm.so", "not a 64-bit ELF library");
}

TEST(a_native_image_is_recognised_by_its_heap_section)
{
	struct real_jvm real = real_jvm_spawn(
		"sh -c 'objcopy --add-section .svm_heap=Makefile /bin/cat build/unit/image && exec build/unit/image'",
		"");
	char reply[8];

	fputs("echo\n", real.commands);
	fflush(real.commands);
	assert_non_null(fgets(reply, sizeof(reply), real.replies));
	assert_int_equal(jvm_open(real.pid, false, &real.jvm, NULL), 0);
	assert_false(jvm_describe(real.jvm)->traceable);
	assert_true(has_limit(real.jvm, "native image"));
	real_jvm_stop(&real);
}

TEST(only_regular_files_are_opened_for_a_process)
{
	int self = process_open(getpid());
	int fd = process_open_file(self, KNOWN_STACKS);

	assert_true(fd >= 0);
	close(fd);
	unlink("build/unit/fifo");
	assert_return_code(mkfifo("build/unit/fifo", 0600), errno);
	assert_int_equal(process_open_file(self, "build/unit/fifo"), -EINVAL);
	assert_int_equal(process_open_file(self, "/dev/zero"), -EINVAL);
	/* Such a link would be followed as the tracer, to the tracer's files. */
	assert_true(process_open_file(self, "/proc/self/exe") < 0);
	close(self);
}

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

TEST(cgroups_tell_the_container_and_the_pod)
{
	static const struct {
		const char *cgroups, *container, *pod, *unit;
	} cases[] = {
		{"0::/system.slice/docker-" ID ".scope\n", "0123456789ab", NULL, NULL},
		{"0::/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod7b1c2d3e_aaaa_4bbb_8ccc_0123456789ab.slice/cri-containerd-" ID
		 ".scope\n",
		 "0123456789ab", "7b1c2d3e-aaaa-4bbb-8ccc-0123456789ab", NULL},
		{"5:cpuset:/\n4:cpu,cpuacct:/kubepods/pod7b1c2d3e-aaaa-4bbb-8ccc-0123456789ab/" ID
		 "\n0::/\n",
		 "0123456789ab", "7b1c2d3e-aaaa-4bbb-8ccc-0123456789ab", NULL},
		{"0::/lxc.payload.web/system.slice/tomcat.service\n", "web", NULL,
		 "tomcat.service"},
		{"0::/system.slice/podcast.service\n", NULL, NULL, "podcast.service"},
		{"2:cpu:/\n1:name=systemd:/system.slice/kafka.service/broker\n0::/\n", NULL, NULL,
		 "kafka.service"},
		{"0::/user.slice/user-1000.slice/session-3.scope\n", NULL, NULL, NULL},
		{"", NULL, NULL, NULL},
	};
	struct arena arena = {0};
	struct jvm_info info;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		container_identify(cases[i].cgroups, &arena, &info);
		assert_true(same_text(info.container, cases[i].container));
		assert_true(same_text(info.pod, cases[i].pod));
		assert_true(same_text(info.unit, cases[i].unit));
	}
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_jdk_describes_itself),
		cmocka_unit_test(thread_names_are_read_from_every_kind_of_heap),
		cmocka_unit_test(the_warning_of_deoptimization_follows_flags_and_state),
		cmocka_unit_test(an_early_jvm_has_its_sites_and_learns_the_rest),
		cmocka_unit_test(what_is_no_jvm_is_refused_with_the_cause),
		cmocka_unit_test(other_jvms_are_told_what_works_for_them),
		cmocka_unit_test(a_native_image_is_recognised_by_its_heap_section),
		cmocka_unit_test(only_regular_files_are_opened_for_a_process),
		cmocka_unit_test(cgroups_tell_the_container_and_the_pod),
	};

	return cmocka_run_group_tests_name("opening a JVM", tests, NULL, NULL);
}
