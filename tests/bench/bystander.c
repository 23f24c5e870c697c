/*
 * A process that has nothing to do with any JVM. Prints the median cost of one event, in ns,
 * and how many there were.
 * usage: bystander switch|fault|signal MILLISECONDS    (pin it to one CPU)
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define BATCH 256
#define MAX_BATCHES 65536

static int there[2], back[2];

static void start_echo(void)
{
	char byte;

	if (pipe(there) != 0 || pipe(back) != 0)
		err(1, "pipe");
	if (fork() != 0)
		return;
	close(there[1]);
	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
	_exit(0);
}

static void switch_batch(void)
{
	char byte = 0;

	for (int i = 0; i < BATCH; i += 2)
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			err(1, "echo");
}

static void fault_batch(void)
{
	size_t page = getpagesize();
	volatile char *fresh =
		mmap(NULL, BATCH * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (fresh == MAP_FAILED)
		err(1, "mmap");
	for (size_t i = 0; i < BATCH; i++)
		fresh[i * page] = 1;
	munmap((void *)fresh, BATCH * page);
}

static void on_signal(int number)
{
	(void)number;
}

static void signal_batch(void)
{
	pid_t self = getpid();

	for (int i = 0; i < BATCH; i++)
		kill(self, SIGUSR1);
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int ascending(const void *left, const void *right)
{
	long a = *(const long *)left, b = *(const long *)right;

	return (a > b) - (a < b);
}

static void measure(void (*batch)(void), long milliseconds)
{
	static long times[MAX_BATCHES];
	long now = now_ns(), end = now + milliseconds * 1000000;
	size_t count = 0;

	while (now < end && count < MAX_BATCHES) {
		long before = now;

		batch();
		now = now_ns();
		times[count++] = now - before;
	}
	qsort(times, count, sizeof(*times), ascending);

	long median = times[count / 2];

	printf("%f %zu\n", (double)median / BATCH, count * BATCH);
}

int main(int argc, char **argv)
{
	void (*batch)(void) = fault_batch;

	if (argc != 3)
		errx(2, "usage: bystander switch|fault|signal MILLISECONDS");
	if (strcmp(argv[1], "switch") == 0) {
		start_echo();
		batch = switch_batch;
	} else if (strcmp(argv[1], "signal") == 0) {
		signal(SIGUSR1, on_signal);
		batch = signal_batch;
	}
	measure(batch, strtol(argv[2], NULL, 10));
	return 0;
}
