/*
 * A helper thread reads and parses blocks into a ring of batches. The caller does the same whenever
 * its next batch is not ready, so the two share the work however much of it is parsing.
 */
#include "logs/batches.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#define RING_SIZE 8
/* A short log is done before a thread would have started. */
#define BLOCKS_BEFORE_HELP 4

struct slot {
	struct log_batch batch;
	int status;
	bool ready;
};

struct log_batches {
	struct log_input *input;
	struct log_block blocks[2]; /* the caller's and the helper's */
	bool ahead, helped;
	pthread_t helper;

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t changed;
	struct slot ring[RING_SIZE];
	size_t claimed, given, released; /* counts of slots */
	bool reading, ended;
};

struct log_batches *log_batches_new(struct log_input *input, bool ahead)
{
	struct log_batches *batches = xcalloc(1, sizeof(*batches));

	batches->input = input;
	batches->ahead = ahead;
	pthread_mutex_init(&batches->lock, NULL);
	pthread_cond_init(&batches->changed, NULL);
	return batches;
}

/* With the lock held: fills the next slot, or waits until that may be possible. */
static void work(struct log_batches *batches, struct log_block *block)
{
	if (batches->reading || batches->ended ||
	    batches->claimed - batches->released == RING_SIZE) {
		pthread_cond_wait(&batches->changed, &batches->lock);
		return;
	}

	struct slot *slot = &batches->ring[batches->claimed++ % RING_SIZE];

	batches->reading = true;
	pthread_mutex_unlock(&batches->lock);
	slot->status = log_input_read(batches->input, block);

	pthread_mutex_lock(&batches->lock);
	batches->reading = false;
	batches->ended |= batches->helped && slot->status <= 0;
	pthread_mutex_unlock(&batches->lock);
	pthread_cond_signal(&batches->changed);
	if (slot->status > 0)
		log_parse(block, &slot->batch);

	pthread_mutex_lock(&batches->lock);
	slot->ready = true;
	pthread_cond_signal(&batches->changed);
}

static void *help(void *argument)
{
	struct log_batches *batches = argument;

	pthread_mutex_lock(&batches->lock);
	while (!batches->ended)
		work(batches, &batches->blocks[1]);
	pthread_mutex_unlock(&batches->lock);
	return NULL;
}

/* Without it, the caller just does all the work. */
static void start_helper(struct log_batches *batches)
{
	sigset_t all, before;
	cpu_set_t cpus;

	if (!sched_getaffinity(0, sizeof(cpus), &cpus) && CPU_COUNT(&cpus) < 2)
		return;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	batches->helped = !pthread_create(&batches->helper, NULL, help, batches);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

int log_batches_next(struct log_batches *batches, struct log_batch **batch)
{
	pthread_mutex_lock(&batches->lock);
	if (batches->ahead && batches->given == BLOCKS_BEFORE_HELP)
		start_helper(batches);
	/* Alone, one slot will do, and stays in the cache. */
	if (!batches->ahead)
		batches->claimed = batches->given = 0;
	batches->released = batches->given;
	if (batches->claimed - batches->released <= RING_SIZE / 2)
		pthread_cond_signal(&batches->changed);

	struct slot *slot = &batches->ring[batches->given++ % RING_SIZE];

	while (!slot->ready)
		work(batches, &batches->blocks[0]);
	slot->ready = false;
	pthread_mutex_unlock(&batches->lock);
	*batch = &slot->batch;
	return slot->status;
}

void log_batches_free(struct log_batches *batches)
{
	if (!batches)
		return;
	if (batches->helped) {
		pthread_mutex_lock(&batches->lock);
		batches->ended = true;
		pthread_cond_signal(&batches->changed);
		pthread_mutex_unlock(&batches->lock);
		pthread_join(batches->helper, NULL);
	}
	for (size_t i = 0; i < RING_SIZE; i++)
		log_batch_free(&batches->ring[i].batch);
	free(batches->blocks[0].text);
	free(batches->blocks[1].text);
	log_input_free(batches->input);
	pthread_cond_destroy(&batches->changed);
	pthread_mutex_destroy(&batches->lock);
	free(batches);
}
