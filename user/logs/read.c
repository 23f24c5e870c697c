#include "logs/read.h"

#include "logs/records/runs.h"

int logs_read(source_list *sources, struct event_sink *out)
{
	struct log_files *files;
	struct log_lines lines;
	int status = log_files_open(sources, &files);

	if (status)
		return status;

	struct log_runs *runs = log_runs_new(out);

	while ((status = log_files_read(files, &lines)) > 0)
		log_runs_add(runs, &lines);
	if (!status && !log_runs_finish(runs, log_files_notes(files), log_files_have_unread(files)))
		status = log_files_fail(files);
	log_runs_free(runs);
	log_files_close(files);
	return status;
}
