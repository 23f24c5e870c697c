#include "flight/sieve.h"

#define QUIET_TICK_NS NS_PER_S

/* What only a window shows, and only the episodes in it need. */
static bool is_of_a_window(const struct event *event)
{
	if (event->type == EVENT_COLLECTED)
		return event->collected.id;
	return is_traced_event(event->type) && event->type != EVENT_THREAD &&
	       event->type != EVENT_THREAD_GONE && event->type != EVENT_THROTTLE &&
	       event->type != EVENT_RECLAIM;
}

bool is_routine(enum event_type type)
{
	return type == EVENT_FIGURES || type == EVENT_TICK || type == EVENT_LOAD ||
	       is_finding_event(type);
}

static void pass(struct sieve *sieve, const struct event *event)
{
	sieve->out->event(sieve->out, event);
}

static void set_window(struct sieve *sieve, const struct event *event, bool open)
{
	if (open == !!table_get(&sieve->open_windows, event->jvm))
		return;
	if (open)
		table_put(&sieve->open_windows, event->jvm, sieve);
	else
		table_remove(&sieve->open_windows, event->jvm);
	pass(sieve, &(struct event){EVENT_WINDOW, event->jvm, event->time_ns, .window = {open}});
}

/* What is kept gets a window around it, whatever the true one was. */
static void sift_window(struct sieve *sieve, const struct event *event, bool is_needed)
{
	if (event->type == EVENT_WINDOW) {
		set_window(sieve, event, false);
		is_needed &= event->window.open;
	}
	set_window(sieve, event, is_needed);
	if (is_needed && event->type != EVENT_WINDOW)
		pass(sieve, event);
}

static void sift_struck_out(struct sieve *sieve, struct event *event,
			    const struct packed_event *stand_in)
{
	/* It would have ended the wait for the threads of the pause before. */
	if (event->type == EVENT_BEGIN && kinds[event->begin.kind].stops_the_world)
		set_window(sieve, event, false);
	if (!stand_in)
		return;
	event_unpack(stand_in, event);
	pass(sieve, event);
}

static void pass_last_tick(struct sieve *sieve)
{
	if (sieve->ticked_ns == sieve->true_tick_ns)
		return;
	sieve->ticked_ns = sieve->true_tick_ns;
	pass(sieve, &(struct event){.type = EVENT_TICK, .time_ns = sieve->ticked_ns});
}

static void sift_tick(struct sieve *sieve, const struct event *tick, bool is_needed)
{
	sieve->true_tick_ns = tick->time_ns;
	if (is_needed || tick->time_ns - sieve->ticked_ns >= QUIET_TICK_NS)
		pass_last_tick(sieve);
}

/* The uses of a CPU come just before the event that ends a wait for it, in a window or not. */
static const struct held_event *end_of_uses(const struct generation *generation,
					    const struct held_event *held)
{
	while (held < vec_last(&generation->events) && held->type == EVENT_CPU_USE)
		held++;
	return held;
}

/* Where that event is in the next generation, it is not known. */
static bool may_need_uses(enum event_type type)
{
	return type == EVENT_CPU_USE || !(is_traced_event(type) || is_routine(type));
}

void sieve_pass(struct sieve *sieve, const struct generation *generation)
{
	const struct held_event *wait = NULL;
	struct event event;

	vec_each(held, &generation->events) {
		event_unpack(held->packed, &event);
		if (held->is_struck_out) {
			sift_struck_out(sieve, &event, held->stand_in);
		} else if (event.type == EVENT_CPU_USE) {
			wait = wait && wait > held ? wait : end_of_uses(generation, held);
			if (held->is_needed || may_need_uses(wait->type))
				pass(sieve, &event);
		} else if (event.type == EVENT_TICK) {
			sift_tick(sieve, &event, held->is_needed);
		} else if (is_of_a_window(&event)) {
			sift_window(sieve, &event, held->is_needed);
		} else {
			if (event.type == EVENT_JVM_GONE) {
				table_remove(&sieve->open_windows, event.jvm);
				pass_last_tick(sieve);
			}
			pass(sieve, &event);
		}
	}
}

void sieve_free(struct sieve *sieve)
{
	table_free(&sieve->open_windows, NULL);
}
