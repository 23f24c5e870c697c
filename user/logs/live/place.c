#include "logs/live/place.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define DESCRIPTOR_LIMIT 4096

struct descriptor {
	char *link; /* to be freed */
	char target[PATH_MAX];
};

static char *link_of(const struct log_place *place, int fd)
{
	return xasprintf("/proc/%d/fd/%d", place->host->living_thread(place->jvm), fd);
}

static bool read_descriptor(const struct log_place *place, int fd, struct descriptor *descriptor)
{
	descriptor->link = link_of(place, fd);

	ssize_t length = readlink(descriptor->link, descriptor->target, PATH_MAX - 1);

	descriptor->target[MAX(length, 0)] = '\0';
	return length > 0;
}

/* The first of the JVM's descriptors whose file has a name that `fits` the output. */
static bool find_descriptor(const struct log_place *place,
			    bool (*fits)(const struct log_output *output, const char *path),
			    struct descriptor *found)
{
	char *path = xasprintf("/proc/%d/fd", place->host->living_thread(place->jvm));
	DIR *descriptors = opendir(path);
	const struct dirent *entry;
	bool matches = false;

	free(path);
	for (int i = 0;
	     descriptors && !matches && i < DESCRIPTOR_LIMIT && (entry = readdir(descriptors));
	     i++) {
		matches = read_descriptor(place, (int)strtol(entry->d_name, NULL, 10), found) &&
			  fits(&place->output, found->target);
		if (!matches)
			free(found->link);
	}
	if (descriptors)
		closedir(descriptors);
	return matches;
}

static void set_path(struct log_place *place, char *path, bool is_ours)
{
	free(place->path);
	place->path = path;
	place->path_is_ours = is_ours;
}

int log_place_open(const struct log_place *place, const char *suffix)
{
	char *path = xasprintf("%s%s", place->path, suffix);
	int fd = place->path_is_ours ? place->host->open_as_tracer(path)
				     : place->host->open_as_jvm(place->jvm, path);

	free(path);
	return fd;
}

static bool name_varies(const struct log_output *output)
{
	return output->name && (output->numbered || strchr(output->name, '%'));
}

/* Only the JVM's open files tell what it made of %t, or which of its numbered files is in use. */
int log_place_open_renamed(struct log_place *place)
{
	const char *name = place->output.name;
	struct descriptor found;

	if (!name_varies(&place->output) || !find_descriptor(place, log_output_names, &found))
		return -ENOENT;

	int directory_length = (int)(basename(name) - name);
	char *path = memchr(name, '%', directory_length)
			     ? xstrdup(found.target)
			     : xasprintf("%.*s%s", directory_length, name, basename(found.target));
	bool moved = !same_text(path, place->path);

	free(found.link);
	set_path(place, path, false);
	return moved ? log_place_open(place, "") : -ENOENT;
}

/* As logrotate names it: "gc.log.1" or "gc.log-20240101". */
static bool was_moved_to(const struct log_output *output, const char *path)
{
	const char *name = basename(output->name), *moved = basename(path);

	return starts_with(moved, name) &&
	       (starts_with(moved + strlen(name), " (deleted)") ||
		(moved[strlen(name)] && moved[strlen(name) + 1] >= '0' &&
		 moved[strlen(name) + 1] <= '9'));
}

static bool is_empty(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && !status.st_size;
}

/* A JVM goes on writing to a log that was moved or deleted, whatever has taken its name. */
static int prefer_moved(const struct log_place *place, int named)
{
	struct descriptor found;

	if ((named >= 0 ? !is_empty(named) : named != -ENOENT) ||
	    !find_descriptor(place, was_moved_to, &found))
		return named;

	int moved = place->host->open_as_tracer(found.link);

	free(found.link);
	if (moved >= 0 && named >= 0)
		close(named);
	return moved >= 0 ? moved : named;
}

int log_place_open_output(struct log_place *place, const struct log_output *output)
{
	place->output = *output;
	set_path(place, output->fd ? link_of(place, output->fd) : xstrdup(output->name),
		 output->fd);

	int fd = log_place_open_renamed(place);

	if (fd == -ENOENT)
		fd = log_place_open(place, "");
	return output->fd ? fd : prefer_moved(place, fd);
}

int log_place_open_given(struct log_place *place, const char *path)
{
	set_path(place, xstrdup(path), !access(path, F_OK) || errno != ENOENT);
	return log_place_open(place, "");
}

bool log_place_is(const struct log_place *place, const struct log_output *output, const char *path)
{
	struct descriptor stream;

	if (!output->fd)
		return log_output_names(output, path);

	bool same = read_descriptor(place, output->fd, &stream) &&
		    !strcmp(basename(stream.target), basename(path));

	free(stream.link);
	return same;
}

void log_place_free(struct log_place *place)
{
	free(place->path);
}
