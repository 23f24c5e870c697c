#include "flight/preamble.h"

#include <stdlib.h>

#include "flight/open_waits.h"
#include "flight/unended.h"

struct known_jvm {
	struct table opening; /* only that */
	struct table others;  /* by type and thread */
	struct open_waits waits;
	struct unended episodes;
};

static void free_jvm(void *pointer)
{
	struct known_jvm *jvm = pointer;

	standing_free(&jvm->opening);
	standing_free(&jvm->others);
	open_waits_free(&jvm->waits);
	unended_free(&jvm->episodes);
	free(jvm);
}

static void note_of_jvm(struct known_jvm *jvm, const struct event *event)
{
	if (event->type == EVENT_THREAD)
		standing_put(&jvm->others, standing_key(EVENT_THREAD, event->thread.tid), event);
	else if (event->type == EVENT_THREAD_GONE)
		standing_remove(&jvm->others, standing_key(EVENT_THREAD, event->thread_gone.tid));
	else if (event->type == EVENT_STALLS_WATCHED || event->type == EVENT_BLIND_SPOTS)
		standing_put(&jvm->others, standing_key(event->type, 0), event);
	open_waits_note(&jvm->waits, event);
	unended_note(&jvm->episodes, event);
}

void preamble_note(struct preamble *preamble, const struct event *event)
{
	struct known_jvm *jvm = table_get(&preamble->jvms, event->jvm);

	if (event->type == EVENT_LOSS && !event->loss.events)
		return;
	if (event->type == EVENT_LOSS && !event->jvm) {
		table_each(slot, &preamble->jvms)
			note_of_jvm(slot->value, event);
	} else if (!jvm && (event->type == EVENT_JVM || event->type == EVENT_UNTRACED)) {
		table_put(&preamble->jvms, event->jvm, jvm = xcalloc(1, sizeof(*jvm)));
		standing_put(&jvm->opening, 0, event);
	} else if (jvm && (event->type == EVENT_JVM_GONE || event->type == EVENT_UNTRACED_GONE)) {
		free_jvm(table_remove(&preamble->jvms, event->jvm));
	} else if (jvm) {
		note_of_jvm(jvm, event);
	}
}

void preamble_repeat(const struct preamble *preamble, int64_t now_ns, struct event_sink *out)
{
	table_each(slot, &preamble->jvms) {
		const struct known_jvm *jvm = slot->value;

		standing_repeat(&jvm->opening, now_ns, out);
		standing_repeat(&jvm->others, now_ns, out);
		unended_repeat(&jvm->episodes, (uint32_t)slot->key, now_ns, out);
		open_waits_repeat(&jvm->waits, out);
	}
}

void preamble_free(struct preamble *preamble)
{
	table_free(&preamble->jvms, free_jvm);
}
