#include <inttypes.h>

#include "base/diag.h"
#include "base/text.h"
#include "cli/session.h"
#include "views/text/warnings.h"

static int say_what_was_saved(struct sink *sink UNUSED, const struct summary *summary)
{
	diag_info("Recorded %" PRId64 " safepoint%s, %" PRId64 " slow; %" PRId64
		  " more in part; %" PRId64 " events lost.",
		  summary_pauses(summary)->count, PLURAL(summary_pauses(summary)->count),
		  summary_pauses(summary)->abnormal, summary_pauses(summary)->incomplete,
		  summary->lost_events);
	return 0;
}

int command_record(const struct options *options)
{
	struct sink view = {
		.wishes.endless = true, .episode = warn_if_stuck, .end = say_what_was_saved};
	struct options saving = *options;
	FILE *unused;

	if (!options->output == !options->record) {
		diag_error(
			"record needs one file to write: whystw record SOURCE -o FILE, or -o DIR --keep SIZE");
		return EXIT_USAGE;
	}
	saving.record = options->output ?: options->record;
	saving.output = "/dev/null"; /* it prints nothing, so stdout may be closed */
	return session_run(&saving, &view, &unused);
}
