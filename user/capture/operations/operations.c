#include "capture/decode/episodes.h"
#include "capture/operations/internal.h"
#include "capture/part.h"
#include "model/operation.h"

_Static_assert(GC_MANAGERS == MANAGER_COUNT, "a record has each manager's collection");
_Static_assert(sizeof(struct record_operation) <= sizeof(struct record_sample), "the largest");

static volatile __u64 *quiet_operations(const struct target *target)
{
	return target->programs->statuses[JVM_INDEX(target->config.id)].quiet;
}

static void free_operations(struct target *target)
{
	if (target->operations)
		collector_close(target->operations->collector);
	free(target->operations);
}

static struct operations *new_operations(struct target *target, struct collector *collector)
{
	struct operations *operations = xcalloc(1, sizeof(*operations));
	struct collection_stat stat;

	operations->target = target;
	operations->collector = collector;
	for (int manager = 0; manager < MANAGER_COUNT; manager++)
		if (collector_last_stat(collector, manager, &stat))
			operations->numbers[manager] = stat.number;
	return operations;
}

/* Before the VM is up its collector is not known, and nothing is found. */
static void configure(struct target *target)
{
	struct jvm *jvm = target->jvm;
	struct collector *collector = collector_open(jvm);
	const struct collector_layout *layout = collector_layout(collector);

	free_operations(target);
	target->operations = new_operations(target, collector);
	target->config.operations = (struct operation_config){
		.current = jvm_layout(jvm)->current_operation,
		.last_stat = {layout->last_stat[MANAGER_YOUNG], layout->last_stat[MANAGER_FULL]},
		.cause = layout->cause,
		.heap_used = layout->heap_used,
		.first_pool = layout->first_pool,
		.pool_count = layout->pool_count,
		.samples_workers = layout->type && collector_can_name_phases(collector),
	};
	if (jvm_describe(jvm)->stops_by_lock)
		target->config.operations.time_in_operations =
			jvm_counter_address(jvm, "sun.threads.vmOperationTime");
	/* The entry may have been another JVM's. */
	for (size_t i = 0; i < QUIET_OPERATIONS; i++)
		quiet_operations(target)[i] = 0;
}

/*
 * From now on the programs pass over it while it is short, so a storm of them costs nothing more.
 */
static void mark_quiet(struct operations *operations, uint64_t code)
{
	volatile __u64 *quiet = quiet_operations(operations->target);

	for (size_t i = 0; i < QUIET_OPERATIONS; i++)
		if (quiet[i] == ~code)
			return;
	quiet[operations->quiet_count++ % QUIET_OPERATIONS] = ~code;
}

static void note_operation(struct operations *operations, const struct record_operation *record)
{
	operations->record = *record;
	operations->record.cause[CAUSE_BYTES - 1] = '\0';
	operations->has_record = true;
	if (collector_is_concurrent(collector_layout(operations->collector)))
		cycles_report(operations, record->collected, (int64_t)record->head.time);
}

static void end_operation(struct operations *operations, const struct record_end *record)
{
	if (!operations->has_record || operations->record.episode != record->episode)
		return;

	struct record_decoder *decoder = &operations->target->decoder;
	struct event_end end = decode_stamps(decoder, &record->stamps, record->operation);
	struct described described = {.gc = no_collection};

	_Static_assert(!PROBED_SAFEPOINT, "a safepoint's episode is its ID");
	end.id = record->episode;
	operations->has_record = false;
	collection_describe(operations, &end, &described);
	if (described.gc.kind)
		EMIT(decoder, record->head.time, EVENT_COLLECTED, collected, end.id, described.gc);
	else if (!(operation_info(end.operation)->traits & OPERATION_COLLECTS))
		mark_quiet(operations, record->operation.value);
	requester_report(operations, &end, &described.gc, (int64_t)record->head.time);
}

static void take_record(struct target *target, const struct record *head)
{
	const void *record = head;

	if (head->type == RECORD_END)
		end_operation(target->operations, record);
	else if (head->type == RECORD_OPERATION)
		note_operation(target->operations, record);
	else
		phases_note_sample(target->operations, record);
}

/* A concurrent cycle may have ended with no safepoint since. */
static void poll_cycles(struct target *target, int64_t now)
{
	struct collector *collector = target->operations->collector;
	struct collected collected[MANAGER_COUNT] = {0};
	struct collection_stat stat;

	if (!collector_is_concurrent(collector_layout(collector)))
		return;
	for (int manager = 0; manager < MANAGER_COUNT; manager++)
		if (collector_last_stat(collector, manager, &stat))
			collected[manager] = (struct collected){stat.number, stat.before_bytes,
								stat.after_bytes, 0};
	cycles_report(target->operations, collected, now);
}

const struct part operations_part = {
	.configure = configure,
	.records =
		RECORD_BIT(RECORD_OPERATION) | RECORD_BIT(RECORD_WORKER) | RECORD_BIT(RECORD_END),
	.record = take_record,
	.poll = poll_cycles,
	.free = free_operations,
};
