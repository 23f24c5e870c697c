#include "logs/records/process.h"

#include <stdlib.h>

/* Two stamps of one run agree on the date of its start to within this. */
#define ORIGIN_SLACK_NS (2 * NS_PER_S)
/* No line is written so long after a later one, or across a rotation. */
#define SETBACK_LIMIT_NS (60 * NS_PER_S)
#define ROTATION_SETBACK_LIMIT_NS (100 * NS_PER_MS)

static bool shows_restart(const struct log_process *process, const struct log_line *line,
			  bool new_file)
{
	const struct log_stamp *last = &process->last, *next = &line->stamp;
	int64_t last_ns = log_stamp_uptime(last), next_ns = log_stamp_uptime(next);

	if (line->kind == LINE_EXCLUSIVE && line->times.serial >= 0 &&
	    line->times.serial <= process->serial)
		return true;
	if (!log_stamp_has_time(last))
		return false;
	if (new_file && (process->openj9 != line_is_openj9(line) ||
			 log_stamp_clocks(last) != log_stamp_clocks(next)))
		return true;
	/* A file that overlaps the one before is that of a JVM which ran beside it. */
	if (new_file && log_stamp_time(next) < log_stamp_time(last) - ROTATION_SETBACK_LIMIT_NS)
		return true;
	if (log_stamp_origin(last) != NS_UNKNOWN && log_stamp_origin(next) != NS_UNKNOWN) {
		int64_t origin_ns = log_stamp_origin(next);
		bool moved = llabs(origin_ns - log_stamp_origin(last)) > ORIGIN_SLACK_NS;

		/* Short of these, the date was set. */
		return origin_ns > last->wall_ns || (moved && (new_file || next_ns < last_ns));
	}
	return next_ns != NS_UNKNOWN &&
	       (next_ns < last_ns / 2 || next_ns < last_ns - SETBACK_LIMIT_NS);
}

/* Rows of statistics would not count beside another log's summaries. */
static bool changes_kind(const struct log_process *process, const struct log_line *line)
{
	if (line->kind == LINE_STATISTICS)
		return process->has_summaries && !process->has_rows;
	return line->kind == LINE_SUMMARY && process->has_rows && !process->has_summaries;
}

/* Beside summaries, rows come in batches, long after their stamps. */
static bool tells_time(const struct log_process *process, const struct log_line *line)
{
	return log_stamp_has_time(&line->stamp) &&
	       !(line->kind == LINE_STATISTICS && process->has_summaries);
}

bool log_process_ended_before(const struct log_process *process, const struct log_line *line,
			      bool new_file)
{
	return (new_file && changes_kind(process, line)) ||
	       (tells_time(process, line) && shows_restart(process, line, new_file));
}

bool log_process_follow(struct log_process *process, const struct log_line *line)
{
	bool is_timed = tells_time(process, line);

	process->pid = line->stamp.pid ?: process->pid;
	process->id = line->stamp.id ?: process->id;
	if (is_timed)
		process->last = line->stamp;
	if (line->kind == LINE_EXCLUSIVE)
		process->serial = line->times.serial;
	process->openj9 = line_is_openj9(line);
	process->has_summaries |= line->kind == LINE_SUMMARY;
	process->has_rows |= line->kind == LINE_STATISTICS;
	return is_timed;
}
