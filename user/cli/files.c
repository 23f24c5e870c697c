#include "cli/files.h"

#include <errno.h>
#include <glob.h>

#include "analysis/analysis.h"
#include "base/diag.h"
#include "logs/beside.h"
#include "logs/read.h"
#include "recording/recording.h"

struct pairing {
	struct source *recording;
	const char *pattern;
	source_list logs;
};

/* The traced JVMs of a recording. */
struct census {
	struct event_sink sink;
	VEC(uint32_t) jvms;
};

/* Counts how many safepoints of one JVM the log is joined to. */
struct trial {
	struct event_sink filter, *analysis;
	struct sink view;
	uint32_t jvm;
	size_t joined;
};

static int list_sources(const char *const *paths, size_t count, source_list *sources)
{
	int error = 0;

	for (size_t i = 0; i < count && !error; i++)
		error = source_init(vec_push(sources), paths[i]);
	return error;
}

static void free_sources(source_list *sources)
{
	vec_each(source, sources)
		source_free(source);
	vec_free(sources);
}

static int replay_beside(struct pairing *pairing, uint32_t jvm, struct event_sink *out)
{
	struct log_beside *beside = log_beside_open(&pairing->logs, pairing->pattern, jvm, out);

	if (!beside)
		return -EINVAL;

	int error = recording_read(pairing->recording, log_beside_sink(beside));
	int log_error = log_beside_close(beside);

	return error ?: log_error;
}

static void count_jvm(struct event_sink *sink, const struct event *event)
{
	struct census *census = container_of(sink, struct census, sink);

	if (event->type == EVENT_JVM && !event->info.from_log)
		*vec_push(&census->jvms) = event->jvm;
}

static void skip_other_jvms(struct event_sink *sink, const struct event *event)
{
	struct trial *trial = container_of(sink, struct trial, filter);

	if (event->type != EVENT_JVM || event->jvm == trial->jvm)
		trial->analysis->event(trial->analysis, event);
}

static void count_joined(struct sink *view, const struct episode *safepoint)
{
	container_of(view, struct trial, view)->joined += safepoint->log_matched;
}

static int try_jvm(struct pairing *pairing, uint32_t jvm, size_t *joined)
{
	struct trial trial = {.filter.event = skip_other_jvms,
			      .view = {.wishes.endless = true, .episode = count_joined},
			      .jvm = jvm};
	struct analysis *analysis = analysis_new(&trial.view);

	trial.analysis = analysis_input(analysis);

	int error = replay_beside(pairing, jvm, &trial.filter);

	analysis_free(analysis);
	*joined = trial.joined;
	return error;
}

/* A log seldom has a PID, and then its own namespace's. So the join itself decides. */
static int choose_owner(struct pairing *pairing, const struct census *census, uint32_t *owner)
{
	size_t most = 0, joined;

	vec_each(jvm, &census->jvms) {
		int error = try_jvm(pairing, *jvm, &joined);

		if (error)
			return error;
		if (joined >= most)
			*owner = joined > most ? *jvm : 0;
		most = MAX(most, joined);
	}
	return *owner ? 0
		      : diag_fail(EINVAL, "%s fits %s of the recording's %zu JVMs",
				  pairing->pattern, most ? "more than one" : "none",
				  census->jvms.count);
}

static int find_owner(struct pairing *pairing, uint32_t *owner)
{
	struct census census = {.sink.event = count_jvm};
	int error = recording_read(pairing->recording, &census.sink);

	if (!error && census.jvms.count > 1)
		error = choose_owner(pairing, &census, owner);
	else if (!error && census.jvms.count)
		*owner = census.jvms.items[0];
	else if (!error)
		error = diag_fail(EINVAL, "the recording has no traced JVM to join %s to",
				  pairing->pattern);
	vec_free(&census.jvms);
	return error;
}

static int replay_with_log(struct source *recording, const char *pattern, struct event_sink *out)
{
	struct pairing pairing = {.recording = recording, .pattern = pattern};
	uint32_t owner = 0;
	glob_t paths;

	if (glob(pattern, GLOB_NOCHECK | GLOB_NOESCAPE, NULL, &paths))
		return diag_fail(EIO, "cannot list the files that match %s", pattern);

	int error = list_sources((const char *const *)paths.gl_pathv, paths.gl_pathc, &pairing.logs)
			    ?: source_keep(recording);

	vec_each(log, &pairing.logs)
		error = error ?: source_keep(log);
	error = error ?: find_owner(&pairing, &owner);
	error = error ?: replay_beside(&pairing, owner, out);
	free_sources(&pairing.logs);
	globfree(&paths);
	return error;
}

/* Only files that can be opened again are closed, so that there may be any number of them. */
static int refuse_recordings(source_list *sources)
{
	vec_each(source, sources) {
		int error = source_peek(source);

		if (error)
			return error;
		if (recording_is(source))
			return diag_fail(
				EINVAL,
				"%s is a recording, which is read alone: give its JVM's log with --log",
				source->name);
		if (source->rereadable)
			source_close(source);
	}
	return 0;
}

static int read_sources(source_list *sources, const char *log, struct event_sink *out)
{
	struct source *alone = sources->count == 1 ? sources->items : NULL;
	int error = alone ? source_peek(alone) : 0;

	if (error)
		return error;
	if (alone && recording_is(alone))
		return log ? replay_with_log(alone, log, out) : recording_read(alone, out);
	if (log)
		return diag_fail(
			EINVAL,
			"--log goes with a live JVM or one recording: list logs as plain arguments");
	return refuse_recordings(sources) ?: logs_read(sources, out);
}

int files_read(const char *const *paths, size_t count, const char *log, struct event_sink *out)
{
	source_list sources = {0};
	int error = list_sources(paths, count, &sources) ?: read_sources(&sources, log, out);

	free_sources(&sources);
	return error;
}
