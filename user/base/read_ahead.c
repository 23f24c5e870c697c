#include "base/read_ahead.h"

#include <sched.h>
#include <signal.h>

/* A short input is done before a thread would have started. */
#define SLOTS_BEFORE_HELP 32

/* With the lock held: fills the next slot, or waits until that may be possible. */
static void work(struct read_ahead *ahead, size_t thread)
{
	if (ahead->reading || ahead->ended ||
	    ahead->claimed - ahead->released == READ_AHEAD_SLOTS) {
		pthread_cond_wait(&ahead->changed, &ahead->lock);
		return;
	}

	size_t slot = ahead->claimed++ % READ_AHEAD_SLOTS;

	ahead->reading = true;
	pthread_mutex_unlock(&ahead->lock);

	int status = ahead->read(ahead, slot, thread);

	pthread_mutex_lock(&ahead->lock);
	ahead->reading = false;
	ahead->ended |= status <= 0;
	if (status > 0 && ahead->refine) {
		pthread_mutex_unlock(&ahead->lock);
		pthread_cond_signal(&ahead->changed);
		ahead->refine(ahead, slot, thread);
		pthread_mutex_lock(&ahead->lock);
	}
	ahead->statuses[slot] = status;
	ahead->ready[slot] = true;
	pthread_cond_signal(&ahead->changed);
}

static void *help(void *argument)
{
	struct read_ahead *ahead = argument;

	pthread_mutex_lock(&ahead->lock);
	while (!ahead->ended)
		work(ahead, 1);
	pthread_mutex_unlock(&ahead->lock);
	return NULL;
}

/* Without it, the caller just does all the work. */
static void start_helper(struct read_ahead *ahead)
{
	sigset_t all, before;
	cpu_set_t cpus;

	if (!sched_getaffinity(0, sizeof(cpus), &cpus) && CPU_COUNT(&cpus) < 2)
		return;
	pthread_mutex_init(&ahead->lock, NULL);
	pthread_cond_init(&ahead->changed, NULL);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	ahead->helped = !pthread_create(&ahead->helper, NULL, help, ahead);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* One slot will do, and stays in the cache. */
static int next_alone(struct read_ahead *ahead, size_t *slot)
{
	int status = ahead->read(ahead, *slot = 0, 0);

	if (status > 0 && ahead->refine)
		ahead->refine(ahead, 0, 0);
	ahead->claimed = ahead->released = ++ahead->given;
	return status;
}

int read_ahead_next(struct read_ahead *ahead, size_t *slot)
{
	if (ahead->allowed && ahead->given == SLOTS_BEFORE_HELP)
		start_helper(ahead);
	if (!ahead->helped)
		return next_alone(ahead, slot);
	pthread_mutex_lock(&ahead->lock);
	ahead->released = ahead->given;
	if (ahead->claimed - ahead->released <= READ_AHEAD_SLOTS / 2)
		pthread_cond_signal(&ahead->changed);
	*slot = ahead->given++ % READ_AHEAD_SLOTS;
	while (!ahead->ready[*slot])
		work(ahead, 0);
	ahead->ready[*slot] = false;
	pthread_mutex_unlock(&ahead->lock);
	return ahead->statuses[*slot];
}

void read_ahead_stop(struct read_ahead *ahead)
{
	if (!ahead->helped)
		return;
	pthread_mutex_lock(&ahead->lock);
	ahead->ended = true;
	pthread_cond_signal(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
	pthread_join(ahead->helper, NULL);
	pthread_cond_destroy(&ahead->changed);
	pthread_mutex_destroy(&ahead->lock);
}
