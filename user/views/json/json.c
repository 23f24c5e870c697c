#include "views/json/json.h"

#include <stdio.h>
#include <time.h>

#include "views/json/json_writer.h"
#include "views/words/findings.h"

#define SCHEMA 1

static void open_line(struct text *out, const char *type)
{
	json_open(out, NULL, '{');
	json_string(out, "type", type);
}

static void close_line(struct text *out)
{
	text_add(out, "}\n");
}

/* For IDs and counts, where 0 is not known. */
static void add_id(struct text *out, const char *key, int64_t id)
{
	if (id)
		json_int(out, key, id);
}

void json_header(struct text *out, const struct trace_start *start)
{
	time_t seconds = start->wall_ns / NS_PER_S;
	struct tm date;
	char text[64];

	open_line(out, "header");
	json_int(out, "schema", SCHEMA);
	if (start->wall_ns >= 0 && gmtime_r(&seconds, &date)) {
		size_t length = strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &date);

		snprintf(text + length, sizeof(text) - length, ".%06dZ",
			 (int)(start->wall_ns % NS_PER_S / NS_PER_US));
		json_string(out, "start", text);
		json_int(out, "start_ns", start->wall_ns);
	}
	close_line(out);
}

void json_jvm(struct text *out, const struct jvm_info *jvm)
{
	open_line(out, "jvm");
	add_id(out, "pid", jvm->pid);
	json_string(out, "version", jvm->version);
	json_string(out, "main", jvm->main);
	json_string(out, "container", jvm->container);
	json_string(out, "pod", jvm->pod);
	json_string(out, "cgroup", jvm->cgroup);
	if (!jvm->from_log)
		json_bool(out, "traceable", jvm->traceable);
	json_strings(out, "limits", jvm->limits, jvm->limit_count);
	close_line(out);
}

static void add_step_fields(struct text *out, const struct step *step)
{
	json_string(out, "phase", phase_names[step->phase]);
	add_id(out, "tid", step->tid);
	json_string(out, "thread", step->thread);
	json_string(out, "cause", cause_names[step->cause]);
	json_int(out, "ns", step->ns);
	if (step->estimated)
		json_bool(out, "estimated", true);
}

static void add_path(struct text *out, const char *key, const struct path *path)
{
	json_open(out, key, '[');
	for (size_t i = 0; i < path->count; i++) {
		json_open(out, NULL, '{');
		add_step_fields(out, &path->steps[i]);
		json_close(out, '}');
	}
	json_close(out, ']');
}

static void add_stack(struct text *out, const struct verdict *verdict)
{
	static const char *const frame_kinds[] = {"interpreted", "compiled", "inlined", "stub",
						  "native"};

	json_open(out, "stack", '[');
	for (size_t i = 0; i < verdict->depth; i++)
		json_string(out, NULL, verdict->stack[i].name);
	json_close(out, ']');
	json_open(out, "frames", '[');
	for (size_t i = 0; i < verdict->depth; i++) {
		json_open(out, NULL, '{');
		json_string(out, "kind", frame_kinds[verdict->stack[i].kind]);
		add_id(out, "tier", verdict->stack[i].tier);
		add_id(out, "line", verdict->stack[i].line);
		json_close(out, '}');
	}
	json_close(out, ']');
}

static void add_verdict(struct text *out, const char *key, const struct verdict *verdict)
{
	json_open(out, key, '{');
	add_step_fields(out, &verdict->step);
	if (verdict->step.tid)
		json_int(out, "thread_ns", verdict->thread_ns);
	if (verdict->work)
		json_bool(out, "work", true);
	json_string(out, "subject", verdict->subject);
	json_string(out, "detail", verdict->detail);
	json_string(out, "method", verdict->method);
	if (verdict->depth)
		add_stack(out, verdict);
	json_string(out, "advice", verdict->advice);
	json_close(out, '}');
}

static void add_party(struct text *out, const struct episode_thread *thread)
{
	static const char *const keys[METRIC_COUNT] = {"arrive_ns", "resume_ns", "stopped_ns",
						       "runqueue_ns"};

	json_open(out, NULL, '{');
	add_id(out, "tid", thread->tid);
	add_id(out, "ns_tid", thread->ns_tid);
	json_string(out, "name", thread->name);
	json_bool(out, "waited_for", thread->waited_for);
	for (int metric = 0; metric < METRIC_COUNT; metric++)
		json_ns(out, keys[metric], thread->ns[metric]);
	if (thread->still_awaited) {
		json_bool(out, "still_awaited", true);
		json_string(out, "cause", cause_names[thread->cause]);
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

static void add_explanation(struct text *out, const struct episode *safepoint)
{
	if (safepoint->verdict_count) {
		add_verdict(out, "verdict", safepoint->verdicts);
		json_open(out, "also", '[');
		for (size_t i = 1; i < safepoint->verdict_count; i++)
			add_verdict(out, NULL, &safepoint->verdicts[i]);
		json_close(out, ']');
	}
	if (safepoint->request_ns != NS_UNKNOWN)
		add_path(out, "request_path", &safepoint->request_path);
	if (safepoint->path.count)
		add_path(out, "path", &safepoint->path);
	/* Without a path, events were lost; and a log that lists no thread does not say there were
	 * none. */
	if (safepoint->path.count && !safepoint->jvm->from_log && !safepoint->handshake)
		add_path(out, "resume_path", &safepoint->resume_path);
	if (!safepoint->thread_count && (safepoint->jvm->from_log || !safepoint->path.count))
		return;
	json_open(out, "threads", '[');
	for (size_t i = 0; i < safepoint->thread_count; i++)
		add_party(out, &safepoint->threads[i]);
	json_close(out, ']');
}

void json_safepoint(struct text *out, const struct episode *safepoint)
{
	open_line(out, safepoint->handshake ? "handshake" : "safepoint");
	add_id(out, "pid", safepoint->jvm->pid);
	json_string(out, "operation", safepoint->operation);
	if (safepoint->has_begin)
		json_int(out, "begin_ns", safepoint->begin_ns);
	json_ns(out, "reach_ns", safepoint->reach_ns);
	json_ns(out, "cleanup_ns", safepoint->cleanup_ns);
	json_ns(out, "at_ns", safepoint->at_ns);
	json_ns(out, "leave_ns", safepoint->leave_ns);
	json_ns(out, "total_ns", safepoint->total_ns);
	json_ns(out, "request_ns", safepoint->request_ns);
	json_ns(out, "delay_ns", safepoint->delay_ns);
	json_ns(out, "work_ns", safepoint->work_ns);
	json_ns(out, "open_ns", safepoint->open_ns);
	json_bool(out, "abnormal", safepoint->abnormal);
	json_bool(out, "complete", safepoint->complete);
	if (safepoint->log_followed)
		json_bool(out, "log_matched", safepoint->log_matched);
	add_id(out, "log_passes", safepoint->log_passes);
	add_id(out, "requester_tid", safepoint->requester_tid);
	json_string(out, "requester", safepoint->requester);
	add_explanation(out, safepoint);
	close_line(out);
}

static void add_histogram(struct text *out, const char *key, const struct histogram *histogram)
{
	json_open(out, key, '{');
	json_int(out, "count", histogram->count);
	json_int(out, "sum_ns", histogram->sum_ns);
	json_int(out, "p50_ns", histogram_percentile(histogram, 50));
	json_int(out, "p99_ns", histogram_percentile(histogram, 99));
	json_int(out, "max_ns", histogram->max_ns);
	json_open(out, "buckets", '[');
	for (uint32_t i = 0; i < histogram->length; i++) {
		if (!histogram->counts[i])
			continue;
		json_open(out, NULL, '[');
		json_int(out, NULL, histogram_upper_ns(histogram, i));
		json_int(out, NULL, (int64_t)histogram->counts[i]);
		json_close(out, ']');
	}
	json_close(out, ']');
	json_close(out, '}');
}

void json_thread(struct text *out, const struct thread_summary *thread, int metric,
		 int64_t until_ns)
{
	open_line(out, "thread");
	add_id(out, "pid", thread->pid);
	add_id(out, "tid", thread->tid);
	json_string(out, "name", thread->name);
	json_ns(out, "until_ns", until_ns);
	for (int shown = 0; shown < METRIC_COUNT; shown++)
		if (thread->metrics[shown].count && (metric < 0 || metric == shown))
			add_histogram(out, metric_names[shown], &thread->metrics[shown]);
	close_line(out);
}

void json_finding_words(struct text *out, const struct finding *finding)
{
	struct text words = {0};

	words_finding(&words, finding);
	json_words(out, "text", &words);
	words_finding_advice(&words, finding);
	json_words(out, "advice", &words);
	text_free(&words);
}

void json_finding(struct text *out, const struct finding *finding)
{
	open_line(out, "finding");
	json_string(out, "kind", finding->kind);
	add_id(out, "pid", finding->jvm ? finding->jvm->pid : 0);
	json_ns(out, "begin_ns", finding->begin_ns);
	json_finding_words(out, finding);
	for (size_t i = 0; i < finding->figure_count; i++) {
		const struct figure *figure = &finding->figures[i];

		if (figure->text)
			json_string(out, figure->name, figure->text);
		else
			json_int(out, figure->name, figure->value);
	}
	close_line(out);
}

void json_summary(struct text *out, const struct summary *summary)
{
	const struct histogram *reach = &summary->phases[PHASE_REACH];

	open_line(out, "summary");
	json_ns(out, "duration_ns", summary->duration_ns);
	json_int(out, "safepoints", summary->safepoints);
	json_int(out, "incomplete", summary->incomplete);
	json_int(out, "abnormal", summary->abnormal);
	json_int(out, "handshakes", summary->handshakes);
	json_int(out, "total_ns", summary->total.sum_ns);
	json_int(out, "max_total_ns", summary->total.max_ns);
	if (reach->count || !summary->safepoints) {
		json_int(out, "reach_ns", reach->sum_ns);
		json_int(out, "max_reach_ns", reach->max_ns);
	}
	json_int(out, "delay_ns", summary->delay.sum_ns);
	add_id(out, "work_ns", summary->work_ns);
	json_open(out, "causes", '{');
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		add_id(out, cause_names[cause], summary->cause_ns[cause]);
	json_close(out, '}');
	if (summary->jvms.count == 1)
		json_ns(out, "cgroup_throttled_ns", summary->jvms.items[0].throttled_ns);
	json_int(out, "lost_events", summary->lost_events);
	json_int(out, "damaged_lines", summary->damaged_lines);
	json_strings(out, "notes", summary->notes.items, summary->notes.count);
	close_line(out);
}
