/*
 * A look reads the programs' entries, which costs no system call, and goes further only for a wait
 * that is over the threshold. It then asks the programs for a record of that wait, and of its
 * holder, so that all events come through the ring in their order. Only stacks are read at once.
 */
#include "capture/stalls/looks.h"

#include "capture/stalls/adopt.h"
#include "capture/stalls/stacks.h"
#include "capture/stalls/waits.h"

#define LOCKS_PER_ROUND 8
/* A wait is looked at again when it is half as old again, and at least this often. */
#define LONGEST_BETWEEN_LOOKS_NS NS_PER_S
/* With more threads than this in the queues it is load, and none of them is starved. */
#define FEW_QUEUED 8
#define STARVED_NS (500 * NS_PER_MS)

struct look {
	struct stalls *stalls;
	int64_t now;
	bool is_last;
	size_t queued;
	/* For each lock that is due, the thread that has waited longest. */
	struct known_thread *waiters[LOCKS_PER_ROUND];
	size_t waiter_count;
	int64_t in_vm_since; /* the oldest of the VM's own waits that is due, or 0 */
};

static void report(struct look *look, const struct known_thread *thread, enum doing opening)
{
	stalls_ask(look->stalls, &(struct stall_request){.kind = STALL_REPORT,
							 .slot = thread->slot,
							 .wait.doing = opening});
}

static void describe_holder(struct look *look, struct known_thread *holder, uint64_t lock,
			    int64_t since)
{
	const volatile struct followed_thread *entry = holder->entry;
	struct stall_request request = {
		.kind = STALL_HOLDER,
		.slot = holder->slot,
		.wait = {.lock = lock,
			 .begin = since,
			 .mounted = jvm_mounted_thread(look->stalls->waits, entry->java_thread)},
	};

	stalls_ask(look->stalls, &request);
	if (holder->stack_read_at < MAX((int64_t)entry->since, since) ||
	    entry->state == STATE_ON_CPU)
		stack_show_holders(look->stalls, holder, look->now);
}

static bool is_idle(const volatile struct followed_thread *entry)
{
	return entry->state == STATE_ASLEEP && entry->doing <= DOING_UNSORTED;
}

/* Idle threads are many, and seldom the one, so they come second. */
static struct known_thread *find_owner(struct look *look, struct jvm_owner owner, uint64_t lock,
				       int64_t listed_at)
{
	for (int idle = 0; idle < 2; idle++)
		vec_each(thread, stalls_threads(look->stalls, listed_at)) {
			const volatile struct followed_thread *entry = (*thread)->entry;

			if (entry->java_thread && is_idle(entry) == idle &&
			    !(entry->state == STATE_ASLEEP && entry->doing > DOING_VM &&
			      entry->wait.lock == lock) &&
			    jvm_is_owner(look->stalls->waits, entry->java_thread, owner))
				return *thread;
		}
	return NULL;
}

static struct jvm_owner owner_for(struct look *look, const struct known_thread *waiter)
{
	struct stalls *stalls = look->stalls;
	uint64_t thread = waiter->entry->java_thread;
	struct jvm_wait wait = jvm_wait_of(stalls->waits, thread);

	if (wait.kind != JVM_WAITS_FOR_CLASS)
		return jvm_lock_owner(stalls->waits, &wait);

	struct stack_copy *stack = stack_of_thread(stalls, waiter);
	struct jvm_owner owner = {OWNER_UNKNOWN, 0};
	char name[JVM_NAME_BYTES];

	if (stack)
		owner = jvm_class_initialiser(stalls->waits, thread, &stack->snapshot, name);
	if (owner.kind)
		waits_name_lock(stalls, wait.lock, name, look->now);
	free(stack);
	return owner;
}

static void look_for_holder(struct look *look, const struct known_thread *waiter)
{
	uint64_t lock = waiter->entry->wait.lock;
	int64_t since = (int64_t)waiter->entry->wait.begin;
	struct jvm_owner owner = owner_for(look, waiter);

	if (!owner.kind)
		return;

	struct known_thread *holder = find_owner(look, owner, lock, look->now);

	/* One that has run ever since it started has no entry yet. */
	if (!holder && adopt_threads(look->stalls, look->now))
		holder = find_owner(look, owner, lock, ++look->now);
	/* The waiter may have got it meanwhile, and gone on to something else. */
	if (holder && holder != waiter && (int64_t)waiter->entry->wait.begin == since)
		describe_holder(look, holder, lock, since);
}

/*
 * No exported field says who is in a critical region. But nobody enters one while a collection
 * waits, so it is the thread that has been busy in native code at each look, if only one has.
 */
static struct known_thread *find_thread_in_native(struct look *look)
{
	struct known_thread *longest = NULL;
	bool is_tied = false;

	vec_each(listed, stalls_threads(look->stalls, look->now)) {
		struct known_thread *thread = *listed;
		const volatile struct followed_thread *entry = thread->entry;
		bool is_busy = entry->state != STATE_ASLEEP || entry->doing == DOING_KERNEL;

		if (!runs_application(thread) || !is_busy ||
		    !jvm_is_in_native(look->stalls->waits, entry->java_thread)) {
			thread->looks_in_native = 0;
			continue;
		}
		thread->looks_in_native++;
		if (longest && thread->looks_in_native < longest->looks_in_native)
			continue;
		is_tied = longest && thread->looks_in_native == longest->looks_in_native;
		longest = thread;
	}
	return is_tied ? NULL : longest;
}

static void look_for_critical_region(struct look *look)
{
	struct stalls *stalls = look->stalls;
	enum jni_gate gate = jvm_jni_gate(stalls->waits);
	struct known_thread *holder = gate == JNI_GATE_OPEN ? NULL : find_thread_in_native(look);

	if (holder && gate == JNI_GATE_UNKNOWN && stalls->native_seen_at < look->in_vm_since) {
		stalls->native_seen_at = look->now;
		stalls->safepoints_by_then = stalls->target->decoder.safepoints;
	}
	if (holder)
		describe_holder(look, holder, LOCK_OF_JNI, look->in_vm_since);
}

static void note_lock(struct look *look, struct known_thread *thread)
{
	const volatile struct joined_wait *wait = &thread->entry->wait;
	size_t i = 0;

	while (i < look->waiter_count && look->waiters[i]->entry->wait.lock != wait->lock)
		i++;
	if (i == LOCKS_PER_ROUND)
		thread->next_look = 0;
	else if (i == look->waiter_count)
		look->waiters[look->waiter_count++] = thread;
	else if (wait->begin < look->waiters[i]->entry->wait.begin)
		look->waiters[i] = thread;
}

static void look_at_wait(struct look *look, struct known_thread *thread)
{
	struct stalls *stalls = look->stalls;
	const volatile struct joined_wait *wait = &thread->entry->wait;
	int64_t begin = (int64_t)wait->begin, age = look->now - begin;
	bool is_new = thread->looked_begin != begin;

	if (age < stalls->threshold_ns && !wait->before_trace)
		return;
	sort_thread(stalls, thread);
	if (!runs_application(thread))
		return;
	if (is_new && !thread->entry->has_stack)
		stack_keep_waiters(stalls, thread, begin);
	if (is_new || !wait->is_announced)
		report(look, thread, DOING_NOTHING);
	if (look->is_last || (!is_new && look->now < thread->next_look))
		return;
	thread->looked_begin = begin;
	thread->next_look = look->now + MIN(age / 2, LONGEST_BETWEEN_LOOKS_NS);
	if (wait->doing > DOING_VM)
		note_lock(look, thread);
	else if (wait->doing >= DOING_FUTURE)
		look->in_vm_since = MIN(look->in_vm_since ?: begin, begin);
}

/* Whether it is behind its own JVM is known only in the end, so its stack is merely kept. */
static void look_at_queued(struct look *look, struct known_thread *thread)
{
	const volatile struct followed_thread *entry = thread->entry;
	int64_t since = (int64_t)entry->since, age = look->now - since;

	if (age < look->stalls->threshold_ns || look->queued > FEW_QUEUED)
		return;
	stack_keep_waiters(look->stalls, thread, since);
	if (age >= STARVED_NS && !(entry->is_waiting && entry->wait.is_announced))
		report(look, thread, DOING_QUEUE);
}

static void look_at_thread(struct look *look, struct known_thread *thread)
{
	const volatile struct followed_thread *entry = thread->entry;
	const volatile struct joined_wait *wait = &entry->wait;

	if (entry->doing == DOING_UNSORTED && entry->state == STATE_ASLEEP &&
	    look->now - (int64_t)entry->since >= look->stalls->threshold_ns)
		sort_park(look->stalls, thread);

	bool is_off_cpu = entry->state != STATE_ON_CPU;
	/* One that polls is on a CPU, between two sleeps, for a good part of its wait. */
	bool is_in_wait = is_off_cpu ? entry->doing > DOING_QUEUE
				     : wait->doing == DOING_VM && look->now < (int64_t)wait->end;

	if (entry->is_waiting && is_in_wait)
		return look_at_wait(look, thread);
	if (entry->is_waiting && entry->reported_end != wait->end &&
	    (wait->is_announced ||
	     (int64_t)(wait->end - wait->begin) >= look->stalls->threshold_ns))
		report(look, thread, DOING_NOTHING);
	if (entry->state == STATE_RUNNABLE)
		look_at_queued(look, thread);
}

static bool is_at_rest(const volatile struct followed_thread *entry)
{
	return entry->state == STATE_ASLEEP && !entry->is_waiting &&
	       (entry->doing == DOING_IDLE || entry->doing == DOING_NAP);
}

bool looks_take(struct stalls *stalls, int64_t now, bool is_last)
{
	struct look look = {.stalls = stalls, .now = now, .is_last = is_last};
	const known_thread_list *threads = stalls_threads(stalls, now);
	bool all_rest = true;

	vec_each(thread, threads)
		look.queued +=
			(*thread)->entry->state == STATE_RUNNABLE && runs_application(*thread);
	vec_each(thread, threads)
		if (runs_application(*thread) && !is_at_rest((*thread)->entry)) {
			all_rest = false;
			look_at_thread(&look, *thread);
		}
	for (size_t i = 0; i < look.waiter_count; i++)
		look_for_holder(&look, look.waiters[i]);
	if (look.in_vm_since)
		look_for_critical_region(&look);
	return all_rest;
}
