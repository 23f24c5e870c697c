/*
 * What every kind of episode does: begin, say whom it waits for, and end. Each of these records
 * carries the kind and the episode's ID, since records from several CPUs interleave in the ring.
 */
#pragma once

#include "bpf/core/task.h"
#include "bpf/core/window.h"

#define MAX_OPEN_EPISODES 1024

/* Which episode of a JVM, in one word, so that a global function can take it. */
#define EPISODE(kind, id) ((u64)(kind) << EPISODE_ID_BITS | (id))

struct open_episode {
	u64 episode, begun;
	u64 target; /* the JavaThread that it waits for; 0: all of them */
	struct awaited awaited;
};

/*
 * Episodes that may overlap, by the kernel's own TID of the thread that runs each. One that stops
 * the world is alone in its JVM, and lies in that one's entry, which spares it the hash.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_OPEN_EPISODES);
	__type(key, u32);
	__type(value, struct open_episode);
} open_episodes SEC(".maps");

/*
 * For the thread that runs it, which submits the record. `flags` are from the hold that it has
 * taken on the window.
 */
static __always_inline struct record_begin *
reserve_begin(struct jvm *jvm, u64 episode, struct operation operation, u32 tid, u8 flags, u64 now)
{
	struct record_begin *record =
		reserve(sizeof(*record), RECORD_BEGIN, jvm->config.id, tid, now);

	if (!record)
		return NULL;
	record->head.flags = flags;
	record->episode = episode;
	record->operation = operation;
	record->switched_in = 0;
	read_current_identity(&record->who, jvm);
	return record;
}

/* RECORD_SYNC, RECORD_ARRIVED or RECORD_CHECKED. */
static __always_inline void record_mark(struct jvm *jvm, u64 episode, u8 type, u32 tid)
{
	struct record_mark *record =
		reserve(sizeof(*record), type, jvm->config.id, tid, bpf_ktime_get_ns());

	if (!record)
		return;
	record->episode = episode;
	submit(record);
}

/* RECORD_BLOCK or RECORD_AWAITED. */
static __always_inline void record_thread(struct jvm *jvm, u64 episode, u8 type,
					  struct task_struct *task, u64 java_thread, bool awaited)
{
	struct record_thread *record = reserve(sizeof(*record), type, jvm->config.id,
					       tid_of(task, false), bpf_ktime_get_ns());

	if (!record)
		return;
	record->episode = episode;
	read_identity(&record->who, jvm, task, false);
	record->java_thread = java_thread;
	record->awaited = awaited;
	submit(record);
}

/* The caller adds the stamps and the operation, where it knows them, and submits it. */
static __always_inline struct record_end *reserve_end(struct jvm *jvm, u64 episode, u32 tid,
						      u64 now)
{
	struct record_end *record = reserve(sizeof(*record), RECORD_END, jvm->config.id, tid, now);

	if (!record)
		return NULL;
	record->episode = episode;
	record->operation = (struct operation){0};
	record->stamps = (struct stamps){.end = now};
	return record;
}

/* Begins one that may overlap others. The current thread runs it, and its TID is the ID. */
static __always_inline void begin_episode(struct jvm *jvm, u8 kind, struct operation operation,
					  u64 target, u64 now)
{
	u64 ids = bpf_get_current_pid_tgid();
	u32 key = ids, tid = current_tid(ids);
	struct open_episode open = {.episode = EPISODE(kind, tid), .begun = now, .target = target};

	if (bpf_map_update_elem(&open_episodes, &key, &open, BPF_NOEXIST)) {
		count_loss(jvm->config.id);
		return;
	}
	__sync_fetch_and_add(&jvm->episodes, 1);

	struct record_begin *record =
		reserve_begin(jvm, open.episode, operation, tid, hold_window(jvm, now), now);

	if (record)
		submit(record);
}

/* Ends the one that the current thread runs, if there is one. */
static __always_inline void end_episode(struct jvm *jvm, u8 kind)
{
	u64 ids = bpf_get_current_pid_tgid();
	u32 key = ids;

	if (bpf_map_delete_elem(&open_episodes, &key))
		return;
	__sync_fetch_and_add(&jvm->episodes, -1);

	u32 tid = current_tid(ids);
	struct record_end *record = reserve_end(jvm, EPISODE(kind, tid), tid, bpf_ktime_get_ns());

	if (release_window_for((struct record *)record, jvm, true))
		submit_closing(record);
}
