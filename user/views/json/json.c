#include "views/json/json.h"

#include <stdio.h>

#include "views/json/json_writer.h"
#include "views/json/origin.h"
#include "views/words/diagnosis.h"
#include "views/words/findings.h"
#include "views/words/problems.h"

#define SCHEMA 1

void json_header(struct text *out, const struct trace_start *start)
{
	json_open_line(out, "header");
	json_int(out, "schema", SCHEMA);
	json_time(out, "start", start->wall_ns);
	if (start->wall_ns >= 0)
		json_int(out, "start_ns", start->wall_ns);
	json_close_line(out);
}

void json_jvm(struct text *out, const struct jvm_info *jvm)
{
	json_open_line(out, "jvm");
	json_id(out, "pid", jvm->pid);
	json_string(out, "version", jvm->version);
	json_string(out, "main", jvm->main);
	json_string(out, "container", jvm->container);
	json_string(out, "pod", jvm->pod);
	json_names(out, jvm_info_names(jvm));
	json_string(out, "cgroup", jvm->cgroup);
	if (!jvm->from_log)
		json_bool(out, "traceable", jvm->traceable);
	json_strings(out, "limits", jvm->limits, jvm->limit_count);
	json_close_line(out);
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
	json_open_line(out, "thread");
	json_id(out, "pid", thread->pid);
	json_id(out, "tid", thread->tid);
	json_string(out, "name", thread->name);
	json_ns(out, "until_ns", until_ns);
	for (int shown = 0; shown < METRIC_COUNT; shown++)
		if (thread->metrics[shown].count && (metric < 0 || metric == shown))
			add_histogram(out, metric_names[shown], &thread->metrics[shown]);
	json_close_line(out);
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
	struct figure figure;

	json_open_line(out, "finding");
	json_string(out, "kind", finding->kind);
	json_id(out, "pid", finding->jvm ? finding->jvm->pid : 0);
	json_ns(out, "begin_ns", finding->begin_ns);
	json_finding_words(out, finding);
	for (size_t position = 0; finding_next_figure(finding, &position, &figure);) {
		if (figure.text)
			json_string(out, figure.name, figure.text);
		else
			json_int(out, figure.name, figure.value);
	}
	json_close_line(out);
}

static void add_problem(struct text *out, const struct diagnosis *diagnosis,
			const struct problem *problem)
{
	struct text words = {0};

	json_open(out, NULL, '{');
	json_string(out, "kind", problems[problem->kind].name);
	json_int(out, "ns", problem->ns);
	json_int(out, "count", problem->count);
	json_id(out, "longest_ns", problem->longest_ns);
	words_problem_subject(&words, diagnosis->jvm, problem);
	json_words(out, "subject", &words);
	words_problem(&words, diagnosis, problem);
	json_words(out, "text", &words);
	words_problem_advice(&words, diagnosis, problem);
	json_words(out, "advice", &words);
	json_close(out, '}');
	text_free(&words);
}

void json_diagnosis_fields(struct text *out, const struct diagnosis *diagnosis)
{
	struct text words = {0};

	json_id(out, "pid", diagnosis->jvm->pid);
	json_string(out, "state", health_names[diagnosis->state]);
	json_ns(out, "duration_ns", diagnosis->duration_ns);
	json_int(out, "lost_ns", diagnosis->lost_ns);
	json_int(out, "longest_ns", diagnosis->longest_ns);
	if (diagnosis->longest_has_begin)
		json_int(out, "longest_begin_ns", diagnosis->longest_begin_ns);
	json_ns(out, "queued_ns", diagnosis->queued_ns);
	words_health(&words, diagnosis);
	json_words(out, "text", &words);
	json_open(out, "problems", '[');
	for (size_t i = 0; i < diagnosis->problem_count; i++)
		add_problem(out, diagnosis, &diagnosis->problems[i]);
	json_close(out, ']');
	text_free(&words);
}

void json_diagnosis(struct text *out, const struct diagnosis *diagnosis)
{
	json_open_line(out, "diagnosis");
	json_diagnosis_fields(out, diagnosis);
	json_close_line(out);
}

static void add_sums(struct text *out, const struct kind_summary *sum)
{
	const struct histogram *reach = &sum->phases[PHASE_REACH];

	json_int(out, "incomplete", sum->incomplete);
	json_int(out, "abnormal", sum->abnormal);
	json_int(out, "total_ns", sum->total.sum_ns);
	json_int(out, "max_total_ns", sum->total.max_ns);
	if (sum->total.count) {
		json_int(out, "p50_total_ns", histogram_percentile(&sum->total, 50));
		json_int(out, "p90_total_ns", histogram_percentile(&sum->total, 90));
		json_int(out, "p99_total_ns", histogram_percentile(&sum->total, 99));
	}
	if (reach->count || !sum->count) {
		json_int(out, "reach_ns", reach->sum_ns);
		json_int(out, "max_reach_ns", reach->max_ns);
	}
	/* A log does not tell delay from work. */
	if (sum->count && !sum->delay.count)
		return;
	json_int(out, "delay_ns", sum->delay.sum_ns);
	json_id(out, "work_ns", sum->work_ns);
	json_open(out, "causes", '{');
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		json_id(out, causes[cause].name, sum->cause_ns[cause]);
	json_close(out, '}');
}

/* The sums of pauses stand at the top, and those of any other kind under its name. */
static void add_kind(struct text *out, enum episode_kind kind, const struct kind_summary *sum)
{
	char key[64];

	json_int(out, kinds[kind].plural, sum->count);
	if (kinds[kind].stops_the_world)
		return add_sums(out, sum);
	snprintf(key, sizeof(key), "%s_ns", kinds[kind].name);
	json_int(out, key, sum->total.sum_ns);
	if (!sum->count && !sum->incomplete)
		return;
	json_open(out, kinds[kind].name, '{');
	add_sums(out, sum);
	json_close(out, '}');
}

void json_summary(struct text *out, const struct summary *summary)
{
	json_open_line(out, "summary");
	json_ns(out, "duration_ns", summary->duration_ns);
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++)
		add_kind(out, kind, &summary->kinds[kind]);
	json_int(out, "collections", summary->collections);
	json_int(out, "full_collections", summary->full_collections);
	json_int(out, "gc_only", summary->gc_only);
	json_int(out, "gc_only_ns", summary->gc_only_ns);
	if (summary->jvms.count == 1)
		json_ns(out, "cgroup_throttled_ns",
			summary->jvms.items[0]->diagnosis.throttling.ns);
	json_int(out, "lost_events", summary->lost_events);
	json_int(out, "damaged_lines", summary->damaged_lines);
	json_strings(out, "notes", summary->notes.items, summary->notes.count);
	json_close_line(out);
}
