#include "capture/decode/thread_names.h"

#include <stdio.h>

#define NAME_ATTEMPTS 3
#define EXPIRY_NS (5 * NS_PER_S)

struct known_thread {
	struct identity who;
	int64_t last_seen;
	int attempts; /* at its full name; NAME_ATTEMPTS once it has been read */
};

/* The kernel cuts a name, and the JVM leaves its main thread, on JDK 8 every thread, as "java". */
static bool may_hide_more(const char *comm)
{
	return strlen(comm) == COMM_BYTES - 1 || !strcmp(comm, "java");
}

static void announce(struct record_decoder *decoder, pid_t tid, struct known_thread *thread,
		     uint64_t java_thread, int64_t time)
{
	bool is_news = !thread->attempts;
	char comm[COMM_BYTES];
	struct event event = {
		.thread = {tid, (int32_t)thread->who.ns_tid, comm, tid == decoder->vm_thread}};

	snprintf(comm, sizeof(comm), "%.*s", COMM_BYTES - 1, thread->who.comm);
	thread->attempts++;
	if (event.thread.is_vm_thread) {
		event.thread.name = "VM Thread";
		thread->attempts = NAME_ATTEMPTS;
	} else {
		if (!java_thread && may_hide_more(comm))
			java_thread =
				decoder->lookups->java_thread(decoder, event.thread.ns_tid, time);

		const char *full = java_thread
					   ? decoder->lookups->java_name(decoder, java_thread, comm)
					   : NULL;

		if (full) {
			is_news |= strcmp(full, comm) != 0;
			event.thread.name = full;
			thread->attempts = NAME_ATTEMPTS;
		}
	}
	if (is_news)
		decoder_emit(decoder, &event, EVENT_THREAD, time);
}

int64_t thread_names_see(struct record_decoder *decoder, const struct record *head,
			 const struct identity *who, uint64_t java_thread)
{
	struct known_thread *thread = table_get(&decoder->threads, head->tid);

	if (!thread)
		table_put(&decoder->threads, head->tid, thread = xcalloc(1, sizeof(*thread)));
	if (memcmp(&thread->who, who, sizeof(*who)))
		*thread = (struct known_thread){.who = *who};

	int64_t seen_before = thread->last_seen;

	thread->last_seen = (int64_t)head->time;
	if (!thread->attempts || (java_thread && thread->attempts < NAME_ATTEMPTS))
		announce(decoder, (pid_t)head->tid, thread, java_thread, thread->last_seen);
	return seen_before;
}

void thread_names_look_up(struct record_decoder *decoder, pid_t tid, int64_t time)
{
	struct record head = {.time = time, .tid = tid};
	struct identity who = {0};

	if (table_get(&decoder->threads, tid))
		return;

	/* Even if it has exited, so that its expiry tells the analysis to forget it. */
	table_put(&decoder->threads, tid, xcalloc(1, sizeof(struct known_thread)));
	if (decoder->lookups->identity(decoder, tid, &who))
		thread_names_see(decoder, &head, &who, 0);
}

void thread_names_exited(struct record_decoder *decoder, pid_t tid, int64_t time)
{
	free(table_remove(&decoder->threads, tid));
	decoder_emit(decoder, &(struct event){.thread_gone = {tid}}, EVENT_THREAD_GONE, time);
}

void thread_names_expire(struct record_decoder *decoder, int64_t now)
{
	int64_t before = now - EXPIRY_NS;
	VEC(pid_t) expired = {0};

	if (now - decoder->threads_expired < EXPIRY_NS)
		return;
	decoder->threads_expired = now;
	table_each(slot, &decoder->threads) {
		const struct known_thread *thread = slot->value;

		if (thread->last_seen < before &&
		    !decoder->lookups->is_alive(decoder, (pid_t)slot->key))
			*vec_push(&expired) = (pid_t)slot->key;
	}
	vec_each(tid, &expired)
		thread_names_exited(decoder, *tid, now);
	vec_free(&expired);
}
