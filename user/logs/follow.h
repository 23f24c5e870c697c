/* The safepoint and GC logs of a JVM that is being traced. */
#pragma once

#include "logs/live/host.h"
#include "model/event.h"

struct log_follower;

/*
 * Follows `path` from its present end, or with NULL the logs that the JVM's options name.
 * Without a path, NULL means that there is nothing to follow. With one, NULL is an error that has
 * been reported. Call it before the probes go in; `host` and `jvm` must last until it is closed.
 */
struct log_follower *log_follow(const struct log_host *host, struct jvm *jvm, const char *path,
				uint32_t jvm_id);
/*
 * Emits what has been written since the last call. Never blocks, and its work is bounded. Call it
 * right after the JVM's EVENT_JVM, then every 50 ms. Returns true if the log grows or rotates so
 * fast that the next call should come within about 5 ms.
 */
bool log_follower_poll(struct log_follower *follower, struct event_sink *out);
/* The last poll, before EVENT_JVM_GONE. It gives an asynchronous log 5 ms to catch up. */
void log_follower_finish(struct log_follower *follower, struct event_sink *out);
/* NULL is allowed. */
void log_follower_close(struct log_follower *follower);

/*
 * Whether the JVM writes one of its own logs, of any tags, to this file. `path` is as the JVM sees
 * it, or a bare file name, or "pipe:[INODE]". Needs no follower.
 */
bool log_follower_owns(const struct log_host *host, struct jvm *jvm, const char *path);
