#include <string.h>

#include "samples.h"
#include "unit.h"
#include "views/exports/folded.h"
#include "views/exports/hlog.h"
#include "views/exports/trace_event.h"
#include "views/text/hist_view.h"

static struct arena arena;
static struct captured out;

static int set_up(void **state UNUSED)
{
	capture_open(&out);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	arena_free(&arena);
	free(out.text);
	return 0;
}

static struct episode *loop_at(int64_t begin_ns)
{
	return sample_safepoint(&arena, begin_ns, 5 * NS_PER_MS, CAUSE_RUNNING, "worker", 2);
}

TEST(folded_stacks_add_up_to_the_delay)
{
	struct sink *view = folded_view_new(&out.file);
	struct episode *mixed = loop_at(0), *cut = loop_at(0);

	mixed->cause_ns[CAUSE_BACKOFF] = 300;
	mixed->cause_ns[CAUSE_RUNNING] += 20;
	cut->complete = false;
	view->episode(view, mixed);
	view->episode(view, cut);
	view->episode(view, loop_at(0));
	view->episode(view, sample_safepoint(&arena, 0, 9, CAUSE_RUNQUEUE, "a;b\n 1", 1));
	capture_end(&out, view, &(struct summary){0});
	assert_string_equal(out.text, "backoff 300\n"
				      "running 20\n"
				      "running;worker;Ledger.handle;Ledger.checksum 10000000\n"
				      "runqueue;a:b\\x0a 1;batch-job 9\n"
				      "work;ThreadDump 300000\n");
	folded_view_free(view);
}

TEST(folded_stacks_divide_the_work_among_the_phases)
{
	static const struct gc_phase_time phases[] = {{GC_COPY, 600}, {GC_IDLE, 200}};
	struct collection gc = {.kind = COLLECTION_YOUNG, .phases = phases, .phase_count = 2};
	struct sink *view = folded_view_new(&out.file);
	struct episode *young = loop_at(0);

	young->gc = &gc;
	young->work_ns = 401;
	view->episode(view, young);
	capture_end(&out, view, &(struct summary){0});
	assert_contains(out.text, "\nwork;young GC;copy 301\nwork;young GC;idle 100\n");
	assert_int_equal(count_occurrences(out.text, "\nwork"), 2);
	folded_view_free(view);
}

TEST(a_folded_stack_never_ends_in_a_number)
{
	struct sink *view = folded_view_new(&out.file);
	const char *const threads[] = {NULL, "Worker 1.5", "Worker 2 of 3rd"};

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		struct episode *safepoint = sample_safepoint(&arena, 0, 9, CAUSE_IO, threads[i], 1);

		((struct verdict *)safepoint->verdicts)->subject = NULL;
		view->episode(view, safepoint);
	}
	capture_end(&out, view, &(struct summary){0});
	assert_string_equal(out.text, "io;Worker 2 of 3rd 9\nio;Worker_1.5 9\nio;tid_101 9\n"
				      "work;ThreadDump 300000\n");
	folded_view_free(view);
}

TEST(hlog_puts_intervals_in_order)
{
	struct sink *view = hlog_view_new(&out.file);

	sample_start(view);
	view->episode(view, loop_at(9 * NS_PER_S));
	view->episode(view, loop_at(2 * NS_PER_S + 1));
	view->episode(view, loop_at(2 * NS_PER_S + 2));
	capture_end(&out, view, &(struct summary){0});
	assert_contains(out.text, "#[StartTime: 1700000000.000 ");
	assert_contains(out.text, "Histogram\"\n2.000,1.000,5.100,HISTF");
	assert_contains(out.text, "\nTag=reach,9.000,1.000,5.000,HISTF");
	assert_int_equal(count_occurrences(out.text, ",HISTF"), 6);
	hlog_view_free(view);
}

TEST(trace_events_never_overlap_or_precede_the_start)
{
	struct sink *view = trace_event_view_new(&out.file);

	sample_start(view);
	view->episode(view, loop_at(-NS_PER_MS));
	view->episode(view, loop_at(4 * NS_PER_MS));
	capture_end(&out, view, &(struct summary){0});
	assert_contains(out.text, "\"tid\":102,\"ts\":0.000,\"dur\":4000.000,");
	assert_contains(out.text, "\"tid\":102,\"ts\":4100.000,\"dur\":4900.000,");
	assert_contains(out.text, "\"tid\":102,\"args\":{\"name\":\"worker\"}");
	assert_null(strstr(out.text, ":-"));
	trace_event_view_free(view);
}

TEST(trace_keeps_jvms_of_one_pid_apart)
{
	struct sink *view = trace_event_view_new(&out.file);
	struct episode *later = loop_at(0);
	struct jvm_info restarted = sample_jvm;

	restarted.id = 2;
	later->jvm = &restarted;
	later->operation = "Later";
	sample_start(view);
	view->jvm(view, &restarted);
	view->episode(view, loop_at(0));
	view->episode(view, later);
	capture_end(&out, view, &(struct summary){0});
	assert_contains(out.text, "\"ThreadDump\",\"pid\":42,");
	assert_contains(out.text, "\"Later\",\"pid\":4194314,");
	trace_event_view_free(view);
}

TEST(a_handshake_takes_nothing_from_the_safepoint_that_it_overlaps)
{
	struct sink *view = trace_event_view_new(&out.file);
	struct episode *handshake = loop_at(NS_PER_MS);

	handshake->kind = KIND_HANDSHAKE;
	sample_start(view);
	view->episode(view, handshake);
	view->episode(view, loop_at(0));
	capture_end(&out, view, &(struct summary){0});
	assert_contains(out.text,
			"\"reach\",\"pid\":42,\"tid\":4194311,\"ts\":0.000,\"dur\":5000.000}");
	assert_int_equal(count_occurrences(out.text, "\"cat\":\"handshake\""), 2);
	trace_event_view_free(view);
}

TEST(trace_keeps_every_slice_and_the_detail_of_the_abnormal)
{
	struct sink *view = trace_event_view_new(&out.file);
	const int count = 5000;

	sample_start(view);
	for (int i = 0; i < count; i++)
		view->episode(view, sample_safepoint(&arena, i * NS_PER_MS, 1000, CAUSE_RUNNING,
						     "quick", 1));
	view->episode(view, loop_at(count * NS_PER_MS));
	capture_end(&out, view, &(struct summary){0});
	assert_int_equal(count_occurrences(out.text, "\"ThreadDump\""), count + 1);
	assert_contains(out.text, "\"tid\":102,\"ts\":5000000.000,\"dur\":5000.000,");
	assert_null(strstr(out.text, "\"safepoints_without_detail\":0"));
	trace_event_view_free(view);
}

TEST(hist_counts_each_value_in_the_row_that_names_it)
{
	struct thread_summary thread = {.tid = 7, .metrics[METRIC_ARRIVE].precision = 3};
	struct thread_summary *threads[] = {&thread};
	const int64_t values_ns[] = {0, 990, 1990, 2100, 3990};
	struct hist_view view;

	for (size_t i = 0; i < ARRAY_SIZE(values_ns); i++)
		histogram_add(&thread.metrics[METRIC_ARRIVE], values_ns[i]);
	hist_view_init(&view, false, METRIC_ARRIVE, 0, 0);
	view.printer.out = out.file;
	capture_end(&out, &view.printer.sink, &(struct summary){.threads = {threads, 1, 1}});
	assert_contains(out.text, "   0 ns -> 1.02 us  : 2 ");
	assert_contains(out.text, "1.02 us -> 2.05 us  : 1 ");
	assert_contains(out.text, "2.05 us -> 4.10 us  : 2 ");
	histogram_free(&thread.metrics[METRIC_ARRIVE]);
}

TEST(slices_do_not_overlap_in_floating_point)
{
	struct sink *view = trace_event_view_new(&out.file);
	const char *const slice = "\"tid\":4194311,\"ts\":";
	double end_us = 0;
	size_t count = 0;

	sample_start(view);
	for (int64_t i = 1; i <= 200; i++)
		view->episode(view, sample_safepoint(&arena, i * 7654321987, 2000001 + 37 * i,
						     CAUSE_RUNNING, "worker", 1));
	capture_end(&out, view, &(struct summary){0});
	for (char *at = out.text; (at = strstr(at, slice)); count++) {
		double begin_us = strtod(at + strlen(slice), &at);

		assert_true(begin_us >= end_us);
		end_us = begin_us + strtod(at + strlen(",\"dur\":"), &at);
	}
	assert_int_equal(count, 400);
	trace_event_view_free(view);
}

TEST(each_kind_has_its_own_root_frame_and_tags)
{
	struct sink *folded = folded_view_new(&out.file), *hlog = hlog_view_new(&out.file);
	struct episode *handshake = loop_at(0);

	handshake->kind = KIND_HANDSHAKE;
	folded->episode(folded, handshake);
	hlog->episode(hlog, handshake);
	assert_int_equal(folded->end(folded, &(struct summary){0}), 0);
	capture_end(&out, hlog, &(struct summary){0});
	assert_contains(out.text,
			"handshake;running;worker;Ledger.handle;Ledger.checksum 5000000\n");
	assert_contains(out.text, "\nTag=handshake,0.000,1.000,5.100,");
	assert_contains(out.text, "\nTag=handshake-delay,0.000,1.000,5.000,");
	assert_null(strstr(out.text, "\n0.000,"));
	folded_view_free(folded);
	hlog_view_free(hlog);
}

TEST(a_source_without_the_data_is_refused)
{
	struct sink *views[] = {trace_event_view_new(&out.file), hlog_view_new(&out.file)};
	struct episode *bare = loop_at(0);

	bare->has_begin = false;
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		views[i]->episode(views[i], bare);
		assert_true(views[i]->end(views[i], &(struct summary){0}) < 0);
	}
	assert_int_equal(fclose(out.file), 0);
	assert_int_equal(out.length, 0);
	trace_event_view_free(views[0]);
	hlog_view_free(views[1]);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(folded_stacks_add_up_to_the_delay),
		CASE(folded_stacks_divide_the_work_among_the_phases),
		CASE(a_folded_stack_never_ends_in_a_number),
		CASE(hlog_puts_intervals_in_order),
		CASE(trace_events_never_overlap_or_precede_the_start),
		CASE(trace_keeps_jvms_of_one_pid_apart),
		CASE(a_handshake_takes_nothing_from_the_safepoint_that_it_overlaps),
		CASE(trace_keeps_every_slice_and_the_detail_of_the_abnormal),
		CASE(hist_counts_each_value_in_the_row_that_names_it),
		CASE(slices_do_not_overlap_in_floating_point),
		CASE(each_kind_has_its_own_root_frame_and_tags),
		CASE(a_source_without_the_data_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
