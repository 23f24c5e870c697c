#include "capture/stalls/stacks.h"

#include "capture/inspect.h"
#include "capture/kernel/now.h"

/* One takes about 200 us, so these keep each kind under half a percent of a CPU. */
#define STACK_EVERY_NS (40 * NS_PER_MS)
#define STACKS_AT_ONCE 48
/* Most of those that are never asked for are of threads that queued behind their own JVM. */
#define MAX_KEPT 64

void stacks_add_credit(struct stalls *stalls, int64_t elapsed_ns)
{
	volatile __s64 *in_kernel =
		&followed_jvm(stalls->followed, stalls->target->config.id)->stack_credit;
	int64_t more = (stalls->waiter_credit_ns += elapsed_ns) / STACK_EVERY_NS;

	stalls->waiter_credit_ns %= STACK_EVERY_NS;
	if (*in_kernel < STACKS_AT_ONCE)
		*in_kernel = MIN(MAX(*in_kernel, 0) + more, STACKS_AT_ONCE);
	stalls->holder_credit_ns =
		MIN(stalls->holder_credit_ns + elapsed_ns, STACKS_AT_ONCE * STACK_EVERY_NS);
}

static struct stack_copy *stack_of_record(const struct record_sample *record)
{
	size_t size = MIN(record->stack_size, sizeof(record->stack));
	struct stack_copy *copy = xcalloc(1, sizeof(*copy) + size);

	copy->at = (int64_t)record->head.time;
	copy->snapshot = snapshot_of_sample(record);
	copy->snapshot.stack = memcpy(copy->bytes, record->stack, size);
	return copy;
}

struct stack_copy *stack_of_thread(struct stalls *stalls, const struct known_thread *thread)
{
	const volatile struct followed_thread *entry = thread->entry;
	struct stall_request request = {.kind = STALL_REGISTERS, .slot = thread->slot};
	uint64_t since = entry->since;

	if (entry->state == STATE_ON_CPU || !stalls_ask(stalls, &request))
		return NULL;

	struct stack_copy *copy = xcalloc(1, sizeof(*copy) + OWN_COPY_BYTES);
	struct jvm_snapshot *snapshot = &copy->snapshot;

	copy->at = trace_now();
	*snapshot = (struct jvm_snapshot){request.pc, request.sp, request.fp, request.lr,
					  .bcp = request.bcp};
	jvm_copy_stack(stalls->waits, entry->java_thread, snapshot, copy->bytes, OWN_COPY_BYTES);
	if (entry->since == since && snapshot->stack_size)
		return copy;
	free(copy);
	return NULL;
}

static void keep(struct stalls *stalls, uint32_t tid, struct stack_copy *copy)
{
	if (stalls->stacks.count >= MAX_KEPT)
		table_free(&stalls->stacks, free);
	free(table_put(&stalls->stacks, tid, copy));
}

void stack_keep_waiters(struct stalls *stalls, struct known_thread *thread, int64_t begin)
{
	volatile __s64 *credit =
		&followed_jvm(stalls->followed, stalls->target->config.id)->stack_credit;
	struct stack_copy *copy = table_get(&stalls->stacks, thread->entry->visible_tid);

	if (*credit <= 0 || (copy && copy->at >= begin) ||
	    !(copy = stack_of_thread(stalls, thread)))
		return;
	keep(stalls, thread->entry->visible_tid, copy);
	thread->entry->has_stack = true;
	*credit -= 1;
}

static void stack_show(struct stalls *stalls, uint32_t tid, struct stack_copy *copy, int64_t now)
{
	struct frame frames[MAX_STALL_FRAMES];
	size_t depth = stack_unwind(stalls, copy, frames);

	stack_emit(stalls, tid, copy->at, frames, depth, now);
	free(copy);
}

void stack_show_holders(struct stalls *stalls, struct known_thread *thread, int64_t now)
{
	if (stalls->holder_credit_ns < STACK_EVERY_NS)
		return;
	if (thread->entry->state != STATE_ASLEEP)
		followed_sample(stalls->followed, thread, now);
	if (thread->entry->state == STATE_ON_CPU)
		return;

	struct stack_copy *copy = stack_of_thread(stalls, thread);

	if (!copy)
		return;
	thread->stack_read_at = copy->at;
	stalls->holder_credit_ns -= STACK_EVERY_NS;
	stack_show(stalls, thread->entry->visible_tid, copy, now);
}

void stacks_take_sample(struct stalls *stalls, const struct record_sample *record)
{
	if (record->kind == SAMPLE_OF_WAITER)
		keep(stalls, record->head.tid, stack_of_record(record));
	if (record->kind != SAMPLE_OF_HOLDER)
		return;
	stalls->holder_credit_ns -= STACK_EVERY_NS;
	stack_show(stalls, record->head.tid, stack_of_record(record), (int64_t)record->head.time);
}

size_t stack_unwind(struct stalls *stalls, const struct stack_copy *copy,
		    struct frame frames[MAX_STALL_FRAMES])
{
	return jvm_unwind(stalls->target->jvm, &copy->snapshot, frames, MAX_STALL_FRAMES);
}

void stack_emit(struct stalls *stalls, uint32_t tid, int64_t at, const struct frame *frames,
		size_t depth, int64_t now)
{
	size_t first = 0;

	/* How the JVM and the C library wait says nothing. */
	while (first < depth && !frame_is_java(&frames[first]))
		first++;
	if (first < depth) {
		frames += first;
		depth -= first;
	}
	if (depth)
		EMIT(&stalls->target->decoder, now, EVENT_WHEREABOUTS, whereabouts, (int32_t)tid,
		     at, frames, depth);
}
