#include "capture/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <nss.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/diag.h"
#include "jvm/jvm.h"
#include "jvm/process/process.h"

#define FOLLOW_ALL (PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE)
#define NOT_RUN 127

/* Back to the user behind sudo, as they were. */
static int drop_privileges(void)
{
	const char *uid_text = getenv("SUDO_UID"), *gid_text = getenv("SUDO_GID");

	if (geteuid() || !uid_text || !gid_text)
		return 0;

	uid_t uid = strtoul(uid_text, NULL, 10);
	gid_t gid = strtoul(gid_text, NULL, 10);

	/* A static binary would crash in the host's name service modules. */
	if (!getauxval(AT_BASE)) {
		__nss_configure_lookup("passwd", "files");
		__nss_configure_lookup("group", "files");
		__nss_configure_lookup("initgroups", "files");
	}

	const struct passwd *user = getpwuid(uid);

	if (user && (setenv("HOME", user->pw_dir, true) || setenv("USER", user->pw_name, true) ||
		     setenv("LOGNAME", user->pw_name, true)))
		return -1;
	if (user ? initgroups(user->pw_name, gid) : setgroups(1, &gid))
		return -1;
	return setgid(gid) || setuid(uid);
}

static void run_program(char **program, int gate, int result)
{
	char go;

	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	if (read(gate, &go, 1) == 1 && !drop_privileges())
		execvp(program[0], program);

	int error = errno;

	_exit(write(result, &error, sizeof(error)) < 0 ? 1 : NOT_RUN);
}

int launch_start(struct launch *launch, char **program)
{
	int gate[2], result[2], error = 0;

	if (pipe2(gate, O_CLOEXEC) || pipe2(result, O_CLOEXEC | O_NONBLOCK) ||
	    (launch->child = fork()) < 0)
		return diag_fail(errno, "cannot start %s: %s", program[0], strerror(errno));
	if (!launch->child) {
		close(gate[1]);
		setrlimit(RLIMIT_MEMLOCK, &launch->locked_memory);
		run_program(program, gate[0], result[1]);
	}
	launch->name = program[0];
	launch->exec_result = result[0];
	if (ptrace(PTRACE_SEIZE, launch->child, 0, FOLLOW_ALL) || write(gate[1], "", 1) != 1)
		error = diag_fail(
			EPERM,
			"cannot hold %s until its probes are in (ptrace: %s): start it yourself, and use -p",
			program[0], strerror(errno));
	close(gate[0]);
	close(gate[1]);
	close(result[1]);
	return error;
}

static pid_t process_of(pid_t tid)
{
	struct process_status status = {.group = tid};
	int thread = process_open(tid);

	process_status(thread, &status);
	close(thread);
	return status.group;
}

static void resume(struct launch *launch, pid_t tid, int status)
{
	int event = status >> 16, signal = WSTOPSIG(status);
	long to_deliver = event ? 0 : signal;
	pid_t pid = process_of(tid);

	/* A launcher loads libjvm.so, and then creates the thread that starts the VM. */
	if (jvm_is_mapped_in(pid)) {
		if (launch->found_jvm)
			launch->found_jvm(launch, pid);
		ptrace(PTRACE_DETACH, tid, 0, to_deliver);
	} else if (!launch->found_jvm) {
		ptrace(PTRACE_DETACH, tid, 0, to_deliver);
	} else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
		ptrace(PTRACE_LISTEN, tid, 0, 0); /* job control stopped it: it stays so */
	} else {
		ptrace(PTRACE_CONT, tid, 0, to_deliver);
	}
}

void launch_service(struct launch *launch)
{
	for (;;) {
		int status;
		pid_t tid = waitpid(-1, &status, __WALL | WNOHANG);

		launch->has_descendants = tid >= 0;
		if (tid <= 0)
			return;
		if (WIFSTOPPED(status)) {
			resume(launch, tid, status);
		} else if (tid == launch->child) {
			launch->exited = true;
			launch->status =
				WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		}
	}
}

int launch_check(struct launch *launch)
{
	int error;

	if (read(launch->exec_result, &error, sizeof(error)) != sizeof(error))
		return 0;
	return diag_fail(error, "cannot run %s: %s%s", launch->name, strerror(error),
			 error == ENOENT ? "; sudo resets PATH, so give its full path" : "");
}
