#include "capture/usher.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STOP_AT_FIRST_CHILD (PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE)
#define STOPPED_BY_NEW_THREAD (SIGTRAP | PTRACE_EVENT_CLONE << 8)

static bool limit_own_life(void)
{
	struct sigevent death = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
	struct itimerspec when = {.it_value.tv_sec = USHER_SECONDS};
	timer_t timer;

	return !prctl(PR_SET_PDEATHSIG, SIGKILL) &&
	       !timer_create(CLOCK_MONOTONIC, &death, &timer) &&
	       !timer_settime(timer, 0, &when, NULL);
}

static void run_usher(pid_t program, int gate, int answer)
{
	siginfo_t stop;

	prctl(PR_SET_NAME, "whystw-usher");
	if (!limit_own_life() || ptrace(PTRACE_SEIZE, program, 0, STOP_AT_FIRST_CHILD))
		_exit(0);
	close(gate);
	/* Without WNOWAIT, a signal that stopped it would be lost. */
	if (waitid(P_PID, program, &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL) ||
	    stop.si_code != CLD_TRAPPED || stop.si_status != STOPPED_BY_NEW_THREAD ||
	    write(answer, "", 1) != 1)
		_exit(0);
	for (;;)
		pause();
}

bool usher_hold(pid_t program, int gate, pid_t *usher)
{
	int answer[2];

	if (program <= 0 || pipe2(answer, O_CLOEXEC)) {
		close(gate);
		return false;
	}
	*usher = fork();
	if (!*usher)
		run_usher(program, gate, answer[1]);
	close(gate);
	close(answer[1]);

	/* Unlike read(), poll() always ends at a signal such as Ctrl-C. */
	struct pollfd waiting = {answer[0], POLLIN, 0};
	bool is_held = poll(&waiting, 1, -1) > 0 && (waiting.revents & POLLIN);

	close(answer[0]);
	return is_held;
}

void usher_dismiss(pid_t usher)
{
	if (usher > 0 && !kill(usher, SIGKILL))
		waitpid(usher, NULL, 0);
}
