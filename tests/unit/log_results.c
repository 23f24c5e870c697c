#include "log_results.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "cli/files.h"
#include "unit.h"

static struct log_results *results_of(struct sink *sink)
{
	return container_of(sink, struct log_results, sink);
}

static void keep_start(struct sink *sink, const struct trace_start *start)
{
	results_of(sink)->wall_ns = start->wall_ns;
}

static void keep_jvm(struct sink *sink, const struct jvm_info *jvm)
{
	struct log_results *results = results_of(sink);

	*vec_push(&results->jvms) = jvm_info_copy(&results->arena, jvm);
}

static void keep_safepoint(struct sink *sink, const struct episode *safepoint)
{
	struct log_results *results = results_of(sink);
	struct episode *copy = episode_copy(&results->arena, safepoint);

	copy->jvm = jvm_info_copy(&results->arena, safepoint->jvm);
	*vec_push(&results->safepoints) = copy;
}

static void keep_finding(struct sink *sink, const struct finding *finding)
{
	struct log_results *results = results_of(sink);

	*vec_push(&results->findings) = finding_copy(&results->arena, finding);
}

static int keep_summary(struct sink *sink, const struct summary *summary)
{
	struct log_results *results = results_of(sink);

	results->count = summary_pauses(summary)->count;
	results->incomplete = summary_pauses(summary)->incomplete;
	results->damaged = summary->damaged_lines;
	results->total_ns = summary_pauses(summary)->total.sum_ns;
	results->reach_ns = summary_pauses(summary)->phases[PHASE_REACH].count
				    ? summary_pauses(summary)->phases[PHASE_REACH].sum_ns
				    : NS_UNKNOWN;
	results->gc_only = summary->gc_only;
	results->gc_only_ns = summary->gc_only_ns;
	results->duration_ns = summary->duration_ns;
	for (size_t i = 0; i < summary->notes.count; i++)
		text_addf(&results->notes, "%s\n", summary->notes.items[i]);
	return 0;
}

void log_results_reset(struct log_results *results)
{
	arena_free(&results->arena);
	vec_free(&results->jvms);
	vec_free(&results->safepoints);
	vec_free(&results->findings);
	text_free(&results->notes);
	*results = (struct log_results){
		.sink = {.wishes = {.timelines = true, .threads = true},
			 .start = keep_start,
			 .jvm = keep_jvm,
			 .episode = keep_safepoint,
			 .finding = keep_finding,
			 .end = keep_summary},
	};
}

struct memory_file memory_file(const void *bytes, size_t size)
{
	struct memory_file file = {.fd = memfd_create("log", 0)};

	assert_int_equal(pwrite(file.fd, bytes, size, 0), size);
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

void log_results_of_files(struct log_results *results, const char *const *paths, size_t count)
{
	char errors[1024] = "";
	FILE *saved = stderr;

	log_results_reset(results);

	struct analysis *analysis = analysis_new(&results->sink);

	stderr = fmemopen(errors, sizeof(errors) - 1, "w");
	results->status = files_read(paths, count, NULL, analysis_input(analysis));
	fclose(stderr);
	stderr = saved;
	results->errors = arena_strdup(&results->arena, errors);
	if (!results->status)
		analysis_finish(analysis);
	analysis_free(analysis);
}

void log_results_of_bytes(struct log_results *results, const void *bytes, size_t size)
{
	struct memory_file file = memory_file(bytes, size);

	log_results_of_files(results, (const char *[]){file.path}, 1);
	close(file.fd);
}

void log_results_of(struct log_results *results, const char *text)
{
	log_results_of_bytes(results, text, strlen(text));
	assert_string_equal(results->errors, "");
	assert_int_equal(results->status, 0);
}

int64_t figure_value(const struct finding *finding, const char *name)
{
	struct figure figure;

	for (size_t position = 0; finding_next_figure(finding, &position, &figure);)
		if (!strcmp(figure.name, name))
			return figure.value;
	fail_msg("no figure %s in a %s finding", name, finding->kind);
	return 0;
}
