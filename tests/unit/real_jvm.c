#include "real_jvm.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

// Test programs run side by side, so each has its own directory of classes.
#define CLASSES "build/unit/classes/%s"
#define OWN_NAME program_invocation_short_name

const char *const real_jdks[] = {"8", "8-stripped", "11", "17", "21", "25", "26", NULL};

const char *real_jvm_home(const char *jdk)
{
	static char home[PATH_MAX];

	if (getenv("WHYSTW_CACHE"))
		snprintf(home, sizeof(home), "%s/jdk/%s", getenv("WHYSTW_CACHE"), jdk);
	else
		snprintf(home, sizeof(home), "%s/.cache/whystw/jdk/%s", getenv("HOME"), jdk);
	if (access(home, X_OK))
		fail_msg("%s is missing: run scripts/setup jdks", home);
	return home;
}

static void compile(const char *program)
{
	char source_path[128], class_path[128];
	struct stat source, class;

	snprintf(source_path, sizeof(source_path), "tests/workloads/%s.java", program);
	snprintf(class_path, sizeof(class_path), CLASSES "/%s.class", OWN_NAME, program);
	assert_return_code(stat(source_path, &source), 0);
	if (!stat(class_path, &class) && class.st_mtime >= source.st_mtime)
		return;

	char *command = xasprintf("'%s/bin/javac' --release 8 -d " CLASSES " %s",
				  real_jvm_home("17"), OWN_NAME, source_path);

	assert_int_equal(system(command), 0); // NOLINT(cert-env33-c)
	free(command);
}

static struct real_jvm spawn(const char *program, const char *launcher, const char *options)
{
	char *command =
		xasprintf("exec %s -Xmx128m -XX:+PerfDisableSharedMem %s -cp " CLASSES " %s secret",
			  launcher, options, OWN_NAME, program);
	int input[2], output[2];

	compile(program);
	assert_return_code(pipe2(input, O_CLOEXEC), 0);
	assert_return_code(pipe2(output, O_CLOEXEC), 0);

	pid_t pid = fork();

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(input[0], STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	close(input[0]);
	close(output[1]);
	free(command);
	return (struct real_jvm){pid, fdopen(input[1], "w"), fdopen(output[0], "r"), NULL};
}

struct real_jvm real_jvm_spawn(const char *launcher, const char *options)
{
	return spawn("KnownStacks", launcher, options);
}

struct real_jvm real_jvm_start(const char *jdk, const char *options)
{
	return real_jvm_run("KnownStacks", jdk, options);
}

struct real_jvm real_jvm_run(const char *program, const char *jdk, const char *options)
{
	char *java = xasprintf("'%s/bin/java'", real_jvm_home(jdk));
	struct real_jvm real = spawn(program, java, options);

	free(java);
	real_jvm_tell(&real, "park");
	assert_int_equal(jvm_open(real.pid, false, &real.jvm, NULL), 0);
	return real;
}

void real_jvm_tell(struct real_jvm *real, const char *command)
{
	char reply[512];

	fprintf(real->commands, "%s\n", command);
	fflush(real->commands);
	do
		assert_non_null(fgets(reply, sizeof(reply), real->replies));
	while (strcmp(reply, "ok\n") != 0);
}

void real_jvm_stop(struct real_jvm *real)
{
	jvm_close(real->jvm);
	kill(real->pid, SIGKILL);
	waitpid(real->pid, NULL, 0);
	fclose(real->commands);
	fclose(real->replies);
}

struct jvm_thread real_jvm_thread(struct real_jvm *real, const char *name)
{
	struct jvm_thread found = {0};
	jvm_thread_list threads = {0};
	char actual[128];

	assert_int_equal(jvm_threads(real->jvm, &threads), 0);
	vec_each(thread, &threads)
		if (jvm_thread_name(real->jvm, thread->address, name, actual, sizeof(actual)) &&
		    !strcmp(actual, name))
			found = *thread;
	vec_free(&threads);
	if (!found.address)
		fail_msg("JDK %s has no thread named %s", jvm_describe(real->jvm)->version, name);
	return found;
}

static struct jvm_snapshot read_registers(pid_t tid)
{
	struct user_regs_struct regs;

	assert_return_code(
		ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &(struct iovec){&regs, sizeof(regs)}),
		0);
#ifdef __x86_64__
	return (struct jvm_snapshot){
		.pc = regs.rip, .sp = regs.rsp, .fp = regs.rbp, .bcp = regs.r13};
#else
	return (struct jvm_snapshot){.pc = regs.pc,
				     .sp = regs.sp,
				     .fp = regs.regs[29],
				     .lr = regs.regs[30],
				     .bcp = regs.regs[22]};
#endif
}

struct jvm_snapshot real_jvm_snapshot(struct real_jvm *real, struct jvm_thread thread)
{
	const struct jvm_layout *layout = jvm_layout(real->jvm);
	const uint32_t anchor[] = {layout->anchor_sp, layout->anchor_pc, layout->anchor_fp};
	static char stack[4096];
	int status;

	assert_return_code(ptrace(PTRACE_SEIZE, thread.ns_tid, 0, 0), 0);
	assert_return_code(ptrace(PTRACE_INTERRUPT, thread.ns_tid, 0, 0), 0);
	assert_int_equal(waitpid(thread.ns_tid, &status, __WALL), thread.ns_tid);

	struct jvm_snapshot snapshot = read_registers(thread.ns_tid);
	long pending_signal = status >> 16 ? 0 : WSTOPSIG(status);

	for (size_t i = 0; i < ARRAY_SIZE(anchor); i++)
		jvm_read(real->jvm, thread.address + anchor[i], &snapshot.anchor[i], 8);
	snapshot.stack = stack;
	snapshot.stack_size = sizeof(stack);
	while (snapshot.stack_size && jvm_read(real->jvm, snapshot.sp, stack, snapshot.stack_size))
		snapshot.stack_size -= 256;
	assert_return_code(ptrace(PTRACE_DETACH, thread.ns_tid, 0, pending_signal), 0);
	return snapshot;
}
