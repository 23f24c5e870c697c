/* The programs' entries for the threads of all JVMs, and the requests about them. */
#pragma once

#include "bpf/shared/stalls.h"
#include "capture/target.h"

/* One entry in use, and what user space remembers of it. */
struct known_thread {
	volatile struct followed_thread *entry;
	uint32_t slot, tid; /* the kernel's own TID, which tells when the entry has changed hands */
	bool is_sorted;	    /* into the application's, the collector's or the VM's */
	uint64_t ran_ns, own_queue_ns, other_queue_ns; /* as last counted */

	/*
	 * The wait that was last looked at, and the one of which the analysis knows that it is
	 * open.
	 */
	int64_t looked_begin, next_look;
	struct event_waited announced;
	int64_t stack_read_at; /* as a holder */
	uint32_t looks_in_native;
};

typedef VEC(struct known_thread *) known_thread_list;

/* Shared by all targets. NULL, after a warning, if the entries cannot be mapped. */
struct followed *followed_share(struct programs *programs);
/* Frees the JVM's entries, and all else with the last JVM. */
void followed_leave(struct followed *followed, uint32_t jvm_id);

volatile struct followed_jvm *followed_jvm(struct followed *followed, uint32_t jvm_id);
size_t followed_jvm_count(const struct followed *followed);
/* The JVM's threads. The list lasts until a call with another `now`. */
const known_thread_list *followed_threads(struct followed *followed, uint32_t jvm_id, int64_t now);
/* NULL if the entry has gone to another thread than the one that a record calls `tid`. */
struct known_thread *followed_thread(struct followed *followed, uint32_t slot, uint32_t tid);
/* Returns whether it was done, and the answer in the request. */
bool followed_ask(struct followed *followed, struct stall_request *request);
/* The next few timer ticks that find the thread on a CPU copy its stack. */
void followed_sample(struct followed *followed, struct known_thread *thread, int64_t now);

static inline bool runs_application(const struct known_thread *thread)
{
	return thread->entry->role == THREAD_APPLICATION || thread->entry->role == THREAD_CARRIER;
}
