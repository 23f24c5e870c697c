/* What a thread waits for. bpf/kinds/stall_sorting.h reads the same fields as a sleep begins. */
#include <stdio.h>

#include "jvm/hotspot/thread_names.h"
#include "jvm/hotspot/waits_internal.h"

#define MAX_OFFSET 65536
#define FIRST_WITH_WEAK_MONITORS 16
#define FIRST_WITH_MONITOR_TABLE 24
#define LOCK_BITS 3
#define INFLATED 2
#define LOCKS_PACKAGE "java.util.concurrent.locks."

static uint32_t offset_of(uint64_t member)
{
	return member < MAX_OFFSET ? member : 0;
}

static uint64_t handle_of(const struct jvm *jvm, uint64_t variable)
{
	return memory_word(jvm->memory, variable + jvm->vm.handle_object);
}

static void describe_heap(const struct jvm *jvm, struct wait_layout *layout)
{
	const struct vm_structs *vm = &jvm->vm;
	struct heap heap = heap_of(jvm);

	layout->reference_form = heap.has_shifted_references  ? REFERENCES_SHIFTED
				 : heap.has_narrow_references ? REFERENCES_NARROW
							      : REFERENCES_PLAIN;
	layout->reference_base = memory_word(jvm->memory, vm->oop_base);
	layout->reference_shift = memory_int(jvm->memory, vm->oop_shift);
	layout->class_form = heap.has_compact_headers  ? CLASSES_IN_HEADER
			     : heap.has_narrow_classes ? CLASSES_NARROW
						       : CLASSES_PLAIN;
	layout->class_base = memory_word(jvm->memory, vm->class_base);
	layout->class_shift = memory_int(jvm->memory, vm->class_shift);
	layout->class_header_shift = heap.has_compact_headers ? vm->mark_class_shift : 0;
	layout->class_name = offset_of(vm->class_name);
	layout->symbol_body = offset_of(vm->symbol_body);
}

/* The oldest threads are the main one and the reference handler, which are of no subclass. */
static void describe_oldest_thread(struct jvm *jvm, struct wait_layout *layout)
{
	jvm_thread_list threads = {0};
	struct heap heap = heap_of(jvm);

	if (!jvm_threads(jvm, &threads) && threads.count) {
		uint64_t oldest =
			(jvm->layout.thread_next ? vec_last(&threads) : threads.items)->address;

		layout->thread_vtable = memory_word(jvm->memory, oldest);
		if (layout->holder) {
			uint64_t holder =
				heap_field(&heap, thread_object(&heap, oldest), layout->holder);

			layout->status =
				class_field_offset(jvm, heap_class(&heap, holder), "threadStatus");
		}
	}
	vec_free(&threads);
}

struct jvm_waits *jvm_waits_open(struct jvm *jvm)
{
	const struct vm_structs *vm = &jvm->vm;
	uint64_t class = memory_word(jvm->memory, vm->thread_class);
	struct wait_layout layout = {
		.object = offset_of(vm->thread_object),
		.object_is_handle = vm_has(vm->handle_object),
		.mounted = offset_of(vm->mounted_thread),
		.pending_monitor = offset_of(vm->pending_monitor),
		.waiting_monitor = offset_of(vm->waiting_monitor),
		.stack_base = offset_of(vm->stack_base),
		.stack_size = offset_of(vm->stack_size),
		.holder = class_field_offset(jvm, class, "holder"),
		.status = class_field_offset(jvm, class, "threadStatus"),
		.blocker = class_field_offset(jvm, class, "parkBlocker"),
	};

	if (!jvm->is_up || !jvm->arch)
		return NULL;
	describe_heap(jvm, &layout);
	describe_oldest_thread(jvm, &layout);
	if (!layout.thread_vtable || !layout.object || !layout.pending_monitor ||
	    !layout.waiting_monitor || !layout.status || !layout.blocker)
		return NULL;

	struct jvm_waits *waits = xcalloc(1, sizeof(*waits));

	*waits = (struct jvm_waits){.jvm = jvm,
				    .layout = layout,
				    .thread_address = class_field_offset(jvm, class, "eetop"),
				    .thread_id = class_field_offset(jvm, class, "tid")};
	return waits;
}

void jvm_waits_close(struct jvm_waits *waits)
{
	free(waits);
}

const struct wait_layout *jvm_wait_layout(const struct jvm_waits *waits)
{
	return &waits->layout;
}

bool jvm_runs_java(const struct jvm_waits *waits, uint64_t thread)
{
	return memory_word(waits->jvm->memory, thread) == waits->layout.thread_vtable;
}

static bool name_class(const struct jvm *jvm, uint64_t class, char name[JVM_NAME_BYTES])
{
	return class_dotted_name(jvm, class, name, JVM_NAME_BYTES);
}

bool jvm_lock_class_name(const struct jvm_waits *waits, uint64_t class, char name[JVM_NAME_BYTES])
{
	if (name_class(waits->jvm, class, name) && (starts_with(name, LOCKS_PACKAGE "Reentrant") ||
						    starts_with(name, LOCKS_PACKAGE "Stamped")))
		name[strcspn(name, "$")] = '\0';
	else
		name[0] = '\0';
	return name[0];
}

struct jvm_wait jvm_wait_of(const struct jvm_waits *waits, uint64_t thread)
{
	const struct wait_layout *layout = &waits->layout;
	struct memory memory = waits->jvm->memory;
	uint64_t monitor = memory_word(memory, thread + layout->pending_monitor);

	if (monitor)
		return (struct jvm_wait){JVM_WAITS_FOR_MONITOR, monitor, 0};

	struct heap heap = heap_of(waits->jvm);
	uint64_t object = thread_object(&heap, thread);
	uint64_t holder = layout->holder ? heap_field(&heap, object, layout->holder) : object;
	int32_t status = memory_int(memory, holder + layout->status);
	char name[JVM_NAME_BYTES];

	if (status & STATUS_PARKED) {
		uint64_t blocker = heap_field(&heap, object, layout->blocker);
		uint64_t class = heap_class(&heap, blocker);

		if (jvm_lock_class_name(waits, class, name))
			return (struct jvm_wait){JVM_WAITS_FOR_LOCK, blocker, class};
	} else if ((status & (STATUS_BLOCKED | STATUS_RUNNABLE)) &&
		   (monitor = memory_word(memory, thread + layout->waiting_monitor))) {
		return (struct jvm_wait){status & STATUS_BLOCKED ? JVM_WAITS_FOR_MONITOR
								 : JVM_WAITS_FOR_CLASS,
					 monitor, 0};
	}
	return (struct jvm_wait){JVM_WAITS_FOR_WORK, 0, 0};
}

bool jvm_is_in_native(const struct jvm_waits *waits, uint64_t thread)
{
	const struct jvm *jvm = waits->jvm;

	return (uint32_t)memory_int(jvm->memory, thread + jvm->layout.thread_state) ==
	       jvm->layout.state_in_native;
}

uint64_t jvm_mounted_thread(const struct jvm_waits *waits, uint64_t thread)
{
	if (!waits->layout.mounted)
		return 0;

	struct heap heap = heap_of(waits->jvm);
	uint64_t mounted = heap_root(&heap, handle_of(waits->jvm, thread + waits->layout.mounted));

	return (mounted ^ thread_object(&heap, thread)) & OBJECT_ID_MASK ? mounted : 0;
}

bool jvm_virtual_thread_name(const struct jvm_waits *waits, uint64_t object,
			     char name[JVM_NAME_BYTES])
{
	struct heap heap = heap_of(waits->jvm);

	name[0] = '\0';
	if (!class_is_named(waits->jvm, heap_class(&heap, object), "java/lang/VirtualThread"))
		return false;
	/* Most have no name. A thread dump shows those by their IDs. */
	if (!thread_object_name(waits->jvm, object, name, JVM_NAME_BYTES))
		snprintf(name, JVM_NAME_BYTES, "#%lld",
			 (long long)memory_word(waits->jvm->memory, object + waits->thread_id));
	return true;
}

uint64_t monitor_object(const struct jvm_waits *waits, struct heap *heap, uint64_t monitor)
{
	const struct jvm *jvm = waits->jvm;
	uint64_t root = monitor + jvm->vm.monitor_object;
	uint64_t object = heap_root(heap, jvm->info.feature >= FIRST_WITH_WEAK_MONITORS
						  ? memory_word(jvm->memory, root)
						  : root);
	uint64_t header = memory_word(jvm->memory, object);

	/* The header leads back to the monitor, unless a table does that. */
	if ((header & LOCK_BITS) != INFLATED)
		return 0;
	return header - INFLATED == monitor || jvm->info.feature >= FIRST_WITH_MONITOR_TABLE
		       ? object
		       : 0;
}

bool jvm_monitor_name(const struct jvm_waits *waits, uint64_t monitor, char name[JVM_NAME_BYTES])
{
	const struct jvm *jvm = waits->jvm;
	struct heap heap = heap_of(jvm);
	uint64_t object = monitor_object(waits, &heap, monitor);
	char mirrored[JVM_NAME_BYTES];

	if (!name_class(jvm, heap_class(&heap, object), name))
		return false;
	if (!strcmp(name, "java.lang.Class") &&
	    name_class(jvm,
		       memory_word(jvm->memory,
				   object + memory_int(jvm->memory, jvm->vm.mirrored_class)),
		       mirrored))
		snprintf(name, JVM_NAME_BYTES, "%.*s.class", JVM_NAME_BYTES - 7, mirrored);
	return true;
}

void jvm_copy_stack(const struct jvm_waits *waits, uint64_t thread, struct jvm_snapshot *snapshot,
		    void *buffer, size_t size)
{
	const struct jvm *jvm = waits->jvm;
	const uint32_t anchor[] = {jvm->layout.anchor_sp, jvm->layout.anchor_pc,
				   jvm->layout.anchor_fp};
	uint64_t end = memory_word(jvm->memory, thread + waits->layout.stack_base);

	for (size_t i = 0; i < ARRAY_SIZE(anchor); i++)
		snapshot->anchor[i] = memory_word(jvm->memory, thread + anchor[i]);
	/*
	 * Native code can have large buffers on its stack. With no pc, the walk starts at the
	 * anchor.
	 */
	if (snapshot->anchor[0] > snapshot->sp + size / 2) {
		snapshot->sp = snapshot->anchor[0] - sizeof(uint64_t);
		snapshot->pc = 0;
	}
	size = MIN(size, end - snapshot->sp);
	snapshot->stack = buffer;
	snapshot->stack_size = memory_read(jvm->memory, snapshot->sp, buffer, size) ? size : 0;
}
