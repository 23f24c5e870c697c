#include "logs/follow.h"

#include <errno.h>
#include <unistd.h>

#include "base/diag.h"
#include "logs/live/feed.h"

#define ASYNC_GRACE_US 5000

struct log_follower {
	const struct log_host *host;
	struct jvm *jvm;
	uint32_t jvm_id;
	struct arena arena;
	log_outputs outputs;
	/* That of its safepoints, and that of its collections if they go elsewhere. */
	struct log_feed feeds[2];
	size_t count;
	const char *note; /* for the first poll */
};

static struct log_feed *new_feed(struct log_follower *follower)
{
	struct log_feed *feed = &follower->feeds[follower->count];

	log_feed_init(feed, follower->host, follower->jvm, follower->jvm_id);
	return feed;
}

/* Keeps the feed if its file is there or is yet to be made, and else frees it. */
static bool keep_feed(struct log_follower *follower, struct log_feed *feed, int fd,
		      enum log_content content)
{
	if (fd < 0 && (fd != -ENOENT || !follower->host->is_starting(follower->jvm))) {
		log_feed_free(feed);
		return false;
	}
	log_feed_start(feed, fd, content);
	follower->count++;
	return true;
}

static enum log_content content_of(const struct log_output *output)
{
	if (output->level > LEVEL_OFF)
		return CONTENT_SAFEPOINTS;
	return output->has_collections ? CONTENT_COLLECTIONS : CONTENT_UNKNOWN;
}

static bool follow_output(struct log_follower *follower, const struct log_output *output)
{
	struct log_feed *feed = new_feed(follower);
	int fd = log_place_open_output(&feed->place, output);

	diag_debug("the JVM logs to %s: %s", feed->place.path, fd < 0 ? strerror(-fd) : "followed");
	if (keep_feed(follower, feed, fd, content_of(output)))
		return true;
	if (fd == -ENOENT && output->name && output->level > LEVEL_OFF)
		follower->note = arena_printf(
			&follower->arena,
			"the JVM's log %s has been moved, so it is not joined: give its name with --log",
			output->name);
	return false;
}

/* The most detailed output that is a regular file. */
static const struct log_output *follow_safepoints(struct log_follower *follower)
{
	for (enum log_level level = LEVEL_TRACE; level > LEVEL_OFF; level--) {
		vec_each(output, &follower->outputs) {
			if (output->level == level && follow_output(follower, output)) {
				follower->note = NULL;
				return output;
			}
		}
	}
	return NULL;
}

static void follow_outputs(struct log_follower *follower)
{
	const struct log_output *followed = follow_safepoints(follower);

	if (followed && followed->has_collections)
		return;
	vec_each(output, &follower->outputs) {
		if (content_of(output) == CONTENT_COLLECTIONS && follow_output(follower, output))
			return;
	}
}

static void follow_given(struct log_follower *follower, const char *path)
{
	enum log_content content = CONTENT_UNKNOWN;
	struct stat status;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return diag_error("cannot follow %s: it is not a regular file, and reading a pipe, "
				  "socket or terminal would steal the JVM's output",
				  path);

	struct log_feed *feed = new_feed(follower);
	int fd = log_place_open_given(&feed->place, path);

	vec_each(output, &follower->outputs) {
		if (log_place_is(&feed->place, output, path))
			content = content_of(output);
	}
	if (!keep_feed(follower, feed, fd, content))
		diag_error("cannot follow %s: %s", path, strerror(-fd));
}

struct log_follower *log_follow(const struct log_host *host, struct jvm *jvm, const char *path,
				uint32_t jvm_id)
{
	struct log_follower *follower = xcalloc(1, sizeof(*follower));

	follower->host = host;
	follower->jvm = jvm;
	follower->jvm_id = jvm_id;
	log_outputs_parse(host->options(jvm), &follower->arena, &follower->outputs);
	if (path)
		follow_given(follower, path);
	else
		follow_outputs(follower);
	if (follower->count || follower->note)
		return follower;
	log_follower_close(follower);
	return NULL;
}

static void emit_note(struct log_follower *follower, struct event_sink *out)
{
	if (follower->note)
		out->event(out, &(struct event){.type = EVENT_NOTE,
						.jvm = follower->jvm_id,
						.time_ns = follower->host->now_ns(),
						.note.text = follower->note});
	follower->note = NULL;
}

bool log_follower_poll(struct log_follower *follower, struct event_sink *out)
{
	bool hurried = false;

	emit_note(follower, out);
	for (size_t i = 0; i < follower->count; i++)
		hurried |= log_feed_poll(&follower->feeds[i], out);
	return hurried;
}

void log_follower_finish(struct log_follower *follower, struct event_sink *out)
{
	if (follower->count && follower->host->describe(follower->jvm)->log_is_async)
		usleep(ASYNC_GRACE_US);
	log_follower_poll(follower, out);
	if (follower->count && follower->feeds->log.content == CONTENT_UNKNOWN)
		follower->note = arena_printf(&follower->arena, "no pause was logged to %s",
					      follower->feeds->place.path);
	emit_note(follower, out);
}

void log_follower_close(struct log_follower *follower)
{
	if (!follower)
		return;
	for (size_t i = 0; i < follower->count; i++)
		log_feed_free(&follower->feeds[i]);
	vec_free(&follower->outputs);
	arena_free(&follower->arena);
	free(follower);
}

bool log_follower_owns(const struct log_host *host, struct jvm *jvm, const char *path)
{
	const struct log_place place = {.host = host, .jvm = jvm};
	struct arena arena = {0};
	log_outputs outputs = {0};
	bool owns = false;

	log_outputs_parse(host->options(jvm), &arena, &outputs);
	vec_each(output, &outputs)
		owns |= log_place_is(&place, output, path);
	vec_free(&outputs);
	arena_free(&arena);
	return owns;
}
