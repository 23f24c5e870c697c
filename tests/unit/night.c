#include "night.h"

#include "unit.h"

void night_tell(struct night *night, struct event event)
{
	event.jvm = event.type != EVENT_START && event.type != EVENT_TICK &&
		    event.type != EVENT_CPU_USE;
	event.time_ns = BOOT_NS + night->now_ns;
	for (size_t i = 0; i < ARRAY_SIZE(night->listeners) && night->listeners[i]; i++)
		night->listeners[i]->event(night->listeners[i], &event);
}

void night_wait(struct night *night, int64_t ns)
{
	int64_t until_ns = night->now_ns + ns;

	while (night->ticked_ns + TICK_NS <= until_ns) {
		night->now_ns = night->ticked_ns += TICK_NS;
		night_tell(night, (struct event){.type = EVENT_TICK});
	}
	night->now_ns = until_ns;
}

void night_attach(struct night *night)
{
	static const char *const names[] = {"VM Thread", "requester", "worker"};

	night->serial = 0;
	night_tell(night, (struct event){EVENT_START, .start = {.wall_ns = WALL_NS + night->now_ns,
								.live = true}});
	night_tell(night, (struct event){EVENT_JVM, .info = {.id = 1,
							     .pid = PID,
							     .main = "shop.Checkout",
							     .uptime_origin_ns = BOOT_NS}});
	for (int i = 0; i < (int)ARRAY_SIZE(names); i++)
		night_tell(night,
			   (struct event){EVENT_THREAD, .thread = {VM + i, VM + i, names[i], !i}});
}

void night_detach(struct night *night)
{
	night_tell(night, (struct event){.type = EVENT_TICK});
	night_tell(night, (struct event){EVENT_JVM_GONE, .gone = {.serial = night->serial,
								  .throttled_ns = NS_UNKNOWN}});
}

static void switch_in(struct night *night, int32_t tid)
{
	night_tell(night, (struct event){EVENT_SWITCH_IN,
					 .switch_in = {.tid = tid, .cpu = tid == WORKER}});
}

static void fall_asleep(struct night *night, int32_t tid)
{
	night_tell(night, (struct event){EVENT_SWITCH_OUT, .switch_out = {.tid = tid,
									  .sleep.kind = SLEEP_FUTEX,
									  .ran_ns = NS_UNKNOWN}});
}

static void wake_up(struct night *night, int32_t tid, int32_t waker)
{
	night_tell(night,
		   (struct event){EVENT_WAKE, .wake = {tid, waker, .sleep.kind = SLEEP_FUTEX}});
	night_wait(night, 5 * NS_PER_US);
	switch_in(night, tid);
}

void night_pause(struct night *night, int64_t queued_ns, const struct collection *gc)
{
	struct event_end end = {.id = ++night->serial,
				.operation = gc ? "G1CollectFull" : "ThreadDump"};

	wake_up(night, VM, REQUESTER);
	end.begin_ns = BOOT_NS + night->now_ns;
	night_tell(night, (struct event){EVENT_BEGIN, .begin = {.id = end.id, .tid = VM}});
	night_tell(night,
		   (struct event){EVENT_CHECK,
				  .check = {.tid = VM, .tids = (int32_t[]){WORKER}, .count = 1}});
	night_wait(night, queued_ns);
	night_tell(night, (struct event){EVENT_CPU_USE, .cpu_use = {.cpu = 1,
								    .pid = 900,
								    .tid = 900,
								    .begin_ns = end.begin_ns,
								    .name = HOG}});
	switch_in(night, WORKER);
	night_tell(night, (struct event){EVENT_BLOCK, .block = {.tid = WORKER, .awaited = true}});
	fall_asleep(night, WORKER);
	end.sync_ns = BOOT_NS + night->now_ns;
	night_wait(night, (gc ? 100 : 1) * (20000 + (int64_t)(next_random(&night->seed) % 80000)));
	end.end_ns = BOOT_NS + night->now_ns;
	night_tell(night, (struct event){EVENT_END, .end = end});
	if (gc)
		night_tell(night, (struct event){EVENT_COLLECTED, .collected = {end.id, *gc}});
	wake_up(night, WORKER, VM);
	fall_asleep(night, VM);
}

void night_storm(struct night *night, int pauses, int slow_one_in)
{
	struct collection full = no_collection;

	full.kind = COLLECTION_FULL;
	full.heap_after_bytes = 95 << 20;
	full.heap_before_bytes = full.heap_max_bytes = 100 << 20;
	night_tell(night, (struct event){EVENT_WINDOW, .window = {true}});
	while (pauses--) {
		uint64_t luck = next_random(&night->seed);
		bool is_slow = luck % slow_one_in == 0;

		night_pause(night, (is_slow ? 30 * NS_PER_MS : 0) + (int64_t)(luck >> 32) % 50000,
			    !is_slow && luck % 500 == 1 ? &full : NULL);
		night_wait(night, 50 * NS_PER_US);
	}
	night_tell(night, (struct event){EVENT_WINDOW, .window = {false}});
}
