/* Who has what a thread waits for. */
#include "jvm/hotspot/mangled.h"
#include "jvm/hotspot/waits_internal.h"

#define ANONYMOUS_OWNER 1
#define FIRST_OWNER_ID 3
#define LOCK_STACK_ENTRIES 8
#define MAX_SUPERCLASSES 8
/* InstanceKlass::initialize_impl, which has the class at hand, is within this of the futex. */
#define CLASS_SEARCH_BYTES 2048

static struct jvm_owner monitor_owner(const struct jvm_waits *waits, uint64_t monitor)
{
	const struct jvm *jvm = waits->jvm;
	uint64_t owner = memory_word(jvm->memory, monitor + jvm->vm.monitor_owner);
	struct heap heap = heap_of(jvm);

	if (owner == ANONYMOUS_OWNER)
		return (struct jvm_owner){OWNER_BY_OBJECT, monitor_object(waits, &heap, monitor)};
	if (owner < FIRST_OWNER_ID)
		return (struct jvm_owner){OWNER_UNKNOWN, 0};
	return (struct jvm_owner){vm_has(jvm->vm.monitor_owner_id) ? OWNER_BY_ID : OWNER_BY_ADDRESS,
				  owner};
}

/* Readers leave no trace in a lock. */
static struct jvm_owner exclusive_owner(const struct jvm_waits *waits, const struct jvm_wait *wait)
{
	const struct jvm *jvm = waits->jvm;
	struct heap heap = heap_of(jvm);
	uint64_t class = wait->lock_class, above;

	/* The field is of AbstractOwnableSynchronizer, whose superclass is Object. */
	for (int i = 0; i < MAX_SUPERCLASSES; i++, class = above) {
		above = memory_word(jvm->memory, class + jvm->vm.class_super);
		if (!memory_word(jvm->memory, above + jvm->vm.class_super))
			break;
	}

	uint32_t field = class_field_offset(jvm, class, "exclusiveOwnerThread");
	uint64_t owner = field ? heap_field(&heap, wait->lock, field) : 0;
	uint64_t thread = memory_word(jvm->memory, owner + waits->thread_address);

	if (owner && !thread && waits->layout.mounted) {
		field = class_field_offset(jvm, heap_class(&heap, owner), "carrierThread");
		owner = field ? heap_field(&heap, owner, field) : 0;
		thread = memory_word(jvm->memory, owner + waits->thread_address);
	}
	return (struct jvm_owner){thread ? OWNER_BY_ADDRESS : OWNER_UNKNOWN, thread};
}

struct jvm_owner jvm_lock_owner(const struct jvm_waits *waits, const struct jvm_wait *wait)
{
	if (wait->kind == JVM_WAITS_FOR_MONITOR)
		return monitor_owner(waits, wait->lock);
	if (wait->kind == JVM_WAITS_FOR_LOCK)
		return exclusive_owner(waits, wait);
	return (struct jvm_owner){OWNER_UNKNOWN, 0};
}

/* No exported field says which class it is. But only a class that is being initialised has one. */
struct jvm_owner jvm_class_initialiser(const struct jvm_waits *waits, uint64_t waiter,
				       const struct jvm_snapshot *stack, char name[JVM_NAME_BYTES])
{
	const struct jvm *jvm = waits->jvm;
	size_t size = MIN(stack->stack_size, CLASS_SEARCH_BYTES);

	for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
		uint64_t class = load_word((const char *)stack->stack + at);

		if (class % sizeof(uint64_t) || class - stack->sp < stack->stack_size)
			continue;

		uint64_t thread = memory_word(jvm->memory, class + jvm->vm.class_init_thread);

		if (thread == waiter || !jvm_runs_java(waits, thread))
			continue;

		uint64_t pool = memory_word(jvm->memory, class + jvm->vm.class_pool);

		if (memory_word(jvm->memory, pool + jvm->vm.pool_holder) == class &&
		    class_dotted_name(jvm, class, name, JVM_NAME_BYTES))
			return (struct jvm_owner){OWNER_BY_ADDRESS, thread};
	}
	name[0] = '\0';
	return (struct jvm_owner){OWNER_UNKNOWN, 0};
}

static bool has_on_lock_stack(const struct jvm *jvm, uint64_t thread, uint64_t object)
{
	uint64_t base = jvm->vm.lock_stack + jvm->vm.lock_stack_base;
	struct excerpt stack;

	if (!object || !excerpt_read(&stack, jvm->memory, thread + jvm->vm.lock_stack,
				     jvm->vm.lock_stack_base + LOCK_STACK_ENTRIES * sizeof(object)))
		return false;

	/* It is an offset from the thread. */
	uint64_t top = excerpt_uint(&stack, jvm->vm.lock_stack_top, sizeof(uint32_t));

	for (uint64_t i = 0; i < LOCK_STACK_ENTRIES && base + i * sizeof(object) < top; i++) {
		uint64_t entry = excerpt_uint(&stack, jvm->vm.lock_stack_base + i * sizeof(object),
					      sizeof(object));

		if (!((entry ^ object) & OBJECT_ID_MASK))
			return true;
	}
	return false;
}

bool jvm_is_owner(const struct jvm_waits *waits, uint64_t thread, struct jvm_owner owner)
{
	const struct jvm *jvm = waits->jvm;

	switch (owner.kind) {
	case OWNER_BY_ADDRESS:
		return owner.value == thread ||
		       memory_word(jvm->memory, thread + jvm->vm.stack_base) - owner.value <
			       memory_word(jvm->memory, thread + jvm->vm.stack_size);
	case OWNER_BY_ID:
		return memory_word(jvm->memory, thread + jvm->vm.monitor_owner_id) == owner.value;
	case OWNER_BY_OBJECT:
		return has_on_lock_stack(jvm, thread, owner.value);
	default:
		return false;
	}
}

enum jni_gate jvm_jni_gate(struct jvm_waits *waits)
{
	struct jvm *jvm = waits->jvm;

	if (!waits->has_looked_for_jni) {
		waits->has_looked_for_jni = true;
		waits->needs_gc = jvm_symbol(jvm, NEEDS_GC)  ?:
				  jvm_symbol(jvm, NEEDS_GC_8) ?:
					jvm_symbol(jvm, GC_REQUEST_PENDING);
		waits->z_critical_count = jvm_symbol(jvm, Z_CRITICAL_COUNT);
	}
	if (!waits->needs_gc)
		return JNI_GATE_UNKNOWN;
	/* ZGC negates its count, less one, while it keeps threads out. */
	if (memory_uint(jvm->memory, waits->needs_gc, sizeof(bool)) ||
	    (int64_t)memory_word(jvm->memory, waits->z_critical_count) < -1)
		return JNI_GATE_SHUT;
	return JNI_GATE_OPEN;
}
