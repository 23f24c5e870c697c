#pragma once

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "base/diag.h"

/* Starts a thread that takes no signal: Ctrl-C is the main thread's, and SIGPIPE is an EPIPE. */
static inline int start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error ? diag_fail(error, "cannot start a thread: %s", strerror(error)) : 0;
}
