#include "cli/files.h"

#include <errno.h>
#include <glob.h>

#include "analysis/log_owner.h"
#include "base/diag.h"
#include "logs/beside.h"
#include "logs/read.h"
#include "recording/merge.h"
#include "recording/recording.h"

struct pairing {
	struct log_pairing trials;
	struct source *recording;
	const char *pattern;
	source_list logs;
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

static int replay(struct log_pairing *trials, uint32_t jvm, struct event_sink *out)
{
	struct pairing *pairing = container_of(trials, struct pairing, trials);

	if (!jvm)
		return recording_read(pairing->recording, out);

	struct log_beside *beside = log_beside_open(&pairing->logs, pairing->pattern, jvm, out);

	if (!beside)
		return -EINVAL;

	int error = recording_read(pairing->recording, log_beside_sink(beside));
	int log_error = log_beside_close(beside);

	return error ?: log_error;
}

static int replay_beside_owner(struct pairing *pairing, struct event_sink *out)
{
	struct log_owner owner;
	int error = log_owner_find(&pairing->trials, &owner);

	if (error)
		return error;
	if (!owner.candidates)
		return diag_fail(EINVAL, "the recording has no traced JVM to join %s to",
				 pairing->pattern);
	if (!owner.jvm)
		return diag_fail(EINVAL, "%s fits %s of the recording's %zu JVMs", pairing->pattern,
				 owner.joined ? "more than one" : "none", owner.candidates);
	return replay(&pairing->trials, owner.jvm, out);
}

static int replay_with_log(struct source *recording, const char *pattern, struct event_sink *out)
{
	struct pairing pairing = {
		.trials.replay = replay, .recording = recording, .pattern = pattern};
	glob_t paths;

	if (glob(pattern, GLOB_NOCHECK | GLOB_NOESCAPE, NULL, &paths))
		return diag_fail(EIO, "cannot list the files that match %s", pattern);

	int error = list_sources((const char *const *)paths.gl_pathv, paths.gl_pathc, &pairing.logs)
			    ?: source_keep(recording);

	vec_each(log, &pairing.logs)
		error = error ?: source_keep(log);
	error = error ?: replay_beside_owner(&pairing, out);
	free_sources(&pairing.logs);
	globfree(&paths);
	return error;
}

/* Only files that can be opened again are closed, so that there may be any number of them. */
static int find_recordings(source_list *sources, const struct source **recording,
			   const struct source **other)
{
	vec_each(source, sources) {
		int error = source_peek(source);

		if (error)
			return error;
		*(recording_is(source) ? recording : other) = source;
		if (source->rereadable)
			source_close(source);
	}
	return 0;
}

static int read_several(source_list *sources, struct event_sink *out)
{
	const struct source *recording = NULL, *other = NULL;
	int error = find_recordings(sources, &recording, &other);

	if (!error && recording && other)
		return diag_fail(EINVAL,
				 "%s is a recording, and %s is not: give a JVM's log with --log",
				 recording->name, other->name);
	return error ?: recording ? recordings_merge(sources, out) : logs_read(sources, out);
}

int files_read_sources(source_list *sources, const char *log, struct event_sink *out)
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
	return read_several(sources, out);
}

int files_read(const char *const *paths, size_t count, const char *log, struct event_sink *out)
{
	source_list sources = {0};
	int error = list_sources(paths, count, &sources) ?: files_read_sources(&sources, log, out);

	free_sources(&sources);
	return error;
}
