#include "views/json/json.h"

#include <stdio.h>

#include "views/json/json_writer.h"
#include "views/json/origin.h"
#include "views/words/advice.h"
#include "views/words/evidence.h"

static void add_step_fields(struct text *out, const struct episode *episode,
			    const struct step *step)
{
	if (kinds[episode->kind].phases)
		json_string(out, "phase", phase_names[step->phase]);
	json_id(out, "tid", step->tid);
	json_string(out, "thread", step->thread);
	json_string(out, "cause", causes[step->cause].name);
	json_int(out, "ns", step->ns);
	if (step->estimated)
		json_bool(out, "estimated", true);
}

static void add_path(struct text *out, const char *key, const struct episode *episode,
		     const struct path *path)
{
	json_open(out, key, '[');
	for (size_t i = 0; i < path->count; i++) {
		json_open(out, NULL, '{');
		add_step_fields(out, episode, &path->steps[i]);
		json_close(out, '}');
	}
	json_close(out, ']');
}

static void add_names(struct text *out, const char *key, const struct frame *stack, size_t depth)
{
	json_open(out, key, '[');
	for (size_t i = 0; i < depth; i++)
		json_string(out, NULL, stack[i].name);
	json_close(out, ']');
}

static void add_stack(struct text *out, const struct verdict *verdict)
{
	static const char *const frame_kinds[] = {"interpreted", "compiled", "inlined", "stub",
						  "native"};

	add_names(out, "stack", verdict->stack, verdict->depth);
	json_open(out, "frames", '[');
	for (size_t i = 0; i < verdict->depth; i++) {
		json_open(out, NULL, '{');
		json_string(out, "kind", frame_kinds[verdict->stack[i].kind]);
		json_id(out, "tier", verdict->stack[i].tier);
		json_id(out, "line", verdict->stack[i].line);
		json_close(out, '}');
	}
	json_close(out, ']');
}

static void add_process(struct text *out, const char *key, const char *name, int32_t pid,
			int signal)
{
	if (!name && !signal)
		return;
	json_open(out, key, '{');
	json_string(out, "name", name);
	json_id(out, "pid", MAX(pid, 0));
	json_id(out, "signal", signal);
	json_close(out, '}');
}

static void add_queue(struct text *out, const struct run_queue *queue)
{
	static const char *const behind_names[] = {[BEHIND_NOBODY] = "nobody",
						   [BEHIND_OWN_THREADS] = "own-threads",
						   [BEHIND_NEIGHBOUR] = "neighbour",
						   [BEHIND_MANY] = "many"};

	json_int(out, "cpu", queue->cpu);
	json_string(out, "behind", behind_names[queue->behind]);
	json_open(out, "offenders", '[');
	for (size_t i = 0; i < queue->offender_count; i++) {
		const struct offender *offender = &queue->offenders[i];

		json_open(out, NULL, '{');
		json_string(out, "name", offender->name);
		json_string(out, "main", offender->names.main);
		json_names(out, offender->names);
		json_id(out, "pid", MAX(offender->pid, 0));
		json_int(out, "ns", offender->ns);
		json_id(out, "own_threads", offender->threads);
		json_close(out, '}');
	}
	json_close(out, ']');
	if (queue->allowed_count)
		json_int(out, "nice", queue->nice);
	json_id(out, "allowed_cpus", queue->allowed_count);
}

static void add_evidence(struct text *out, const struct verdict *verdict)
{
	const struct sleep_reason *sleep = &verdict->sleep;
	enum cause cause = verdict->step.cause;

	if (verdict->queue)
		add_queue(out, verdict->queue);
	json_string(out, "cgroup", verdict_cgroup(verdict));
	json_id(out, "quota_ns", MAX(verdict->quota.quota_ns, 0));
	json_id(out, "period_ns", MAX(verdict->quota.period_ns, 0));
	if (cause == CAUSE_STOPPED && sleep->kind != SLEEP_FREEZER)
		add_process(out, "sender", sleep->subject, sleep->pid, sleep->signal);
	else if (cause == CAUSE_IO || cause == CAUSE_PAGE_FAULT)
		json_string(out, "file", sleep->subject);
	json_string(out, "lock",
		    verdict->held_lock.subject
			    ?: cause == CAUSE_LOCK ? sleep->subject
						   : NULL);
	json_string(out, "waiter", verdict->waiter);
	json_string(out, "holder", held_a_lock(verdict) ? verdict->holder : NULL);
	json_id(out, "faults", verdict->faults);
}

void json_verdict_words(struct text *out, const struct episode *episode,
			const struct verdict *verdict)
{
	struct text words = {0};

	words_subject(&words, episode, verdict);
	json_words(out, "subject", &words);
	words_detail(&words, episode, verdict);
	json_words(out, "detail", &words);
	words_advice(&words, episode, verdict);
	json_words(out, "advice", &words);
	text_free(&words);
}

static void add_verdict(struct text *out, const char *key, const struct episode *episode,
			const struct verdict *verdict)
{
	json_open(out, key, '{');
	add_step_fields(out, episode, &verdict->step);
	if (verdict->step.tid)
		json_int(out, "thread_ns", verdict->thread_ns);
	if (verdict->work)
		json_bool(out, "work", true);
	if (verdict->has_evidence) {
		json_verdict_words(out, episode, verdict);
		add_evidence(out, verdict);
	}
	json_string(out, "virtual_thread", verdict->virtual_thread);
	json_string(out, "method", verdict->method);
	if (verdict->depth)
		add_stack(out, verdict);
	json_close(out, '}');
}

static void add_collection(struct text *out, const struct collection *gc)
{
	json_open(out, "gc", '{');
	json_string(out, "kind", collection_kind_names[gc->kind]);
	json_string(out, "cause", gc->cause);
	json_ns(out, "heap_before_bytes", gc->heap_before_bytes);
	json_ns(out, "heap_after_bytes", gc->heap_after_bytes);
	json_ns(out, "heap_max_bytes", gc->heap_max_bytes);
	if (gc->evacuation_failed)
		json_bool(out, "evacuation_failed", true);
	json_id(out, "workers", gc->workers);
	json_id(out, "busy_workers", gc->busy_workers);
	json_ns(out, "user_ns", gc->user_ns);
	json_ns(out, "sys_ns", gc->sys_ns);
	if (gc->phase_count)
		json_open(out, "phases", '[');
	for (size_t i = 0; i < gc->phase_count; i++) {
		json_open(out, NULL, '{');
		json_string(out, "name", gc_phase_names[gc->phases[i].phase]);
		json_int(out, "ns", gc->phases[i].ns);
		json_close(out, '}');
	}
	text_add(out, gc->phase_count ? "]}" : "}");
}

static void add_requester(struct text *out, const struct requester *requester)
{
	json_id(out, "requester_tid", requester->tid);
	json_string(out, "requester", requester->thread);
	if (requester->depth)
		add_names(out, "requester_stack", requester->stack, requester->depth);
	add_process(out, "requester_process", requester->process, requester->pid, 0);
}

static void add_party(struct text *out, const struct episode_thread *thread)
{
	char key[32];

	json_open(out, NULL, '{');
	json_id(out, "tid", thread->tid);
	json_id(out, "ns_tid", thread->ns_tid);
	json_string(out, "name", thread->name);
	json_bool(out, "waited_for", thread->waited_for);
	for (int metric = 0; metric < METRIC_COUNT; metric++) {
		stpcpy(stpcpy(key, metric_names[metric]), "_ns");
		json_ns(out, key, thread->ns[metric]);
	}
	if (thread->still_awaited) {
		json_bool(out, "still_awaited", true);
		json_string(out, "cause", causes[thread->cause].name);
	}
	json_ns(out, "logged_arrive_ns", thread->logged_arrive_ns);
	json_ns(out, "logged_runqueue_ns", logged_runqueue_ns(thread));
	if (logged_runqueue_ns(thread) != NS_UNKNOWN)
		json_int(out, "logged_other_ns",
			 thread->logged_arrive_ns - logged_runqueue_ns(thread));
	if (thread->poll_pc) {
		char pc[24];

		snprintf(pc, sizeof(pc), "%#llx", (unsigned long long)thread->poll_pc);
		json_string(out, "poll_pc", pc);
	}
	json_string(out, "poll_kind", thread->poll_kind);
	json_close(out, '}');
}

static void add_victim(struct text *out, const struct victim *victim)
{
	json_open(out, NULL, '{');
	json_id(out, "tid", victim->tid);
	json_string(out, "name", victim->name);
	json_string(out, "virtual_thread", victim->virtual_thread);
	json_int(out, "begin_ns", victim->begin_ns);
	json_int(out, "ns", victim->ns);
	json_string(out, "method", victim->method);
	if (victim->depth)
		add_names(out, "stack", victim->stack, victim->depth);
	json_close(out, '}');
}

static void add_holder(struct text *out, const struct holder *holder, bool is_deadlocked)
{
	json_open(out, NULL, '{');
	json_id(out, "tid", holder->tid);
	json_string(out, "name", holder->name);
	json_string(out, "virtual_thread", holder->virtual_thread);
	json_string(out, "kind", holdup_kinds[holder->kind].name);
	json_string(out, "subject", holder->subject);
	json_string(out, "method", holder->method);
	if (is_deadlocked)
		json_bool(out, "deadlocked", true);
	json_close(out, '}');
}

/* A neighbour and a cgroup go by their names. */
static void add_stall_subject(struct text *out, const struct episode *episode)
{
	const struct verdict *verdict = episode->verdicts;
	struct text words = {0};

	if (episode->holdup->kind != STALL_HOST || !episode->holdup->subject ||
	    !episode->verdict_count || !(verdict->queue || verdict_cgroup(verdict)))
		return json_string(out, "subject", episode->holdup->subject);
	words_subject(&words, episode, verdict);
	json_words(out, "subject", &words);
	text_free(&words);
}

static void add_holdup(struct text *out, const struct episode *episode)
{
	const struct holdup *holdup = episode->holdup;

	add_stall_subject(out, episode);
	json_ns(out, "lost_ns", episode->lost_ns);
	json_ns(out, "longest_ns", episode->longest_ns);
	if (holdup->is_whole_process)
		json_bool(out, "whole_process", true);
	if (holdup->is_deadlock)
		json_bool(out, "deadlock", true);
	json_int(out, "thread_count", holdup->thread_count);
	json_int(out, "thread_ns", holdup->thread_ns);
	json_open(out, "threads", '[');
	for (size_t i = 0; i < holdup->victim_count; i++)
		add_victim(out, &holdup->victims[i]);
	json_close(out, ']');
	if (!holdup->holder_count)
		return;
	json_open(out, "holders", '[');
	for (size_t i = 0; i < holdup->holder_count; i++)
		add_holder(out, &holdup->holders[i],
			   holdup->is_deadlock && i >= holdup->deadlock_from);
	json_close(out, ']');
}

static void add_explanation(struct text *out, const struct episode *episode)
{
	if (episode->verdict_count) {
		add_verdict(out, "verdict", episode, episode->verdicts);
		json_open(out, "also", '[');
		for (size_t i = 1; i < episode->verdict_count; i++)
			add_verdict(out, NULL, episode, &episode->verdicts[i]);
		json_close(out, ']');
	}
	if (episode->request_ns != NS_UNKNOWN)
		add_path(out, "request_path", episode, &episode->request_path);
	if (episode->path.count)
		add_path(out, "path", episode, &episode->path);
	if (episode->path.count && !episode->jvm->from_log &&
	    kind_has_phase(episode->kind, PHASE_RESUME))
		add_path(out, "resume_path", episode, &episode->resume_path);
	if (episode->holdup)
		return add_holdup(out, episode);
	/*
	 * Without a path, events were lost. A log that lists no thread does not say there was none.
	 */
	if (!episode->thread_count && (episode->jvm->from_log || !episode->path.count))
		return;
	json_open(out, "threads", '[');
	for (size_t i = 0; i < episode->thread_count; i++)
		add_party(out, &episode->threads[i]);
	json_close(out, ']');
}

void json_episode(struct text *out, const struct episode *episode)
{
	json_open_line(out, kinds[episode->kind].name);
	json_id(out, "pid", episode->jvm->pid);
	json_string(out, kinds[episode->kind].sorted_by, episode->operation);
	if (episode->has_begin)
		json_int(out, "begin_ns", episode->begin_ns);
	json_ns(out, "reach_ns", episode->reach_ns);
	json_ns(out, "cleanup_ns", episode->cleanup_ns);
	json_ns(out, "at_ns", episode->at_ns);
	json_ns(out, "leave_ns", episode->leave_ns);
	json_ns(out, "total_ns", episode->total_ns);
	json_ns(out, "held_ns", episode->held_ns);
	json_ns(out, "request_ns", episode->request_ns);
	json_ns(out, "delay_ns", episode->delay_ns);
	json_ns(out, "work_ns", episode->work_ns);
	json_ns(out, "open_ns", episode->open_ns);
	json_bool(out, "abnormal", episode->abnormal);
	json_bool(out, "complete", episode->complete);
	if (episode->log_followed)
		json_bool(out, "log_matched", episode->log_matched);
	json_id(out, "log_passes", episode->log_passes);
	json_id(out, "mean_of", episode->mean_of);
	if (episode->died)
		json_bool(out, "died", true);
	if (episode->killer)
		add_process(out, "killer", episode->killer->subject, episode->killer->pid,
			    episode->killer->signal);
	if (episode->gc)
		add_collection(out, episode->gc);
	add_requester(out, &episode->requester);
	add_explanation(out, episode);
	json_close_line(out);
}
