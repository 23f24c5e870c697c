#include "views/html/summary.h"

#include "views/doublings.h"
#include "views/html/detail.h"
#include "views/json/json_writer.h"
#include "views/words/diagnosis.h"
#include "views/words/findings.h"
#include "views/words/names.h"
#include "views/words/problems.h"

#define MAX_PROBLEMS 10
#define LIST_BYTES (100 << 10)
#define JVM_LIST_BYTES (400 << 10)
#define THREAD_LIST_BYTES (1400 << 10)

/* `{count, items}`: as many of the items as fit the budget. */
#define write_list(out, key, vec, budget, write_item)                                       \
	do {                                                                                \
		size_t limit = (out)->length + (budget);                                    \
                                                                                            \
		json_open(out, key, '{');                                                   \
		json_int(out, "count", (int64_t)(vec)->count);                              \
		json_open(out, "items", '[');                                               \
		for (size_t item = 0; item < (vec)->count && (out)->length < limit; item++) \
			write_item(out, (vec)->items[item]);                                \
		text_add(out, "]}");                                                        \
	} while (0)

/* A count for each power of two, from that of `first` up. */
static void write_doublings(struct text *out, const struct histogram *histogram)
{
	struct doublings rows = doublings_of(histogram, 0);

	json_int(out, "first", rows.first);
	json_open(out, "doublings", '[');
	for (int row = rows.first; row <= rows.last; row++)
		json_int(out, NULL, rows.counts[row]);
	json_close(out, ']');
}

static void write_histogram(struct text *out, const char *key, const struct histogram *histogram)
{
	if (!histogram->count)
		return;
	json_open(out, key, '{');
	json_int(out, "count", histogram->count);
	json_int(out, "sum", histogram->sum_ns);
	json_int(out, "p50", histogram_percentile(histogram, 50));
	json_int(out, "p90", histogram_percentile(histogram, 90));
	json_int(out, "p99", histogram_percentile(histogram, 99));
	json_int(out, "max", histogram->max_ns);
	write_doublings(out, histogram);
	json_close(out, '}');
}

/* By which the page finds that episode among those of its JVM. */
static void write_reference(struct text *out, const struct episode *worst)
{
	json_open(out, "worst", '{');
	json_int(out, "begin", worst->has_begin ? worst->begin_ns / NS_PER_US * NS_PER_US : 0);
	point_write_time(out, "length", episode_length(worst));
	json_close(out, '}');
}

static void write_problem(struct text *out, const struct diagnosis *diagnosis,
			  const struct problem *problem)
{
	struct text words = {0};

	json_open(out, NULL, '{');
	json_string(out, "kind", problems[problem->kind].name);
	json_int(out, "ns", problem->ns ?: problem->longest_ns);
	words_problem(&words, diagnosis, problem);
	json_name_words(out, "text", &words);
	words_problem_advice(&words, diagnosis, problem);
	json_name_words(out, "advice", &words);
	if (problem->worst)
		write_reference(out, problem->worst);
	json_close(out, '}');
	text_free(&words);
}

static void write_diagnosis(struct text *out, const struct diagnosis *diagnosis)
{
	struct text words = {0};

	json_string(out, "state", health_names[diagnosis->state]);
	json_int(out, "lost", diagnosis->lost_ns);
	json_int(out, "longest", diagnosis->longest_ns);
	json_ns(out, "duration", diagnosis->duration_ns);
	json_id(out, "heapMaxMb", MAX(diagnosis->heap.max_bytes, 0) >> 20);
	words_health(&words, diagnosis);
	json_name_words(out, "health", &words);
	words_caveats(&words, diagnosis);
	json_words(out, "caveats", &words);
	json_open(out, "problems", '[');
	for (size_t i = 0; i < MIN(diagnosis->problem_count, MAX_PROBLEMS); i++)
		write_problem(out, diagnosis, &diagnosis->problems[i]);
	json_close(out, ']');
	text_free(&words);
}

static void write_jvm(struct text *out, const struct jvm_summary *jvm)
{
	struct text name = {0};

	json_open(out, NULL, '{');
	json_int(out, "id", jvm->info->id);
	json_int(out, "pid", jvm->info->pid);
	words_jvm(&name, jvm->info);
	json_name_words(out, "name", &name);
	text_free(&name);
	json_name(out, "version", jvm->info->version);
	json_bool(out, "fromLog", jvm->info->from_log);
	write_diagnosis(out, &jvm->diagnosis);
	json_open(out, "limits", '[');
	for (size_t i = 0; i < jvm->info->limit_count; i++)
		json_name(out, NULL, jvm->info->limits[i]);
	text_add(out, "]}");
}

static void write_operation(struct text *out, const struct operation_summary *operation)
{
	json_open(out, NULL, '{');
	json_name(out, "name", operation->name);
	json_int(out, "count", operation->count);
	json_int(out, "total", operation->total_ns);
	json_int(out, "max", operation->max_ns);
	json_ns(out, "delay", operation->delay_ns);
	json_close(out, '}');
}

static void write_thread(struct text *out, const struct thread_summary *thread)
{
	json_open(out, NULL, '{');
	json_int(out, "pid", thread->pid);
	json_int(out, "tid", thread->tid);
	json_name(out, "name", thread->name);
	json_int(out, "delay", thread->delay_ns);
	json_open(out, "metrics", '{');
	for (int metric = 0; metric < METRIC_COUNT; metric++)
		write_histogram(out, metric_names[metric], &thread->metrics[metric]);
	text_add(out, "}}");
}

static void write_repeat(struct text *out, const struct repeat *repeat)
{
	const struct episode *worst = repeat->worst;

	if (!worst->verdict_count)
		return;
	json_open(out, NULL, '{');
	json_int(out, "count", repeat->count);
	json_int(out, "ns", repeat->ns);
	json_int(out, "jvm", worst->jvm->id);
	write_reference(out, worst);
	verdict_write(out, "verdict", worst, worst->verdicts);
	json_close(out, '}');
}

static void write_finding(struct text *out, const struct finding *finding)
{
	struct text words = {0};

	json_open(out, NULL, '{');
	json_name(out, "kind", finding->kind);
	words_finding(&words, finding);
	json_name_words(out, "text", &words);
	words_finding_advice(&words, finding);
	json_name_words(out, "advice", &words);
	text_free(&words);
	json_int(out, "jvm", finding->jvm ? finding->jvm->id : 0);
	json_ns(out, "begin", finding->begin_ns);
	json_close(out, '}');
}

static void write_note(struct text *out, const char *note)
{
	json_name(out, NULL, note);
}

static void write_kinds(struct text *out, const struct summary *summary)
{
	json_open(out, "kinds", '[');
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++) {
		json_open(out, NULL, '{');
		json_string(out, "name", kinds[kind].name);
		json_string(out, "plural", kinds[kind].plural);
		json_bool(out, "stopsTheWorld", kinds[kind].stops_the_world);
		json_bool(out, "hasPhases", kinds[kind].phases);
		json_int(out, "incomplete", summary->kinds[kind].incomplete);
		json_close(out, '}');
	}
	json_close(out, ']');
}

static void write_totals(struct text *out, const struct summary *summary)
{
	const struct kind_summary *pauses = summary_pauses(summary);

	json_ns(out, "duration", summary->duration_ns);
	json_int(out, "lostEvents", summary->lost_events);
	json_int(out, "damagedLines", summary->damaged_lines);
	json_open(out, "histograms", '{');
	write_histogram(out, "total", &pauses->total);
	write_histogram(out, "delay", &pauses->delay);
	for (int phase = 0; phase < PHASE_COUNT; phase++)
		write_histogram(out, phase_names[phase], &pauses->phases[phase]);
	json_close(out, '}');
}

void summary_write(struct text *out, const struct summary *summary)
{
	write_kinds(out, summary);
	write_totals(out, summary);
	write_list(out, "jvms", &summary->jvms, JVM_LIST_BYTES, write_jvm);
	write_list(out, "operations", &summary_pauses(summary)->operations, LIST_BYTES,
		   write_operation);
	write_list(out, "repeats", &summary->repeats, LIST_BYTES, write_repeat);
	write_list(out, "findings", &summary->findings, LIST_BYTES, write_finding);
	write_list(out, "notes", &summary->notes, LIST_BYTES, write_note);
	write_list(out, "threads", &summary->threads, THREAD_LIST_BYTES, write_thread);
}
