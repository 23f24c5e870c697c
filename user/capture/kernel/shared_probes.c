#include "capture/kernel/shared_probes.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "capture/kernel/same_file.h"

#define CLOSER_STACK_BYTES ((size_t)256 * 1024)

struct shared_link {
	int fd, program;
	uint64_t first_offset; /* with the program, it tells the probes apart */
	unsigned users;
};

struct probed_library {
	int file;
	VEC(struct shared_link) links;
};

static VEC(struct probed_library) libraries;

/* Threads that each close one link. */
static struct {
	pthread_mutex_t lock;
	pthread_cond_t all_done;
	size_t count;
	bool is_awaited_at_exit;
} closers = {.lock = PTHREAD_MUTEX_INITIALIZER, .all_done = PTHREAD_COND_INITIALIZER};

static void *close_link(void *link)
{
	close((int)(intptr_t)link);
	pthread_mutex_lock(&closers.lock);
	if (!--closers.count)
		pthread_cond_broadcast(&closers.all_done);
	pthread_mutex_unlock(&closers.lock);
	return NULL;
}

static void wait_for_closers(void)
{
	pthread_mutex_lock(&closers.lock);
	while (closers.count)
		pthread_cond_wait(&closers.all_done, &closers.lock);
	pthread_mutex_unlock(&closers.lock);
}

/* An exit kills the closers, and the kernel then gives up and leaves the breakpoints in the JVM. */
static void let_closers_finish(void)
{
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	wait_for_closers();
}

static void close_aside(int link)
{
	pthread_attr_t attributes;
	pthread_t closer;

	if (!closers.is_awaited_at_exit)
		closers.is_awaited_at_exit = !atexit(let_closers_finish);
	pthread_mutex_lock(&closers.lock);
	closers.count++;
	pthread_mutex_unlock(&closers.lock);
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, CLOSER_STACK_BYTES);
	if (pthread_create(&closer, &attributes, close_link, (void *)(intptr_t)link))
		close_link((void *)(intptr_t)link);
	pthread_attr_destroy(&attributes);
}

static void forget_if_unused(struct probed_library *library)
{
	if (library->links.count)
		return;

	struct probed_library unused = *library;

	*library = libraries.items[--libraries.count];
	close(unused.file);
	vec_free(&unused.links);
}

static int find_or_add_library(const char *path, struct probed_library **found)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return -errno;
	vec_each(library, &libraries) {
		int same = is_same_file(library->file, file);

		if (same) {
			close(file);
			*found = library;
			return MIN(same, 0);
		}
	}
	*found = vec_push(&libraries);
	**found = (struct probed_library){.file = file};
	return 0;
}

static bool join_users(struct probed_library *library, const struct probe_place *place,
		       link_list *links)
{
	size_t before = links->count;

	vec_each(link, &library->links) {
		if (link->program == place->program && link->first_offset == place->offsets[0]) {
			link->users++;
			*vec_push(links) = link->fd;
		}
	}
	return links->count > before;
}

int shared_probe_use(const struct probe_place *place, attach_function *attach, link_list *links)
{
	struct probed_library *library = NULL;
	link_list made = {0};
	int error = find_or_add_library(place->path, &library);

	if (error || !library || join_users(library, place, links))
		return error;
	wait_for_closers();
	error = attach(place, &made);
	vec_each(fd, &made) {
		if (error)
			close_aside(*fd);
		else
			*vec_push(&library->links) = (struct shared_link){
				.fd = *fd,
				.program = place->program,
				.first_offset = place->offsets[0],
			};
	}
	vec_free(&made);
	join_users(library, place, links);
	forget_if_unused(library);
	return error;
}

/* Returns false for a link that is not shared. */
static bool leave_users(int fd)
{
	vec_each(library, &libraries) {
		vec_each(link, &library->links) {
			if (link->fd != fd)
				continue;
			if (!--link->users) {
				close_aside(fd);
				*link = library->links.items[--library->links.count];
				forget_if_unused(library);
			}
			return true;
		}
	}
	return false;
}

void links_detach(link_list *links)
{
	vec_each(link, links)
		if (!leave_users(*link))
			close_aside(*link);
	vec_free(links);
}
