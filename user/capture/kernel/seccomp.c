#include "capture/kernel/seccomp.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/vec.h"

struct answer {
	long call;
	bool is_forbidden;
};

/* The kernel finds fault with these arguments before it asks who may make the call. */
static bool is_refused_unseen(long call)
{
	return syscall(call, -1L, -1L, -1L, -1L, -1L) < 0 &&
	       (errno == EPERM || errno == EACCES || errno == ENOSYS);
}

/* In a child, because systemd's filters kill. */
static bool try_call(long call)
{
	int status = 0;
	pid_t child = fork();

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		_exit(is_refused_unseen(call));
	}
	return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0 && status;
}

bool seccomp_forbids(long call)
{
	static VEC(struct answer) known;

	if (prctl(PR_GET_SECCOMP) != SECCOMP_MODE_FILTER)
		return false;
	vec_each(answer, &known)
		if (answer->call == call)
			return answer->is_forbidden;
	*vec_push(&known) = (struct answer){call, try_call(call)};
	return vec_last(&known)->is_forbidden;
}
