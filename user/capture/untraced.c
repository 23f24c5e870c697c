#include "capture/untraced.h"

#include "capture/kernel/now.h"
#include "jvm/process/process.h"

#define CHECK_PAUSE_NS NS_PER_S

static struct untraced_jvm *find(const struct untraced *untraced, pid_t pid)
{
	vec_each(jvm, &untraced->jvms)
		if (jvm->pid == pid)
			return jvm;
	return NULL;
}

static void emit(const struct untraced *untraced, struct event event)
{
	event.time_ns = trace_now();
	untraced->out->event(untraced->out, &event);
}

void untraced_add(struct untraced *untraced, struct jvm_info info, struct obstacle obstacle,
		  bool lacks_room)
{
	if (find(untraced, info.pid))
		return;

	char *text = xasprintf("pid %d cannot be traced: %s", info.pid, obstacle.text);

	*vec_push(&untraced->jvms) = (struct untraced_jvm){info.id, info.pid, lacks_room};
	info.traceable = false;
	info.obstacle = obstacle.name;
	info.limits = &obstacle.text;
	info.limit_count = 1;
	emit(untraced, (struct event){.type = EVENT_UNTRACED, .jvm = info.id, .info = info});
	emit(untraced, (struct event){.type = EVENT_NOTE, .note.text = text});
	free(text);
}

void untraced_remove(struct untraced *untraced, pid_t pid)
{
	struct untraced_jvm *jvm = find(untraced, pid);

	if (!jvm)
		return;
	emit(untraced, (struct event){.type = EVENT_UNTRACED_GONE, .jvm = jvm->id});
	*jvm = untraced->jvms.items[--untraced->jvms.count];
}

/* It has no pidfd to watch: descriptors may be just what is lacking. */
void untraced_forget_exited(struct untraced *untraced, int64_t now)
{
	if (now - untraced->checked_ns < CHECK_PAUSE_NS)
		return;
	untraced->checked_ns = now;
	for (size_t i = untraced->jvms.count; i--;)
		if (!process_is_alive(untraced->jvms.items[i].pid))
			untraced_remove(untraced, untraced->jvms.items[i].pid);
}
