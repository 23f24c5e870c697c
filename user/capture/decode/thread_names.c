#include "capture/decode/thread_names.h"

#include <stdio.h>
#include <unistd.h>

#include "jvm/process/process.h"

#define NAME_ATTEMPTS 3
#define LIST_REFRESH_NS NS_PER_S
#define EXPIRY_NS (5 * NS_PER_S)
#define JAVA_NAME_BYTES 256

struct known_thread {
	struct identity who;
	int64_t last_seen;
	int attempts; /* at its full name; NAME_ATTEMPTS once it has been read */
};

struct thread_names {
	struct table by_tid;
	struct table java_threads; /* their addresses, by the JVM's own TID */
	int64_t listed, expired;
};

struct thread_names *thread_names_new(void)
{
	return xcalloc(1, sizeof(struct thread_names));
}

void thread_names_free(struct thread_names *names)
{
	table_free(&names->by_tid, free);
	table_free(&names->java_threads, NULL);
	free(names);
}

/* Reading the whole list is dear with thousands of threads, so it may be a second old. */
static uint64_t find_java_thread(struct target *target, pid_t ns_tid, int64_t now)
{
	struct thread_names *names = target->threads;
	jvm_thread_list threads = {0};

	if (!table_get(&names->java_threads, ns_tid) && now - names->listed > LIST_REFRESH_NS) {
		names->listed = now;
		table_free(&names->java_threads, NULL);
		jvm_threads(target->jvm, &threads);
		vec_each(thread, &threads)
			if (thread->address)
				table_put(&names->java_threads, thread->ns_tid,
					  (void *)thread->address);
		vec_free(&threads);
	}
	return (uintptr_t)table_remove(&names->java_threads, ns_tid);
}

/* The kernel cuts a name, and the JVM leaves its main thread, on JDK 8 every thread, as "java". */
static bool may_hide_more(const char *comm)
{
	return strlen(comm) == COMM_BYTES - 1 || !strcmp(comm, "java");
}

static void announce(struct target *target, pid_t tid, struct known_thread *thread,
		     uint64_t java_thread, int64_t time)
{
	bool is_news = !thread->attempts;
	char comm[COMM_BYTES], full[JAVA_NAME_BYTES];
	struct event event = {
		.thread = {tid, (int32_t)thread->who.ns_tid, comm, tid == target->vm_thread}};

	snprintf(comm, sizeof(comm), "%.*s", COMM_BYTES - 1, thread->who.comm);
	thread->attempts++;
	if (event.thread.is_vm_thread) {
		event.thread.name = "VM Thread";
		thread->attempts = NAME_ATTEMPTS;
	} else {
		if (!java_thread && may_hide_more(comm))
			java_thread = find_java_thread(target, event.thread.ns_tid, time);
		if (java_thread &&
		    jvm_thread_name(target->jvm, java_thread, comm, full, sizeof(full))) {
			is_news |= strcmp(full, comm) != 0;
			event.thread.name = full;
			thread->attempts = NAME_ATTEMPTS;
		}
	}
	if (is_news)
		target_emit(target, &event, EVENT_THREAD, time);
}

void thread_names_see(struct target *target, const struct record *head, const struct identity *who,
		      uint64_t java_thread)
{
	struct known_thread *thread = table_get(&target->threads->by_tid, head->tid);

	if (!thread)
		table_put(&target->threads->by_tid, head->tid,
			  thread = xcalloc(1, sizeof(*thread)));
	if (memcmp(&thread->who, who, sizeof(*who)))
		*thread = (struct known_thread){.who = *who};
	thread->last_seen = (int64_t)head->time;
	if (!thread->attempts || (java_thread && thread->attempts < NAME_ATTEMPTS))
		announce(target, (pid_t)head->tid, thread, java_thread, thread->last_seen);
}

void thread_names_look_up(struct target *target, pid_t tid, int64_t time)
{
	struct record head = {.time = time, .tid = tid};
	struct process_status status;
	struct identity who = {0};

	if (table_get(&target->threads->by_tid, tid))
		return;

	/* Even if it has exited, so that its expiry tells the analysis to forget it. */
	table_put(&target->threads->by_tid, tid, xcalloc(1, sizeof(struct known_thread)));

	int thread = process_open(tid);

	if (thread < 0)
		return;
	if (!process_status(thread, &status) && status.group == target->pid &&
	    process_read(thread, "comm", who.comm, sizeof(who.comm)) > 0) {
		who.comm[strcspn(who.comm, "\n")] = '\0';
		who.ns_tid = status.ns_pid;
		thread_names_see(target, &head, &who, 0);
	}
	close(thread);
}

void thread_names_exited(struct target *target, pid_t tid, int64_t time)
{
	free(table_remove(&target->threads->by_tid, tid));
	target_emit(target, &(struct event){.thread_gone = {tid}}, EVENT_THREAD_GONE, time);
}

void thread_names_expire(struct target *target, int64_t now)
{
	struct thread_names *names = target->threads;
	int64_t before = now - EXPIRY_NS;
	VEC(pid_t) expired = {0};

	if (now - names->expired < EXPIRY_NS)
		return;
	names->expired = now;
	table_each(slot, &names->by_tid) {
		const struct known_thread *thread = slot->value;
		char path[64];

		snprintf(path, sizeof(path), "/proc/%d/task/%d", target->pid, (pid_t)slot->key);
		if (thread->last_seen < before && access(path, F_OK))
			*vec_push(&expired) = (pid_t)slot->key;
	}
	vec_each(tid, &expired)
		thread_names_exited(target, *tid, now);
	vec_free(&expired);
}
