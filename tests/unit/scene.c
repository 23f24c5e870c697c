#include "scene.h"

#include "views/words/advice.h"
#include "views/words/evidence.h"

static void on_safepoint(struct sink *sink, const struct episode *safepoint)
{
	struct scene *scene = container_of(sink, struct scene, sink);

	*vec_push(&scene->seen) = episode_copy(&scene->arena, safepoint);
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct scene *scene = container_of(sink, struct scene, sink);

	scene->safepoints = summary_pauses(summary)->count;
	scene->incomplete = summary_pauses(summary)->incomplete;
	scene->diagnosis = summary->jvms.items[0]->diagnosis;
	return 0;
}

void scene_event(struct scene *scene, int64_t us, struct event event)
{
	struct event_sink *input = analysis_input(scene->analysis);
	int64_t *instants[] = {&event.cpu_use.begin_ns, &event.throttle.begin_ns,
			       &event.throttle.end_ns, &event.reclaim.begin_ns};
	const enum event_type owners[] = {EVENT_CPU_USE, EVENT_THROTTLE, EVENT_THROTTLE,
					  EVENT_RECLAIM};

	for (size_t i = 0; i < ARRAY_SIZE(owners); i++)
		if (event.type == owners[i])
			*instants[i] += ORIGIN_NS;
	event.jvm = 1;
	event.time_ns = ORIGIN_NS + US(us);
	input->event(input, &event);
}

void scene_start(struct scene *scene, const struct jvm_info *info)
{
	scene_start_with_view(scene, info, &scene->sink);
}

void scene_start_with_view(struct scene *scene, const struct jvm_info *info, struct sink *view)
{
	static const struct jvm_flag flags[] = {{"UseCountedLoopSafepoints", 0},
						{"LoopStripMiningIter", 0}};
	static const char *const names[] = {"VM Thread", "requester", "worker", "other",
					    "GC Thread#0"};
	const struct jvm_info usual = {.pid = JVM_PID,
				       .feature = 25,
				       .logs_leave = true,
				       .flags = flags,
				       .flag_count = ARRAY_SIZE(flags)};

	*scene = (struct scene){
		.sink = {.wishes = {.timelines = true, .threads = true, .slowest = 2},
			 .episode = on_safepoint,
			 .end = on_end},
		.gone.throttled_ns = NS_UNKNOWN};
	scene->analysis = analysis_new(view);
	scene_event(scene, -1000, (struct event){EVENT_START, .start = {.live = true}});
	scene_event(scene, -1000, (struct event){EVENT_JVM, .info = info ? *info : usual});
	for (int i = 0; i < (int)ARRAY_SIZE(names); i++)
		scene_event(scene, -1000,
			    (struct event){EVENT_THREAD, .thread = {VM + i, VM + i, names[i], !i}});
}

const struct episode *scene_finish(struct scene *scene, int64_t us)
{
	scene_event(scene, us, (struct event){.type = EVENT_TICK});
	scene->gone.serial = scene->serial;
	scene->gone.killed_ns += scene->gone.killed_ns ? ORIGIN_NS : 0;
	scene_event(scene, us, (struct event){EVENT_JVM_GONE, .gone = scene->gone});
	analysis_finish(scene->analysis);
	return scene->seen.count ? scene->seen.items[0] : NULL;
}

void scene_free(struct scene *scene)
{
	analysis_free(scene->analysis);
	vec_free(&scene->seen);
	arena_free(&scene->arena);
}

static const char *words_of(struct scene *scene, const struct verdict *verdict,
			    void (*write)(struct text *, const struct episode *,
					  const struct verdict *))
{
	struct text words = {0};

	vec_each(episode, &scene->seen)
		for (size_t i = 0; i < (*episode)->verdict_count; i++)
			if (verdict == &(*episode)->verdicts[i])
				write(&words, *episode, verdict);

	const char *kept = arena_strdup(&scene->arena, text_str(&words));

	text_free(&words);
	return kept;
}

int scene_set_up(void **scene)
{
	scene_start(*scene, NULL);
	return 0;
}

int scene_tear_down(void **scene)
{
	scene_free(*scene);
	return 0;
}

const char *advice_of(struct scene *scene, const struct verdict *verdict)
{
	return words_of(scene, verdict, words_advice);
}

const char *detail_of(struct scene *scene, const struct verdict *verdict)
{
	return words_of(scene, verdict, words_detail);
}

void run(struct scene *scene, int64_t us, int32_t tid, int32_t cpu)
{
	scene_event(scene, us,
		    (struct event){EVENT_SWITCH_IN, .switch_in = {.tid = tid,
								  .cpu = cpu,
								  .allowed_count = 1,
								  .allowed = 1U << cpu,
								  .cgroup = 7}});
}

static void leave_cpu(struct scene *scene, int64_t us, struct event_switch_out out)
{
	out.ran_ns = NS_UNKNOWN;
	scene_event(scene, us, (struct event){EVENT_SWITCH_OUT, .switch_out = out});
}

void preempt(struct scene *scene, int64_t us, int32_t tid, int32_t cpu)
{
	leave_cpu(scene, us, (struct event_switch_out){.tid = tid, .cpu = cpu});
}

void fall_asleep(struct scene *scene, int64_t us, int32_t tid, enum sleep_kind kind,
		 const char *subject)
{
	leave_cpu(scene, us,
		  (struct event_switch_out){.tid = tid,
					    .cpu = tid != VM,
					    .sleep = {.kind = kind, .subject = subject}});
}

void wake(struct scene *scene, int64_t us, int32_t tid, int32_t waker, enum sleep_kind kind,
	  const char *subject)
{
	scene_event(
		scene, us,
		(struct event){EVENT_WAKE, .wake = {.tid = tid,
						    .waker_tid = waker,
						    .sleep = {.kind = kind, .subject = subject}}});
}

void block(struct scene *scene, int64_t us, int32_t tid, bool awaited)
{
	scene_event(scene, us,
		    (struct event){EVENT_BLOCK, .block = {tid, awaited, KIND_SAFEPOINT}});
	fall_asleep(scene, us + 2, tid, SLEEP_FUTEX, NULL);
}

void use_cpu(struct scene *scene, int64_t from, int64_t until, int32_t cpu, int32_t pid,
	     const char *name)
{
	scene_event(
		scene, until,
		(struct event){EVENT_CPU_USE, .cpu_use = {cpu, pid, pid, US(from), .name = name}});
}

void sample(struct scene *scene, int64_t us, int32_t tid, const char *name, enum frame_kind kind)
{
	const struct frame frames[] = {{name, 0, kind, kind == FRAME_COMPILED ? 4 : 0},
				       {"App.caller", 88, FRAME_INTERPRETED, 0}};

	scene_event(scene, us,
		    (struct event){EVENT_SAMPLE,
				   .sample = {tid, false, frames, ARRAY_SIZE(frames), NULL}});
}

void request(struct scene *scene, int64_t woken, int64_t begin)
{
	scene_event(scene, woken, (struct event){EVENT_WINDOW, .window = {true}});
	wake(scene, woken, VM, REQUESTER, SLEEP_FUTEX, "VMOperation_lock");
	fall_asleep(scene, woken, REQUESTER, SLEEP_FUTEX, "VMOperation_lock");
	run(scene, begin, VM, 0);
	scene_event(scene, begin,
		    (struct event){EVENT_BEGIN, .begin = {.id = ++scene->serial, .tid = VM}});
	scene->begin_us = begin;
}

void back_off(struct scene *scene, int64_t from, int64_t until, const int32_t *changes)
{
	size_t count = 0;

	while (changes && changes[count])
		count++;
	scene_event(scene, from, (struct event){EVENT_CHECK, .check = {VM, changes, count}});
	leave_cpu(scene, from,
		  (struct event_switch_out){
			  .tid = VM, .stage = STAGE_ARMED, .sleep.kind = SLEEP_TIMER});
	wake(scene, until, VM, 0, SLEEP_TIMER, NULL);
	run(scene, until, VM, 0);
}

void stamp_end(struct scene *scene, int64_t sync, int64_t leave, int64_t end)
{
	scene_event(scene, end,
		    (struct event){EVENT_END, .end = {.id = scene->serial,
						      .operation = "ThreadDump",
						      .begin_ns = ORIGIN_NS + US(scene->begin_us),
						      .sync_ns = sync ? ORIGIN_NS + US(sync) : 0,
						      .leave_ns = leave ? ORIGIN_NS + US(leave) : 0,
						      .end_ns = ORIGIN_NS + US(end)}});
}

void conclude(struct scene *scene, int64_t sync, int64_t leave, int64_t end)
{
	stamp_end(scene, sync, leave, end);
	fall_asleep(scene, end + 5, VM, SLEEP_FUTEX, "VMOperation_lock");
	scene_event(scene, end + 5, (struct event){EVENT_WINDOW, .window = {false}});
}
