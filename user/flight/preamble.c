#include "flight/preamble.h"

#include <stdlib.h>

#include "recording/copy.h"

enum effect {
	NO_EFFECT,
	OPENS_JVM,
	CLOSES_JVM,
	STANDS, /* until the next of its type */
	NAMES_THREAD,
	ENDS_THREAD,
};

static const uint8_t effects[EVENT_TYPE_COUNT] = {
	[EVENT_JVM] = OPENS_JVM,	 [EVENT_JVM_GONE] = CLOSES_JVM,
	[EVENT_UNTRACED] = OPENS_JVM,	 [EVENT_UNTRACED_GONE] = CLOSES_JVM,
	[EVENT_THREAD] = NAMES_THREAD,	 [EVENT_THREAD_GONE] = ENDS_THREAD,
	[EVENT_STALLS_WATCHED] = STANDS,
};

struct standing_event {
	struct arena arena;
	struct packed_event *packed;
};

struct known_jvm {
	struct standing_event *opening;
	struct table others; /* by type and thread */
};

static struct standing_event *keep(const struct event *event)
{
	struct standing_event *kept = xcalloc(1, sizeof(*kept));

	kept->packed = event_pack(&kept->arena, event);
	return kept;
}

static void free_event(void *pointer)
{
	struct standing_event *kept = pointer;

	if (kept)
		arena_free(&kept->arena);
	free(kept);
}

static void free_jvm(void *pointer)
{
	struct known_jvm *jvm = pointer;

	free_event(jvm->opening);
	table_free(&jvm->others, free_event);
	free(jvm);
}

static uint64_t key_of(enum event_type type, int32_t tid)
{
	return (uint64_t)type << 32 | (uint32_t)tid;
}

void preamble_note(struct preamble *preamble, const struct event *event)
{
	enum effect effect = effects[event->type];
	struct known_jvm *jvm = effect ? table_get(&preamble->jvms, event->jvm) : NULL;

	if (!jvm && effect == OPENS_JVM) {
		table_put(&preamble->jvms, event->jvm, jvm = xcalloc(1, sizeof(*jvm)));
		jvm->opening = keep(event);
	} else if (jvm && effect == CLOSES_JVM) {
		free_jvm(table_remove(&preamble->jvms, event->jvm));
	} else if (jvm && effect == ENDS_THREAD) {
		free_event(
			table_remove(&jvm->others, key_of(EVENT_THREAD, event->thread_gone.tid)));
	} else if (jvm && effect != OPENS_JVM) {
		int32_t tid = effect == NAMES_THREAD ? event->thread.tid : 0;

		free_event(table_put(&jvm->others, key_of(event->type, tid), keep(event)));
	}
}

static void repeat(const struct standing_event *kept, int64_t now_ns, struct event_sink *out)
{
	struct event event;

	event_unpack(kept->packed, &event);
	event.time_ns = now_ns;
	out->event(out, &event);
}

void preamble_repeat(const struct preamble *preamble, int64_t now_ns, struct event_sink *out)
{
	table_each(slot, &preamble->jvms) {
		const struct known_jvm *jvm = slot->value;

		repeat(jvm->opening, now_ns, out);
		table_each(other, &jvm->others)
			repeat(other->value, now_ns, out);
	}
}

void preamble_free(struct preamble *preamble)
{
	table_free(&preamble->jvms, free_jvm);
}
