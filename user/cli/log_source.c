/* Wires the following of logs to the JVMs that are traced: neither knows the other. */
#include "cli/log_source.h"

#include <fcntl.h>

#include "capture/kernel/now.h"
#include "jvm/jvm.h"
#include "jvm/process/process.h"
#include "logs/follow.h"

static bool is_starting(struct jvm *jvm)
{
	return !jvm_vm_thread(jvm);
}

static int open_as_tracer(const char *path)
{
	return open_regular_file(AT_FDCWD, path);
}

static const struct log_host host = {
	.describe = jvm_describe,
	.options = jvm_options,
	.living_thread = jvm_living_thread,
	.is_starting = is_starting,
	.open_as_jvm = jvm_open_file,
	.open_as_tracer = open_as_tracer,
	.now_ns = trace_now,
};

static struct log_follower *follow(struct jvm *jvm, const char *path, uint32_t jvm_id)
{
	return log_follow(&host, jvm, path, jvm_id);
}

static bool owns(struct jvm *jvm, const char *path)
{
	return log_follower_owns(&host, jvm, path);
}

const struct log_source followed_logs = {
	.follow = follow,
	.poll = log_follower_poll,
	.finish = log_follower_finish,
	.close = log_follower_close,
	.owns = owns,
};
