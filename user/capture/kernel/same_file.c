/*
 * Each container's overlay gives one library a device number of its own, and a snapshot gives two
 * libraries one inode number. A probe, though, belongs to the inode whose pages are mapped, and so
 * does a futex in a shared mapping. So two files are the same if a thread that sleeps on a word of
 * one can be woken through the other.
 */
#include "capture/kernel/same_file.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/util.h"

#define PATIENCE_NS (250 * NS_PER_MS)
#define NAP_US 50

struct sleeper {
	uint32_t *word, value;
	bool was_woken;
};

static void *sleep_on_word(void *argument)
{
	struct sleeper *sleeper = argument;

	sleeper->was_woken = !syscall(SYS_futex, sleeper->word, FUTEX_WAIT, sleeper->value,
				      &(struct timespec){.tv_nsec = PATIENCE_NS});
	return NULL;
}

/* Moving the sleepers from a word to itself wakes none, and says how many there are. */
static long count_sleepers(uint32_t *word)
{
	return syscall(SYS_futex, word, FUTEX_REQUEUE, 0, 1, word);
}

/* The words are never read here: a file that is cut short meanwhile would raise SIGBUS. */
static int wakes_through(struct sleeper *sleeper, uint32_t *other)
{
	pthread_t thread;
	int error = pthread_create(&thread, NULL, sleep_on_word, sleeper);

	if (error)
		return -error;
	while (count_sleepers(sleeper->word) <= 0) {
		if (!pthread_tryjoin_np(thread, NULL))
			return -EAGAIN;
		usleep(NAP_US);
	}

	bool is_same = syscall(SYS_futex, other, FUTEX_WAKE, 1) > 0;

	if (!is_same)
		syscall(SYS_futex, sleeper->word, FUTEX_WAKE, 1);
	pthread_join(thread, NULL);
	return sleeper->was_woken ? is_same : -EAGAIN;
}

static int share_pages(int one, int other, size_t size)
{
	/* Another whystw may be asking the same, so each has its own word. */
	size_t word = (size_t)getpid() % (size / sizeof(uint32_t));
	uint32_t *ones = mmap(NULL, size, PROT_READ, MAP_SHARED, one, 0);
	uint32_t *others = mmap(NULL, size, PROT_READ, MAP_SHARED, other, 0);
	int answer = ones == MAP_FAILED || others == MAP_FAILED ? -errno : -EAGAIN;
	struct sleeper sleeper = {0};

	if (answer == -EAGAIN && pread(one, &sleeper.value, sizeof(sleeper.value),
				       (off_t)(word * sizeof(uint32_t))) > 0) {
		sleeper.word = ones + word;
		answer = wakes_through(&sleeper, others + word);
	}
	if (ones != MAP_FAILED)
		munmap(ones, size);
	if (others != MAP_FAILED)
		munmap(others, size);
	return answer;
}

int is_same_file(int one, int other)
{
	struct stat a, b;

	if (fstat(one, &a) || fstat(other, &b))
		return -errno;
	if (a.st_dev == b.st_dev && a.st_ino == b.st_ino)
		return true;
	if (a.st_size != b.st_size || a.st_size < (off_t)sizeof(uint32_t))
		return false;
	return share_pages(one, other, a.st_size);
}
