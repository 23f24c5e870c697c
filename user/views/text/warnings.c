#include "views/text/warnings.h"

#include <errno.h>
#include <inttypes.h>

#include "base/diag.h"
#include "views/text/diagnosis.h"
#include "views/text/text.h"

static void warn_each_line(const char *prefix, struct text *lines)
{
	for (char *rest = lines->length ? lines->data : NULL; rest && *rest;)
		diag_warn("%s%s", prefix, strsep(&rest, "\n"));
	text_free(lines);
}

void warn_if_stuck(struct sink *sink UNUSED, const struct episode *episode)
{
	struct text line = {0};

	if (!episode->stuck)
		return;
	text_episode_line(&line, episode, false);
	warn_each_line("pid ", &line);
}

void tell_diagnoses(const struct summary *summary)
{
	struct text lines = {0};

	text_diagnoses(&lines, summary, false);
	for (char *rest = lines.data; rest && *rest;)
		diag_info("%s", strsep(&rest, "\n"));
	text_clear(&lines);
	text_losses(&lines, summary);
	warn_each_line("", &lines);
}

int check_timestamps(int64_t untimed, bool has_timed)
{
	if (untimed && !has_timed)
		return diag_fail(ENODATA,
				 "this format needs timestamps, and the log has none: try .html");
	if (untimed)
		diag_warn("left out %" PRId64 " pause%s with no timestamp", untimed,
			  PLURAL(untimed));
	return 0;
}
