#include "cli/session.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "base/clock.h"
#include "base/diag.h"
#include "capture/capture.h"
#include "cli/log_source.h"
#include "cli/output.h"
#include "flight/recorder.h"
#include "recording/recording.h"

struct session {
	struct event_sink input;
	struct event_sink *analysis;
	struct event_sink *saver; /* NULL, or the input of one of these two */
	struct recording_writer *recording;
	struct flight_recorder *recorder;
	struct output output;
	bool from_files;
	bool outlives_recording;
};

/* A log has no ticks to cut segments at, and may have no dates to name them after. */
static void refuse_to_keep_a_log(struct session *session)
{
	diag_error("--keep is for traces, and this source is a log: record it into one file");
	output_close(&session->output, false);
	exit(EXIT_FAILED);
}

static void on_event(struct event_sink *input, const struct event *event)
{
	struct session *session = container_of(input, struct session, input);

	if (event->type == EVENT_START && session->recorder && !event->start.live)
		refuse_to_keep_a_log(session);
	if (event->type == EVENT_NOTE)
		diag_warn("%s", event->note.text);
	if (session->saver)
		session->saver->event(session->saver, event);
	session->analysis->event(session->analysis, event);
	if (event->type != EVENT_TICK)
		return;

	bool is_writable = output_flush(&session->output);

	/* The input may be a pipe that never ends, and there is nothing to detach or to save. */
	if (!is_writable && session->from_files && !session->saver)
		exit(output_close(&session->output, true) ? EXIT_FAILED : EXIT_DONE);
	if (!is_writable || (session->recording && !session->outlives_recording &&
			     recording_error(session->recording)))
		capture_interrupt(false);
}

/*
 * `timeout` and `sudo` may send one request twice. A later one is from somebody who will not wait.
 */
static void on_interrupt(int signal UNUSED, siginfo_t *info, void *context UNUSED)
{
	static int64_t first_ns;
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (first_ns && now_ns - first_ns > NS_PER_S)
		_exit(EXIT_FAILED);
	first_ns = first_ns ?: now_ns;
	/*
	 * The terminal's Ctrl-C reaches a launched program too, whose exit is then worth waiting
	 * for.
	 */
	capture_interrupt(info->si_code != SI_KERNEL);
}

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

static void catch_interrupts(int flags)
{
	struct sigaction action = {.sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO | flags};

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	if (!is_ignored(SIGHUP))
		sigaction(SIGHUP, &action, NULL);
}

static int read_files(const struct options *options, struct event_sink *out)
{
	struct stat status;

	/* Interrupting the read of a pipe ends it, and gives the result so far. */
	vec_each(path, &options->files) {
		if (same_text(*path, "-") || (!stat(*path, &status) && S_ISFIFO(status.st_mode)))
			catch_interrupts(0);
	}
	return selection_read(&options->selection, options->files.items, options->files.count,
			      options->log, out);
}

static struct capture_plan plan_capture(const struct options *options)
{
	return (struct capture_plan){
		.pids = options->pids.items,
		.pid_count = options->pids.count,
		.all = options->all,
		.scope = options->scope,
		.program = options->program,
		.duration_ns = options->duration_ns,
		.log = options->log,
		.logs = &followed_logs,
		.buffer_bytes = options->buffer_bytes,
		.stall_threshold_ns = options->stall_threshold_ns,
		.sample_tiers = options->sample_tiers,
		.reports_health = options->reports_health,
	};
}

static int start_saving(struct session *session, const struct options *options)
{
	int error = options->keep_bytes ? flight_recorder_open(options->record, options->keep_bytes,
							       &session->recorder)
					: recording_create(options->record, &session->recording);

	if (!error)
		session->saver = session->recorder ? flight_recorder_sink(session->recorder)
						   : recording_sink(session->recording);
	return error;
}

/* One line of a program's would spoil these. They have a descriptor of their own by now. */
static void keep_program_off_stdout(const struct options *options)
{
	if (same_text(options->record, "-") || (options->format && same_text(options->output, "-")))
		dup2(STDERR_FILENO, STDOUT_FILENO);
}

int session_run(const struct options *options, struct sink *view, FILE **out)
{
	struct session session = {.input.event = on_event,
				  .from_files = options->files.count,
				  .outlives_recording = options->reports_health};
	struct capture_plan plan = plan_capture(options);
	struct capture *capture = NULL;
	int error, program_status = 0;

	if (output_open(&session.output, options))
		return EXIT_FAILED;
	*out = session.output.file;
	view->wishes.logged_stall_ns = options->stall_threshold_ns ?: INT64_MAX;

	struct analysis *analysis = analysis_new(view);

	session.analysis = analysis_input(analysis);
	error = options->record ? start_saving(&session, options) : 0;
	if (!error && session.from_files) {
		error = read_files(options, &session.input);
	} else if (!error) {
		plan.program_ignores_interrupts = is_ignored(SIGINT);
		catch_interrupts(SA_RESTART);
		keep_program_off_stdout(options);
		error = capture_run(&plan, &session.input, &capture);
	}
	bool failed = recording_close(session.recording) || flight_recorder_close(session.recorder);

	/*
	 * A diagnosis is worth having even if its recording broke off; a closing count would
	 * mislead.
	 */
	if (!error && !(failed && view->wishes.endless))
		error = analysis_finish(analysis);

	failed |= output_close(&session.output, !error) || error;
	if (capture)
		program_status = capture_close(capture);
	analysis_free(analysis);
	return failed ? EXIT_FAILED : program_status;
}
