/*
 * A run is the life of one JVM. Logs hold several: one after another across restarts, and side by
 * side where processes share a file. The lines that the VM thread writes come in order, so only
 * they decide: by a PID or TID which open run is current, and by a clock that starts again whether
 * that run has ended. Every other line goes to its process's run, or else to the current one.
 *
 * A header's version and settings come before the line that shows a restart, so they wait for it.
 */
#include "logs/records/runs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/read_ahead.h"
#include "logs/records/assemble.h"
#include "logs/records/process.h"
#include "logs/records/trace_clock.h"
#include "logs/records/window.h"

/* Later restarts are counted with the run before them. */
#define RUN_LIMIT 1000
/* Processes whose lines may be interleaved in one log. */
#define OPEN_RUN_LIMIT 16

struct settings {
	char collector[32]; /* its flag; empty: not known */
	int64_t heap_limit; /* 0: not known */
};

struct run {
	struct record_sink sink;
	struct log_runs *runs;
	struct assembler *assembler;
	struct run_clock clock;
	uint32_t jvm; /* 0 until it is announced */
	char *version;
	struct settings settings;
	struct log_process process;
};

struct log_runs {
	struct event_sink *out;
	struct trace_clock clock;
	bool started, new_file;

	VEC(struct run *) open;	   /* the one that wrote last comes last */
	struct run *current;	   /* that one, or NULL */
	struct line_window window; /* of that one */
	uint32_t announced;
	char *next_version;
	struct settings next_settings;

	int64_t damaged, dropped, safepoints, collections, cycles;
	bool merged, coarse_threads, local_times;
};

struct log_runs *log_runs_new(struct event_sink *out)
{
	struct log_runs *runs = xcalloc(1, sizeof(*runs));

	runs->out = out;
	return runs;
}

static void emit(struct log_runs *runs, struct event *event)
{
	event->time_ns = trace_clock_now(&runs->clock);
	runs->out->event(runs->out, event);
}

/* If the first record has no stamp, a line that waits in the window may date the trace. */
NOINLINE static void start_trace(struct log_runs *runs, const struct log_record *first)
{
	struct event event = {.type = EVENT_START, .start.wall_ns = NS_UNKNOWN};
	int64_t wall_ns = first->stamp.wall_ns, begun_ns = first->begun_ns;

	for (size_t i = 0; wall_ns == NS_UNKNOWN && i < runs->window.count; i++) {
		const struct log_line *line = line_window_at(&runs->window, i);

		wall_ns = line->stamp.wall_ns;
		begun_ns = line->kind == LINE_SUMMARY ? line->times.total_ns : 0;
	}
	if (wall_ns != NS_UNKNOWN) {
		event.start.wall_ns = wall_ns - begun_ns;
		runs->clock.wall =
			(struct clock_offset){true, TRACE_CLOCK_START_NS - event.start.wall_ns};
	}
	runs->started = true;
	emit(runs, &event);
}

static int32_t feature_of(const char *version)
{
	long feature = strtol(version + (starts_with(version, "1.") ? 2 : 0), NULL, 10);

	return feature > 0 && feature < 1000 ? (int32_t)feature : 0;
}

NOINLINE static void announce(struct run *run, const struct event *first, int64_t time_ns)
{
	struct log_runs *runs = run->runs;
	bool logged = first->type == EVENT_LOGGED;
	struct event event = {.type = EVENT_JVM, .time_ns = time_ns};
	/* A stall can come before any line that adopts them. */
	const struct settings *settings =
		run->settings.collector[0] ? &run->settings : &runs->next_settings;
	const struct jvm_flag flags[] = {{settings->collector, true},
					 {"MaxHeapSize", settings->heap_limit}};

	run->jvm = event.jvm = ++runs->announced;
	event.info = (struct jvm_info){
		.id = run->jvm,
		.pid = run->process.pid,
		.feature = run->version ? feature_of(run->version) : 0,
		.version = run->version ? run->version : (run->process.openj9 ? "OpenJ9" : NULL),
		.from_log = true,
		/* With any flag, a collector whose flag is missing counts as not in use. */
		.flags = flags,
		.flag_count = settings->collector[0] ? 1 + (settings->heap_limit > 0) : 0,
		.zone_is_unknown = run->process.openj9,
		.logs_cleanup = logged && first->logged.cleanup_ns != NS_UNKNOWN,
		.logs_leave = logged && first->logged.leave_ns != NS_UNKNOWN,
		.uptime_origin_ns = run->clock.uptime.known ? run->clock.uptime.ns : 0,
	};
	runs->local_times |= run->process.openj9;
	runs->out->event(runs->out, &event);
}

FLATTEN static void place_record(struct record_sink *sink, struct log_record *record)
{
	struct run *run = container_of(sink, struct run, sink);
	struct log_runs *runs = run->runs;
	struct event *event = &record->event;
	bool logged = event->type == EVENT_LOGGED;

	if (!runs->started)
		start_trace(runs, record);

	int64_t before_ns = trace_clock_now(&runs->clock);
	int64_t begin_ns =
		trace_clock_place(&runs->clock, &run->clock, &record->stamp, record->begun_ns,
				  logged ? MAX(event->logged.total_ns, 0) : record->begun_ns);

	if (!run->jvm)
		announce(run, event, before_ns);
	if (logged) {
		event->logged.begin_ns = begin_ns;
		runs->collections += event->logged.gc_only;
		runs->safepoints += event->logged.kind == KIND_SAFEPOINT && !event->logged.gc_only;
		runs->coarse_threads |=
			event->logged.thread_count && record->stamp.nanos == NS_UNKNOWN;
	}
	if (event->type == EVENT_LOG_STALL)
		event->log_stall.begin_ns = begin_ns;
	runs->cycles += event->type == EVENT_COLLECTED;
	event->jvm = run->jvm;
	emit(runs, event);
}

static inline void drain_window(struct log_runs *runs, size_t keep)
{
	while (runs->window.count > keep)
		assembler_add(runs->current->assembler, line_window_pop(&runs->window));
}

static void free_run(struct run *run)
{
	assembler_free(run->assembler);
	free(run->version);
	free(run);
}

static struct run *take_out(struct log_runs *runs, size_t index)
{
	struct run **items = runs->open.items, *run = items[index];

	drain_window(runs, 0);
	for (runs->open.count--; index < runs->open.count; index++)
		items[index] = items[index + 1];
	runs->current = runs->open.count ? *vec_last(&runs->open) : NULL;
	return run;
}

NOINLINE static void end_run(struct log_runs *runs, size_t index)
{
	struct run *run = take_out(runs, index);

	assembler_finish(run->assembler);
	if (run->jvm) {
		struct event event = {
			.type = EVENT_JVM_GONE, .jvm = run->jvm, .gone.throttled_ns = NS_UNKNOWN};

		emit(runs, &event);
	}
	free_run(run);
}

NOINLINE static struct run *begin_run(struct log_runs *runs)
{
	struct run *run = xcalloc(1, sizeof(*run));

	drain_window(runs, 0);
	if (runs->open.count == OPEN_RUN_LIMIT)
		end_run(runs, 0);
	*run = (struct run){
		.sink.record = place_record,
		.runs = runs,
		.assembler = assembler_new(&run->sink),
		.version = runs->next_version,
		.process.last = LOG_STAMP_NONE,
	};
	runs->next_version = NULL;
	return *vec_push(&runs->open) = runs->current = run;
}

static bool may_begin_run(struct log_runs *runs)
{
	runs->merged |= runs->announced >= RUN_LIMIT && runs->open.count;
	return runs->announced < RUN_LIMIT || !runs->open.count;
}

static struct run *switch_run(struct log_runs *runs, const struct log_stamp *stamp)
{
	for (size_t i = runs->open.count; i--;) {
		if (log_process_wrote(&runs->open.items[i]->process, stamp)) {
			struct run *run = take_out(runs, i);

			return *vec_push(&runs->open) = runs->current = run;
		}
	}
	return NULL;
}

/* Makes the run of this line's process the current one, if it is open. */
static inline struct run *find_run(struct log_runs *runs, const struct log_stamp *stamp)
{
	struct run *run = runs->current;

	return run && log_process_wrote(&run->process, stamp) ? run : switch_run(runs, stamp);
}

static void adopt_settings(struct run *run, struct settings *settings)
{
	if (settings->collector[0])
		memcpy(run->settings.collector, settings->collector, sizeof(settings->collector));
	if (settings->heap_limit) {
		run->settings.heap_limit = settings->heap_limit;
		assembler_limit_heap(run->assembler, settings->heap_limit);
	}
	settings->collector[0] = '\0';
	settings->heap_limit = 0;
}

/* For a line that is written in order, and so shows which process it is from and its restarts. */
static void follow_process(struct log_runs *runs, const struct log_line *line)
{
	struct run *run = find_run(runs, &line->stamp);

	if (run && log_process_ended_before(&run->process, line, runs->new_file)) {
		if (may_begin_run(runs)) {
			end_run(runs, runs->open.count - 1);
			run = begin_run(runs);
		} else {
			drain_window(runs, 0);
			run->clock = (struct run_clock){0};
		}
	} else if (!run) {
		run = may_begin_run(runs) ? begin_run(runs) : runs->current;
	}
	runs->new_file &= !log_process_follow(&run->process, line) && line->kind != LINE_SUMMARY;
	adopt_settings(run, &runs->next_settings);
}

/* A log of ZGC's may have no line of the VM thread's. The collector's own thread will do. */
static void follow_collector(struct log_runs *runs, const struct log_line *line)
{
	struct log_line anonymous = *line;

	anonymous.stamp.id = 0;
	follow_process(runs, &anonymous);
}

static void note_version(struct log_runs *runs, const struct log_line *line)
{
	if (line->kind == LINE_STARTED && find_run(runs, &line->stamp) && may_begin_run(runs))
		end_run(runs, runs->open.count - 1);
	/* A header starts a file, even where files have been joined into one. */
	runs->new_file = true;
	free(runs->next_version);
	runs->next_version = line->kind != LINE_VERBOSE_GC
				     ? xstrdup(line->name)
				     : xasprintf("OpenJ9 %s", line->name ? line->name : "");
}

static void note_setting(struct settings *settings, const struct log_line *line)
{
	if (line->name)
		snprintf(settings->collector, sizeof(settings->collector), "%s", line->name);
	if (line->gc.capacity_bytes > 0)
		settings->heap_limit = line->gc.capacity_bytes;
}

static void add_remark(struct log_runs *runs, const struct log_line *line)
{
	if (line->kind == LINE_DAMAGED)
		runs->damaged++;
	else if (line->kind == LINE_DROPPED)
		runs->dropped = add_saturating(runs->dropped, line->messages);
	else if (line->kind == LINE_SETTING)
		note_setting(&runs->next_settings, line);
	else if (line->kind < LINE_SETTING)
		note_version(runs, line);
}

/* Most lines of a trace-level log are these, and no JVM starts with one. */
static bool continues_safepoint(struct log_runs *runs, const struct log_line *line)
{
	return line_is_about_thread(line) && !runs->new_file && find_run(runs, &line->stamp);
}

static inline void enqueue(struct log_runs *runs, const struct log_line *line)
{
	drain_window(runs, WINDOW_LINES - 1);
	line_window_push(&runs->window, line);
}

static void add_line(struct log_runs *runs, const struct log_line *line)
{
	if (continues_safepoint(runs, line))
		return enqueue(runs, line);
	if (line->kind >= LINE_STARTED)
		return add_remark(runs, line);
	if (line->kind <= LAST_ORDERED_LINE)
		follow_process(runs, line);
	else if (line->kind == LINE_CYCLE)
		follow_collector(runs, line);
	else if (!find_run(runs, &line->stamp) && (!runs->open.count || line->stamp.pid) &&
		 may_begin_run(runs))
		begin_run(runs)->process.pid = line->stamp.pid;

	if (line_is_about_gc(line)) {
		drain_window(runs, 0);
		runs->damaged += !assembler_add_gc(runs->current->assembler, line);
	} else {
		enqueue(runs, line);
	}
}

static void report_damage(struct log_runs *runs)
{
	struct event event = {.type = EVENT_LOSS, .loss.damaged_lines = runs->damaged};

	if (!runs->started || !runs->damaged)
		return;
	emit(runs, &event);
	runs->damaged = 0;
}

void log_runs_add(struct log_runs *runs, const struct log_lines *lines)
{
	runs->new_file |= lines->new_file;
	for (size_t i = 0; i < lines->count; i++) {
		read_ahead_fetch(&lines->items[i], false);
		add_line(runs, &lines->items[i]);
	}
	if (lines->idle) {
		drain_window(runs, 0);
		vec_each(run, &runs->open)
			assembler_idle((*run)->assembler);
	}
	line_window_keep(&runs->window);
	if (lines->idle && runs->started) {
		report_damage(runs);
		emit(runs, &(struct event){.type = EVENT_TICK});
	}
}

static void note(struct log_runs *runs, const char *text)
{
	emit(runs, &(struct event){.type = EVENT_NOTE, .note.text = text});
}

static const char *describe_lack(const struct log_runs *runs)
{
	if (runs->collections)
		return "the log has only collections, not other pauses or the time that threads take to stop: "
		       "add safepoint to -Xlog, or on JDK 8 -XX:+PrintGCApplicationStoppedTime";
	if (runs->cycles)
		return "the log has concurrent cycles but not their pauses: use -Xlog:gc*,safepoint";
	return "the log has no pauses: " LOG_OPTION_ADVICE;
}

bool log_runs_finish(struct log_runs *runs, const log_notes *notes, bool has_unread)
{
	while (runs->open.count)
		end_run(runs, 0);
	if (!runs->started)
		return false;
	report_damage(runs);
	for (size_t i = 0; i < notes->count; i++)
		emit(runs,
		     &(struct event){.type = EVENT_NOTE, .note = {notes->items[i], has_unread}});
	if (runs->dropped) {
		char *text =
			xasprintf("the JVM dropped %" PRId64 " log messages, " LOG_DROPS_ADVICE,
				  runs->dropped);

		emit(runs, &(struct event){.type = EVENT_NOTE, .note = {text, true}});
		free(text);
	}
	if (!runs->safepoints)
		note(runs, describe_lack(runs));
	if (runs->merged)
		note(runs, "the log has more than 1000 JVMs: the later ones are counted as one");
	if (runs->coarse_threads)
		note(runs, "the log's stamps are too coarse for each thread's times: "
			   "add the decorator uptimenanos");
	if (runs->local_times)
		note(runs,
		     "OpenJ9 logs local times with no zone: they are taken to be in this machine's");
	return true;
}

void log_runs_free(struct log_runs *runs)
{
	vec_each(run, &runs->open)
		free_run(*run);
	vec_free(&runs->open);
	line_window_free(&runs->window);
	free(runs->next_version);
	free(runs);
}
