#include "serve/outbox.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "serve/thread.h"

#define MAX_WAITING_BYTES (2 << 20)
#define CLOSING_TIME_NS (50 * NS_PER_MS)

struct outbox {
	int fd, give_up_fd;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct text waiting;
	int64_t dropped;
	bool closing;

	/* The writer's own. */
	struct text writing;
	size_t written;
	bool warned;
};

static int64_t count_lines(const char *text, size_t from, size_t to)
{
	int64_t count = 0;

	for (size_t i = from; i < to; i++)
		count += text[i] == '\n';
	return count;
}

/*
 * The descriptor may be shared, so it stays blocking; a pipe that polls as writable takes PIPE_BUF
 * bytes at once. After 2>&1 two outboxes have one pipe, and only one of them may take that room.
 */
static ssize_t write_if_room(int fd, const char *bytes, size_t size)
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	const char *line_end = size > PIPE_BUF ? memrchr(bytes, '\n', PIPE_BUF) : NULL;

	size = line_end ? (size_t)(line_end + 1 - bytes) : MIN(size, PIPE_BUF);
	pthread_mutex_lock(&turn);

	ssize_t count = poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 0);

	if (count > 0)
		count = write(fd, bytes, size);
	pthread_mutex_unlock(&turn);
	return count;
}

/* Returns 0 or an errno. */
static int write_some(struct outbox *outbox)
{
	struct pollfd waits[] = {{outbox->fd, POLLOUT, 0}, {outbox->give_up_fd, POLLIN, 0}};
	ssize_t count = poll(waits, ARRAY_SIZE(waits), -1);

	if (waits[1].revents && !waits[0].revents)
		return ECANCELED;
	if (count > 0)
		count = write_if_room(outbox->fd, outbox->writing.data + outbox->written,
				      outbox->writing.length - outbox->written);
	if (count < 0)
		return errno == EINTR || errno == EAGAIN ? 0 : errno;
	outbox->written += count;
	return 0;
}

/* False when there will be no more. */
static bool take_waiting(struct outbox *outbox)
{
	struct text spare = outbox->writing;

	pthread_mutex_lock(&outbox->lock);
	outbox->dropped += count_lines(spare.data, outbox->written, spare.length);
	while (!outbox->waiting.length && !outbox->closing)
		pthread_cond_wait(&outbox->changed, &outbox->lock);
	text_clear(&spare);
	outbox->writing = outbox->waiting;
	outbox->written = 0;
	outbox->waiting = spare;
	pthread_cond_broadcast(&outbox->changed);
	pthread_mutex_unlock(&outbox->lock);
	return outbox->writing.length;
}

static void *run(void *argument)
{
	struct outbox *outbox = argument;

	while (take_waiting(outbox)) {
		int error = 0;

		while (!error && outbox->written < outbox->writing.length)
			error = write_some(outbox);
		if (error && error != ECANCELED && !outbox->warned)
			diag_warn("cannot write the output: %s. The metrics go on",
				  strerror(error));
		outbox->warned |= error != 0;
	}
	return NULL;
}

struct outbox *outbox_open(int fd)
{
	struct outbox *outbox = xcalloc(1, sizeof(*outbox));

	pthread_mutex_init(&outbox->lock, NULL);
	pthread_cond_init(&outbox->changed, NULL);
	outbox->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	outbox->give_up_fd = outbox->fd < 0 ? -1 : eventfd(0, EFD_CLOEXEC);
	if (outbox->give_up_fd < 0)
		diag_error("cannot set up the output: %s", strerror(errno));
	else if (start_quiet_thread(&outbox->thread, run, outbox) == 0)
		return outbox;
	close(outbox->fd);
	close(outbox->give_up_fd);
	free(outbox);
	return NULL;
}

void outbox_send(struct outbox *outbox, const char *lines, size_t size, bool wait)
{
	pthread_mutex_lock(&outbox->lock);
	while (wait && outbox->waiting.length >= MAX_WAITING_BYTES)
		pthread_cond_wait(&outbox->changed, &outbox->lock);
	if (outbox->waiting.length >= MAX_WAITING_BYTES)
		outbox->dropped += count_lines(lines, 0, size);
	else
		text_add_bytes(&outbox->waiting, lines, size);
	pthread_cond_broadcast(&outbox->changed);
	pthread_mutex_unlock(&outbox->lock);
}

int64_t outbox_dropped(struct outbox *outbox)
{
	int64_t dropped;

	pthread_mutex_lock(&outbox->lock);
	dropped = outbox->dropped;
	pthread_mutex_unlock(&outbox->lock);
	return dropped;
}

int64_t outbox_close(struct outbox *outbox, bool wait)
{
	int64_t deadline_ns = clock_ns(CLOCK_REALTIME) + CLOSING_TIME_NS, dropped;
	struct timespec deadline = {deadline_ns / NS_PER_S, deadline_ns % NS_PER_S};

	pthread_mutex_lock(&outbox->lock);
	outbox->closing = true;
	pthread_cond_broadcast(&outbox->changed);
	pthread_mutex_unlock(&outbox->lock);
	if (pthread_timedjoin_np(outbox->thread, NULL, wait ? NULL : &deadline) != 0) {
		eventfd_write(outbox->give_up_fd, 1);
		pthread_join(outbox->thread, NULL);
	}
	dropped = outbox->dropped;
	close(outbox->fd);
	close(outbox->give_up_fd);
	text_free(&outbox->waiting);
	text_free(&outbox->writing);
	pthread_cond_destroy(&outbox->changed);
	pthread_mutex_destroy(&outbox->lock);
	free(outbox);
	return dropped;
}
