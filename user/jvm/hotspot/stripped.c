/*
 * Each search starts from a string that only one function uses, and goes on by what HotSpot's
 * source has that function do. None depends on the compiler's choice of instructions or registers.
 */
#include "jvm/hotspot/stripped.h"

#include <string.h>

#include "jvm/elf/eh_frame.h"
#include "jvm/elf/references.h"
#include "jvm/hotspot/mangled.h"
#include "jvm/layout.h"

/* How far the functions of one source file lie from each other, at most. */
#define SAME_FILE_BYTES 4096
#define FUNCTION_ALIGNMENT 4
/* "PrintThreads" is among the first few operations in every release. */
#define MAX_NAMES_BEFORE 8

struct search {
	struct code_reader code;
	recovered_symbols *symbols;
};

static void add(struct search *search, const char *name, uint64_t address)
{
	if (address)
		*vec_push(search->symbols) = (struct recovered_symbol){name, address};
}

/* Gathers the candidates for one answer. */
struct answer {
	uint64_t value;
	bool is_ambiguous;
};

static void propose(struct answer *answer, uint64_t value)
{
	answer->is_ambiguous |= answer->value && answer->value != value;
	answer->value = answer->is_ambiguous ? 0 : value;
}

static bool refers_to(reference_list references, enum reference_kind kind, uint64_t target)
{
	vec_each(reference, &references)
		if (reference->kind == kind && reference->target == target)
			return true;
	return false;
}

static uint64_t first_of_kind(reference_list references, size_t from, enum reference_kind kind,
			      size_t *index)
{
	for (*index = from; *index < references.count; ++*index)
		if (references.items[*index].kind == kind)
			return references.items[*index].target;
	return 0;
}

static bool is_text(const struct search *search, uint64_t address, const char *text)
{
	char actual[32] = "";

	elf_file_read(search->code.elf, address, actual, sizeof(actual) - 1);
	return !strcmp(actual, text);
}

/* RuntimeService::init has `variable = create_counter(..., "name", ...)` for each. */
static uint64_t counter_variable(const struct search *search, reference_list init, const char *name)
{
	for (size_t i = 0; i < init.count; i++) {
		if (init.items[i].kind == REFERENCE_ADDRESS &&
		    is_text(search, init.items[i].target, name)) {
			first_of_kind(init, i, REFERENCE_CALL, &i);
			return first_of_kind(init, i, REFERENCE_STORE, &i);
		}
	}
	return 0;
}

struct neighbour {
	uint64_t start;
	reference_list references;
};

typedef VEC(struct neighbour) neighbour_list;

static neighbour_list neighbours_of(const struct search *search, uint64_t function)
{
	neighbour_list neighbours = {0};
	struct eh_function next;
	uint64_t at = function - MIN(function, SAME_FILE_BYTES);

	while (function && at < function + SAME_FILE_BYTES) {
		if (!eh_frame_function(search->code.elf, at, &next)) {
			at += FUNCTION_ALIGNMENT - at % FUNCTION_ALIGNMENT;
			continue;
		}
		if (next.start != function && function_holding(&search->code, next.start))
			*vec_push(&neighbours) = (struct neighbour){
				next.start, function_references(&search->code, next.start)};
		at = next.end;
	}
	return neighbours;
}

static uint64_t recorder_of(neighbour_list neighbours, uint64_t counter, uint64_t ticks_to_ms)
{
	struct answer recorder = {0};

	vec_each(function, &neighbours)
		if (refers_to(function->references, REFERENCE_LOAD, counter) &&
		    !refers_to(function->references, REFERENCE_CALL, ticks_to_ms))
			propose(&recorder, function->start);
	return ticks_to_ms ? recorder.value : 0;
}

/*
 * Each of three timers is used by two functions: the one that records it, and a getter that calls
 * ticks_to_ms(). That of the application's time is recorded together with the count of safepoints.
 * Returns record_safepoint_synchronized.
 */
static uint64_t find_recorders(struct search *search, uint64_t runtime_service_init)
{
	reference_list init = function_references(&search->code, runtime_service_init);
	neighbour_list neighbours = neighbours_of(search, runtime_service_init);
	uint64_t count = counter_variable(search, init, "safepoints");
	uint64_t application = counter_variable(search, init, "applicationTime");
	struct answer ticks_to_ms = {0};
	size_t index;

	vec_each(function, &neighbours)
		if (refers_to(function->references, REFERENCE_LOAD, application) &&
		    !refers_to(function->references, REFERENCE_LOAD, count))
			propose(&ticks_to_ms,
				first_of_kind(function->references, 0, REFERENCE_CALL, &index));

	uint64_t sync = recorder_of(neighbours, counter_variable(search, init, "safepointSyncTime"),
				    ticks_to_ms.value);

	add(search, TIME_THE_BEGIN, recorder_of(neighbours, application, ticks_to_ms.value));
	add(search, TIME_THE_SYNC, sync);
	add(search, TIME_THE_END,
	    recorder_of(neighbours, counter_variable(search, init, "safepointTime"),
			ticks_to_ms.value));
	vec_each(function, &neighbours)
		vec_free(&function->references);
	vec_free(&neighbours);
	vec_free(&init);
	return sync;
}

/* SafepointSynchronize::begin sets the state to "synchronized", and then records that. */
static uint64_t find_state(const struct search *search, uint64_t record_sync)
{
	struct answer state = {0};
	struct referrer callers = {
		.kind = REFERENCE_CALL, .first = record_sync, .last = record_sync};

	find_referrers(&search->code, &callers, 1);
	for (size_t i = 0; i < callers.count; i++) {
		reference_list caller = function_references(&search->code, callers.functions[i]);

		vec_each(reference, &caller)
			if (reference->kind == REFERENCE_SET &&
			    reference->value == STATE_SYNCHRONIZED)
				propose(&state, reference->target);
		vec_free(&caller);
	}
	return state.value;
}

/* The operation is the one pointer that the function which runs nested ones saves and restores. */
static uint64_t find_current_operation(const struct search *search, uint64_t execute)
{
	reference_list references = function_references(&search->code, execute);
	struct answer variable = {0};

	vec_each(reference, &references)
		if (reference->kind == REFERENCE_STORE &&
		    refers_to(references, REFERENCE_LOAD, reference->target))
			propose(&variable, reference->target);
	vec_free(&references);
	return variable.value;
}

/* VMThread::create starts with `_vm_thread = new VMThread()`. */
static uint64_t find_vm_thread(const struct search *search, uint64_t create)
{
	reference_list references = function_references(&search->code, create);
	size_t index;
	uint64_t variable = first_of_kind(references, 0, REFERENCE_STORE, &index);

	vec_free(&references);
	return variable;
}

static struct referrer user_of_text(const struct elf_file *elf, const char *text)
{
	uint64_t address = elf_file_find_text(elf, text);

	return (struct referrer){.kind = REFERENCE_ADDRESS, .first = address, .last = address};
}

/* The array of names starts at the nearest address before one of them that code refers to. */
static struct referrer user_of_operation_names(const struct elf_file *elf)
{
	uint64_t name = elf_file_find(elf, ".rodata", "PrintThreads", sizeof("PrintThreads"));
	uint64_t entry = name ? elf_file_find(elf, ".data", &name, sizeof(name)) : 0;

	return (struct referrer){.kind = REFERENCE_ADDRESS,
				 .first = entry ? entry - MAX_NAMES_BEFORE * sizeof(name) : 0,
				 .last = entry};
}

void stripped_recover(const struct elf_file *elf, recovered_symbols *symbols)
{
	enum {
		INIT,
		OLD_BLOCK,
		BLOCK,
		EXECUTE,
		CREATE,
		NAMES
	};
	struct referrer users[] = {
		[INIT] = user_of_text(elf, "safepointSyncTime"),
		[OLD_BLOCK] = user_of_text(elf, "Deadlock in safepoint code"),
		[BLOCK] = user_of_text(elf, "The safepoint id should be set only in block path"),
		[EXECUTE] = user_of_text(elf, "Nested VM operation %s requested by"),
		[CREATE] = user_of_text(elf, "vmOperationTime"),
		[NAMES] = user_of_operation_names(elf),
	};
	struct search search = {.symbols = symbols};

	if (users[EXECUTE].first == 0)
		users[EXECUTE] =
			user_of_text(elf, "Unexpected nested VM operation %s requested by");
	if (code_reader_open(&search.code, elf)) {
		find_referrers(&search.code, users, ARRAY_SIZE(users));
		add(&search, SAFEPOINT_STATE,
		    find_state(&search, find_recorders(&search, only_referrer(&users[INIT]))));
		add(&search, SAFEPOINT_BLOCK,
		    only_referrer(&users[users[BLOCK].first ? BLOCK : OLD_BLOCK]));
		add(&search, CURRENT_OPERATION,
		    find_current_operation(&search, only_referrer(&users[EXECUTE])));
		add(&search, VM_THREAD, find_vm_thread(&search, only_referrer(&users[CREATE])));
		add(&search, OPERATION_NAMES, users[NAMES].highest);
	}
	code_reader_close(&search.code);
}
