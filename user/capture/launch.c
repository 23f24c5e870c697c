#include "capture/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <nss.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/diag.h"
#include "capture/usher.h"
#include "jvm/process/process.h"

#define NOT_RUN 127
#define MAX_ANCESTORS 4096
#define BACKGROUND_START_NS NS_PER_S

/* What the keeper, and the child until its exec, tell whystw. The pipe ends with the keeper. */
struct news {
	enum {
		NEWS_CHILD,   /* its PID */
		NEWS_NOT_RUN, /* an errno */
		NEWS_EXIT,    /* its status */
	} kind;
	int value;
};

static bool tell(int pipe, struct news news)
{
	return write(pipe, &news, sizeof(news)) == sizeof(news);
}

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

/* The gate opens when its other end is closed: by the usher, or by its death. */
static void run_program(const struct launch *launch, char **program, int gate, int news)
{
	char nothing;

	setrlimit(RLIMIT_MEMLOCK, &launch->locked_memory);
	setrlimit(RLIMIT_NOFILE, &launch->open_files);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	signal(SIGINT, launch->ignores_interrupts ? SIG_IGN : SIG_DFL);
	if (!read(gate, &nothing, 1) && !drop_privileges())
		execvp(program[0], program);
	tell(news, (struct news){NEWS_NOT_RUN, errno});
	_exit(NOT_RUN);
}

static void run_keeper(const struct launch *launch, char **program, int gate, int news)
{
	sigset_t all, before;
	int status;

	/* The terminal's signals are for the program and for whystw. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "whystw-keeper");

	pid_t child = fork();

	if (!child) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		run_program(launch, program, gate, news);
	}
	tell(news,
	     child < 0 ? (struct news){NEWS_NOT_RUN, errno} : (struct news){NEWS_CHILD, child});
	/* It must keep no pipe from ending, and no probe attached. */
	dup2(news, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	for (pid_t ended; (ended = wait(&status)) > 0;)
		if (ended == child)
			tell(STDIN_FILENO,
			     (struct news){NEWS_EXIT, WIFEXITED(status) ? WEXITSTATUS(status)
									: 128 + WTERMSIG(status)});
	_exit(0);
}

static bool read_one(struct launch *launch)
{
	struct news news;
	ssize_t length = read(launch->news, &news, sizeof(news));

	if (!length) {
		/* Without a status, somebody has killed the keeper. */
		launch->status = launch->exited ? launch->status : EXIT_FAILURE;
		launch->exited = true;
		launch->has_descendants = false;
	}
	if (length != sizeof(news))
		return false;
	if (news.kind == NEWS_CHILD) {
		launch->child = news.value;
	} else if (news.kind == NEWS_NOT_RUN) {
		launch->exec_error = news.value;
	} else {
		launch->exited = true;
		launch->exited_ns = clock_ns(CLOCK_MONOTONIC);
		launch->status = news.value;
	}
	return true;
}

void launch_read_news(struct launch *launch)
{
	while (launch->has_descendants && read_one(launch))
		continue;
}

void launch_init(struct launch *launch)
{
	getrlimit(RLIMIT_MEMLOCK, &launch->locked_memory);
	getrlimit(RLIMIT_NOFILE, &launch->open_files);
}

static bool is_launchers_library(const struct mapping *mapping, void *context UNUSED)
{
	return !strcmp(mapping->name, "libjli.so");
}

/* The JDK's own launcher has loaded libjvm.so by then, and its main thread outlives the VM. */
static bool is_java_launcher(pid_t pid)
{
	int process = process_open(pid);

	if (process < 0)
		return false;

	bool found = process_find_mapping(process, is_launchers_library, NULL) > 0;

	close(process);
	return found;
}

int launch_start(struct launch *launch, char **program)
{
	int gate[2], news[2];

	if (pipe2(gate, O_CLOEXEC) || pipe2(news, O_CLOEXEC) || (launch->keeper = fork()) < 0)
		return diag_fail(errno, "cannot start %s: %s", program[0], strerror(errno));
	if (!launch->keeper) {
		close(gate[1]);
		run_keeper(launch, program, gate[0], news[1]);
	}
	close(gate[0]);
	close(news[1]);
	/* Ctrl-\ asks a JVM for a thread dump. */
	signal(SIGQUIT, SIG_IGN);
	launch->name = program[0];
	launch->news = news[0];
	launch->has_descendants = true;
	read_one(launch);
	fcntl(launch->news, F_SETFL, O_NONBLOCK);
	return usher_hold(launch->child, gate[1], &launch->usher) &&
	       is_java_launcher(launch->child);
}

void launch_release(struct launch *launch)
{
	usher_dismiss(launch->usher);
	launch->usher = 0;
}

bool launch_includes(const struct launch *launch, pid_t pid)
{
	for (int depth = 0; pid > 0 && depth < MAX_ANCESTORS; depth++) {
		pid = process_status_of(pid).parent;
		if (pid == launch->keeper)
			return true;
	}
	return false;
}

/* What a wrapper leaves in the background is probably its JVM, unless it has had one already. */
bool launch_is_over(const struct launch *launch, bool has_started_jvms)
{
	if (!launch->has_descendants)
		return true;
	return launch->exited && has_started_jvms &&
	       clock_ns(CLOCK_MONOTONIC) - launch->exited_ns > BACKGROUND_START_NS;
}

int launch_check(const struct launch *launch)
{
	int error = launch->exec_error;

	if (!error)
		return 0;
	return diag_fail(error, "cannot run %s: %s%s", launch->name, strerror(error),
			 error == ENOENT ? "; sudo resets PATH, so give its full path" : "");
}
