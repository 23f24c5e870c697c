#include "views/exports/trace_event.h"

#include <errno.h>
#include <inttypes.h>

#include "base/diag.h"
#include "base/table.h"
#include "views/json/json.h"
#include "views/json/json_writer.h"
#include "views/released.h"
#include "views/text/warnings.h"

/* Every episode has its slice. Its phases, path and threads have these budgets. */
#define ORDINARY_DETAIL_BYTES (1 << 20)
#define NOTABLE_DETAIL_BYTES (64 << 20)
#define FLUSH_BYTES 65536

/* Tracks that are no thread take IDs above the kernel's largest. */
#define FIRST_FREE_ID (1 << 22)

enum own_track {
	TRACK_PROCESS,
	TRACK_PAUSES,
	TRACK_PHASES,
	TRACK_CRITICAL_PATH,
	TRACK_FINDINGS,
	TRACK_COUNT
};

static const char *const own_track_names[TRACK_COUNT] = {
	[TRACK_PAUSES] = RELEASED_PAUSE_TRACK,
	[TRACK_PHASES] = "Phases",
	[TRACK_CRITICAL_PATH] = "Critical path",
	[TRACK_FINDINGS] = "Findings",
};

struct track {
	int64_t pid, tid;
	int64_t end_ns; /* of its last slice: Perfetto drops slices that overlap */
};

struct trace_event_view {
	struct sink sink;
	FILE **out;
	struct text json;
	struct arena arena;
	struct table tracks, pid_owners;
	size_t events, detail_bytes[2]; /* by is_notable() */
	int64_t timed, untimed, without_detail;
};

static int64_t own_id(const struct jvm_info *jvm, enum own_track which)
{
	return FIRST_FREE_ID + (int64_t)jvm->id * TRACK_COUNT + which;
}

/* Readers merge processes of one PID, and in the logs of containers every JVM may have PID 1. */
static int64_t process_id(const struct trace_event_view *view, const struct jvm_info *jvm)
{
	return table_get(&view->pid_owners, jvm->pid) == jvm ? jvm->pid
							     : own_id(jvm, TRACK_PROCESS);
}

static struct track process_track(const struct trace_event_view *view, const struct jvm_info *jvm)
{
	return (struct track){.pid = process_id(view, jvm), .tid = process_id(view, jvm)};
}

static void begin_event(struct trace_event_view *view, const char *type, const char *name,
			const struct track *track)
{
	text_add(&view->json, view->events++ ? ",\n" : "\n");
	json_open(&view->json, NULL, '{');
	json_string(&view->json, "ph", type);
	json_string(&view->json, "name", name);
	json_int(&view->json, "pid", track->pid);
	json_int(&view->json, "tid", track->tid);
}

static void add_microseconds(struct text *json, const char *key, int64_t ns)
{
	char fraction[] = {'.', (char)('0' + ns / 100 % 10), (char)('0' + ns / 10 % 10),
			   (char)('0' + ns % 10)};

	json_int(json, key, ns / NS_PER_US);
	text_add_bytes(json, fraction, sizeof(fraction));
}

static void add_name(struct trace_event_view *view, const char *what, const struct track *track,
		     const char *name)
{
	begin_event(view, "M", what, track);
	json_open(&view->json, "args", '{');
	json_string(&view->json, "name", name);
	text_add(&view->json, "}}");
}

static struct track *find_track(struct trace_event_view *view, const struct jvm_info *jvm,
				int64_t tid, const char *name)
{
	uint64_t key = (uint64_t)jvm->id << 32 | (uint32_t)tid;
	struct track *track = table_get(&view->tracks, key);

	if (track)
		return track;
	track = arena_alloc(&view->arena, sizeof(*track));
	*track = (struct track){.pid = process_id(view, jvm), .tid = tid};
	table_put(&view->tracks, key, track);
	if (name)
		add_name(view, "thread_name", track, name);
	return track;
}

static struct track *own_track(struct trace_event_view *view, const struct jvm_info *jvm,
			       enum own_track which)
{
	return find_track(view, jvm, own_id(jvm, which), own_track_names[which]);
}

/* Readers add `ts` and `dur` as doubles, and the sum must not round past the next slice's `ts`. */
static int64_t duration_within(int64_t begin_ns, int64_t end_ns)
{
	const double begin_us = (double)begin_ns / NS_PER_US, end_us = (double)end_ns / NS_PER_US;
	int64_t ns = end_ns - begin_ns;

	while (ns && begin_us + (double)ns / NS_PER_US > end_us)
		ns--;
	return ns;
}

/* Leaves the event open. False if nothing of it lies after the track's last slice. */
static bool begin_slice(struct trace_event_view *view, struct track *track, const char *name,
			int64_t begin_ns, int64_t end_ns)
{
	begin_ns = MAX(begin_ns, track->end_ns);
	if (end_ns <= begin_ns)
		return false;
	track->end_ns = end_ns;
	begin_event(view, "X", name, track);
	add_microseconds(&view->json, "ts", begin_ns);
	add_microseconds(&view->json, "dur", duration_within(begin_ns, end_ns));
	return true;
}

static void add_intervals(struct trace_event_view *view, struct track *track,
			  const struct interval *intervals, size_t count)
{
	for (const struct interval *at = intervals; count--; at++) {
		if (!begin_slice(view, track, at->idle ? "asleep" : causes[at->cause].name,
				 at->begin_ns, at->end_ns))
			continue;
		json_open(&view->json, "args", '{');
		if (at->tid && at->tid != track->tid)
			json_int(&view->json, "thread", at->tid);
		if (at->cpu >= 0)
			json_int(&view->json, "cpu", at->cpu);
		json_string(&view->json, "detail", at->label);
		text_add(&view->json, "}}");
	}
}

static void add_lanes(struct trace_event_view *view, const struct episode *episode)
{
	for (size_t i = 0; i < episode->timeline->lane_count; i++) {
		const struct lane *lane = &episode->timeline->lanes[i];

		if (lane->tid)
			add_intervals(view, find_track(view, episode->jvm, lane->tid, lane->name),
				      lane->intervals, lane->count);
	}
}

static void add_phases(struct trace_event_view *view, const struct jvm_info *jvm,
		       const int64_t starts_ns[PHASE_COUNT + 1])
{
	struct track *phases = own_track(view, jvm, TRACK_PHASES);

	for (int phase = 0; phase < PHASE_COUNT; phase++)
		if (begin_slice(view, phases, phase_names[phase], starts_ns[phase],
				starts_ns[phase + 1]))
			json_close(&view->json, '}');
}

static void add_timeline(struct trace_event_view *view, const struct jvm_info *jvm,
			 const struct timeline *timeline)
{
	add_phases(view, jvm, timeline->starts_ns);
	if (timeline->critical_count)
		add_intervals(view, own_track(view, jvm, TRACK_CRITICAL_PATH), timeline->critical,
			      timeline->critical_count);
}

/* With no timeline, the phases follow from their durations. */
static void add_path(struct trace_event_view *view, const struct episode *episode, int64_t begin_ns)
{
	int64_t starts_ns[PHASE_COUNT + 1];

	for (int phase = 0; phase <= PHASE_COUNT; phase++) {
		starts_ns[phase] = MAX(begin_ns, 0);
		for (size_t i = 0; i < episode->path.count; i++)
			if ((int)episode->path.steps[i].phase < phase)
				starts_ns[phase] =
					add_saturating(starts_ns[phase], episode->path.steps[i].ns);
	}
	add_phases(view, episode->jvm, starts_ns);
}

static void add_arguments(struct text *json, const struct episode *episode)
{
	const struct verdict *verdict = episode->verdicts;

	json_open(json, "args", '{');
	json_bool(json, "abnormal", episode->abnormal);
	json_bool(json, "complete", episode->complete);
	json_ns(json, "open_ns", episode->open_ns);
	json_ns(json, "reach_ns", episode->reach_ns);
	json_ns(json, "delay_ns", episode->delay_ns);
	if (episode->verdict_count) {
		json_string(json, "cause", causes[verdict->step.cause].name);
		json_string(json, "phase", phase_names[verdict->step.phase]);
		json_string(json, "thread", verdict->step.thread);
		json_string(json, "method", verdict->method);
		json_verdict_words(json, episode, verdict);
	}
	json_close(json, '}');
}

/* A cut one is as long as what is known of it. */
static int64_t end_of(const struct episode *episode, int64_t begin_ns)
{
	int64_t ns = MAX(episode_length(episode), 1);

	return begin_ns < 0 ? begin_ns + ns : add_saturating(begin_ns, ns);
}

/*
 * The other kinds overlap each other and pauses, which only asynchronous events may. For that
 * reason they stay off the tracks of phases and of the critical path.
 */
static void add_async(struct trace_event_view *view, const struct episode *episode, bool detailed)
{
	const struct track process = process_track(view, episode->jvm);
	const int64_t times_ns[] = {episode->begin_ns, end_of(episode, episode->begin_ns)};

	for (int ending = 0; ending < 2; ending++) {
		begin_event(view, ending ? "e" : "b",
			    episode->operation ?: kinds[episode->kind].name, &process);
		json_string(&view->json, "cat", kinds[episode->kind].name);
		json_int(&view->json, "id", view->timed);
		add_microseconds(&view->json, "ts", MAX(times_ns[ending], 0));
		if (detailed && !ending)
			add_arguments(&view->json, episode);
		json_close(&view->json, '}');
	}
}

static void add_slice(struct trace_event_view *view, const struct episode *episode, bool detailed)
{
	struct track *track = own_track(view, episode->jvm, TRACK_PAUSES);
	/* A log's stamps are rounded: one that seems to overlap moves, and keeps its length. */
	int64_t begin_ns =
		track->end_ns ? MAX(episode->begin_ns, track->end_ns) : episode->begin_ns;

	if (begin_slice(view, track, episode->operation ?: kinds[episode->kind].name, begin_ns,
			end_of(episode, begin_ns))) {
		if (detailed || !episode->complete)
			add_arguments(&view->json, episode);
		json_close(&view->json, '}');
	}
	if (detailed && episode->timeline)
		add_timeline(view, episode->jvm, episode->timeline);
	else if (detailed)
		add_path(view, episode, begin_ns);
}

/* In a log nearly every collection is abnormal, and has no detail worth its bytes. */
static bool is_notable(const struct episode *episode)
{
	return episode->abnormal && !(episode->jvm->from_log && episode->verdict_count &&
				      episode->verdicts->step.phase == PHASE_AT);
}

static void add_episode(struct trace_event_view *view, const struct episode *episode)
{
	bool notable = is_notable(episode);
	size_t *spent = &view->detail_bytes[notable], before = view->json.length;
	bool detailed = *spent < (notable ? NOTABLE_DETAIL_BYTES : ORDINARY_DETAIL_BYTES);

	if (!episode->has_begin) {
		view->untimed++;
		return;
	}
	view->timed++;
	view->without_detail += !detailed;
	(kinds[episode->kind].stops_the_world ? add_slice : add_async)(view, episode, detailed);
	if (detailed && episode->timeline)
		add_lanes(view, episode);
	*spent += view->json.length - before;
}

static void flush(struct trace_event_view *view)
{
	fwrite(view->json.data, 1, view->json.length, *view->out);
	text_clear(&view->json);
}

static void on_jvm(struct sink *sink, const struct jvm_info *jvm)
{
	struct trace_event_view *view = container_of(sink, struct trace_event_view, sink);

	if (jvm->pid && !table_get(&view->pid_owners, jvm->pid))
		table_put(&view->pid_owners, jvm->pid, (void *)jvm);

	const struct track process = process_track(view, jvm);

	add_name(view, "process_name", &process, jvm->main ?: "JVM");
}

static void on_episode(struct sink *sink, const struct episode *episode)
{
	struct trace_event_view *view = container_of(sink, struct trace_event_view, sink);

	warn_if_stuck(sink, episode);
	/* An open one comes again: when it has ended, or in the summary. */
	if (episode->open_ns == NS_UNKNOWN)
		add_episode(view, episode);
	if (view->json.length > FLUSH_BYTES)
		flush(view);
}

static void on_finding(struct sink *sink, const struct finding *finding)
{
	struct trace_event_view *view = container_of(sink, struct trace_event_view, sink);

	if (!finding->jvm)
		return;
	begin_event(view, "i", finding->kind, own_track(view, finding->jvm, TRACK_FINDINGS));
	add_microseconds(&view->json, "ts", MAX(finding->begin_ns, 0));
	json_open(&view->json, "args", '{');
	json_finding_words(&view->json, finding);
	text_add(&view->json, "}}");
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct trace_event_view *view = container_of(sink, struct trace_event_view, sink);
	struct text *json = &view->json;

	vec_each(open, &summary->open)
		add_episode(view, *open);
	if (check_timestamps(view->untimed, view->timed))
		return -ENODATA;
	tell_diagnoses(summary);
	if (view->without_detail)
		diag_info("To keep the file small, %" PRId64 " pause%s came without phases and "
			  "threads.",
			  view->without_detail, PLURAL(view->without_detail));
	text_add(json, "\n]");
	json_open(json, "otherData", '{');
	json_string(json, "version", "whystw " WHYSTW_VERSION);
	json_int(json, "lost_events", summary->lost_events);
	json_int(json, RELEASED_WITHOUT_DETAIL, view->without_detail);
	json_int(json, RELEASED_WITHOUT_TIMESTAMP, view->untimed);
	json_open(json, "diagnoses", '[');
	vec_each(jvm, &summary->jvms) {
		json_open(json, NULL, '{');
		json_diagnosis_fields(json, &(*jvm)->diagnosis);
		json_close(json, '}');
	}
	text_add(json, "]}}\n");
	flush(view);
	return 0;
}

struct sink *trace_event_view_new(FILE **out)
{
	struct trace_event_view *view = xcalloc(1, sizeof(*view));

	view->sink = (struct sink){
		.wishes.timelines = true,
		.jvm = on_jvm,
		.episode = on_episode,
		.finding = on_finding,
		.end = on_end,
	};
	view->out = out;
	text_add(&view->json, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	return &view->sink;
}

void trace_event_view_free(struct sink *sink)
{
	struct trace_event_view *view = container_of(sink, struct trace_event_view, sink);

	table_free(&view->tracks, NULL);
	table_free(&view->pid_owners, NULL);
	arena_free(&view->arena);
	text_free(&view->json);
	free(view);
}
