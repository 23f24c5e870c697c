/* HotSpot's messages about safepoints and handshakes. Fields go by label, never by version. */
#include "logs/syntax/safepoints.h"

#include "logs/syntax/statistics.h"

#define ADDRESS_DIGITS 16

static bool take_ns(const char **cursor, int64_t *ns)
{
	return take_number(cursor, ns) && take(cursor, " ns");
}

static bool take_seconds(const char **cursor, int64_t *ns)
{
	return take_decimal(cursor, 9, ns) && *ns <= LOG_DURATION_LIMIT && take(cursor, " seconds");
}

/* A field of some later JDK, such as "Label: 12 ns". */
static bool take_unknown_label(const char **cursor)
{
	size_t length = 0;

	while (length < 40 && ((*cursor)[length] == ' ' || (*cursor)[length] >= 'A'))
		length++;
	*cursor += length;
	return length && take(cursor, ": ");
}

static bool take_field(const char **cursor, struct line_times *times, int64_t *unknown_ns)
{
	int64_t *field, ns;

	if (take(cursor, "Time since last: ")) {
		bool negative = take(cursor, "-");

		if (!take_ns(cursor, &ns))
			return false;
		times->since_last_ns = negative ? NS_UNKNOWN : ns;
		return true;
	}
	if (take(cursor, "Reaching safepoint: "))
		field = &times->reach_ns;
	else if (take(cursor, "Cleanup: "))
		field = &times->cleanup_ns;
	else if (take(cursor, "At safepoint: "))
		field = &times->at_ns;
	else if (take(cursor, "Leaving safepoint: "))
		field = &times->leave_ns;
	else if (take(cursor, "Total: "))
		field = &times->total_ns;
	else if (take_unknown_label(cursor))
		field = NULL;
	else
		return false;

	if (!take_ns(cursor, &ns) || ns > LOG_DURATION_LIMIT)
		return false;
	if (field)
		*field = ns;
	else
		*unknown_ns = add_saturating(*unknown_ns, ns);
	return true;
}

/* JDK 13 and later: "NAME", Time since last: N ns, ..., Total: N ns[, Threads: N runnable, ...] */
static enum outcome parse_summary(struct sighting *sighting, struct log_line *line)
{
	struct line_times *times = &line->times;
	int64_t unknown_ns = 0, running;

	if (!take_quote(&sighting->at)) {
		line->kind = LINE_INITIATED;
		return take(&sighting->at, "synchronization initiated") ? PARSED : NOT_OURS;
	}
	if (!take_quoted_name(sighting))
		return DAMAGED;

	const char *at = sighting->at;

	*times = LINE_TIMES_NONE;
	while (times->total_ns == NS_UNKNOWN) {
		if (!take(&at, ", ") || !take_field(&at, times, &unknown_ns))
			return DAMAGED;
	}
	if (take(&at, ", Threads: ") && take_number(&at, &running) && take(&at, " runnable"))
		times->running = (int32_t)MIN(running, INT32_MAX);
	sighting->at = at;
	return line_times_add_up(times, unknown_ns) ? PARSED : DAMAGED;
}

/* Up to JDK 12. The total holds the time to stop, which old ones do not give. */
static enum outcome parse_stopped(struct sighting *sighting, struct log_line *line)
{
	struct line_times *times = &line->times;
	const char **at = &sighting->at;

	*times = LINE_TIMES_NONE;
	if (!take(at, " application threads were stopped: ") || !take_seconds(at, &times->total_ns))
		return DAMAGED;
	if (**at == ',' &&
	    !(take(at, ", Stopping threads took: ") && take_seconds(at, &times->reach_ns) &&
	      times->reach_ns <= times->total_ns))
		return DAMAGED;
	times->at_ns = times->total_ns - MAX(times->reach_ns, 0);
	return PARSED;
}

/* The end of a line whose start is gone: a whole one is never searched so far. */
static enum outcome parse_remnant(struct sighting *sighting, struct log_line *line UNUSED)
{
	return is_digit(*sighting->at) ? DAMAGED : NOT_OURS;
}

static enum outcome parse_entering(struct sighting *sighting, struct log_line *line UNUSED)
{
	return take_bare_name(sighting, "\"\\\r\n[,:") ? PARSED : DAMAGED;
}

/* ADDRESS [TID], or before JDK 26 ADDRESS  [0xTID] */
static bool take_thread(const char **cursor, struct line_thread *thread)
{
	const char *at = *cursor;
	uint64_t address, hex;
	int64_t tid;

	*thread = (struct line_thread){0};
	/* Nothing needs the address, and nearly all are of one width. */
	if (stands_at(at + ADDRESS_DIGITS, " [") || stands_at(at + ADDRESS_DIGITS, "  [0x"))
		at += ADDRESS_DIGITS;
	else if (!take_hex(&at, &address))
		return false;
	skip_spaces(&at);
	if (take(&at, "[0x")) {
		skip_spaces(&at);
		if (!take_hex(&at, &hex))
			return false;
		tid = (int64_t)MIN(hex, INT64_MAX);
	} else if (!take(&at, "[") || !take_digits(&at, 10, &tid)) {
		return false;
	}
	thread->tid = (int32_t)tid;
	*cursor = at;
	return tid > 0 && tid <= INT32_MAX && take(cursor, "]");
}

FLATTEN static enum outcome parse_thread(struct sighting *sighting, struct log_line *line)
{
	return take_thread(&sighting->at, &line->thread) ? PARSED : DAMAGED;
}

FLATTEN static enum outcome parse_thread_status(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;

	if (!take_thread(at, &line->thread))
		return NOT_OURS;
	if (take(at, " is now blocked")) {
		line->kind = LINE_NOTICED;
		return PARSED;
	}
	line->thread.calls_back = take(at, " State: _call_back");
	line->thread.each_pass = line->thread.calls_back || take(at, " State: _running");
	return line->thread.each_pass || take(at, " is still running") ? PARSED : NOT_OURS;
}

static enum poll_kind take_poll_kind(const char **cursor)
{
	if (take(cursor, "loop"))
		return POLL_LOOP;
	return take(cursor, "return") ? POLL_RETURN : POLL_UNKNOWN;
}

static enum outcome parse_poll(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;

	if (!take_thread(at, &line->thread) || !take(at, ", pc = 0x") ||
	    !take_hex(at, &line->thread.poll_pc) || !take(at, " ("))
		return DAMAGED;
	line->thread.poll_kind = take_poll_kind(at);
	return PARSED;
}

static enum outcome parse_anonymous_poll(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;

	line->thread = (struct line_thread){.poll_kind = take_poll_kind(at)};
	return take(at, " exception at pc = 0x") && take_hex(at, &line->thread.poll_pc) ? PARSED
											: DAMAGED;
}

static enum outcome parse_handshake(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;
	int64_t count;

	if (!take_quote(at) || !take_quoted_name(sighting) || !take(at, ", Targeted threads: "))
		return NOT_OURS;
	line->times = LINE_TIMES_NONE;
	while (take_number(at, &count) && take(at, ", ")) {
		if (take(at, "Total completion time: "))
			return take_ns(at, &line->times.total_ns) &&
					       line->times.total_ns <= LOG_DURATION_LIMIT
				       ? PARSED
				       : DAMAGED;
		if (!take_unknown_label(at))
			break;
	}
	return DAMAGED;
}

static enum outcome parse_dropped(struct sighting *sighting, struct log_line *line)
{
	return find_number_before(sighting, &line->messages) ? PARSED : NOT_OURS;
}

/* ACTIVITY:   Nms / N events */
static enum outcome parse_linking(struct sighting *sighting, struct log_line *line)
{
	static const char *const activities[] = {
		"clinit",	"link methods",	   "method adapters", "invokedynamic",
		"invokehandle", "CP_MethodHandle", "CP_MethodType",
	};
	int64_t ms;

	if (!take_number(&sighting->at, &line->linking.count) || !take(&sighting->at, " events") ||
	    !find_number_before(sighting, &ms))
		return NOT_OURS;
	line->linking.ns = ms * NS_PER_MS;

	const char *end = sighting->message;

	while (end > sighting->floor && end[-1] == ' ')
		end--;
	for (size_t i = 0; i < ARRAY_SIZE(activities); i++) {
		size_t length = strlen(activities[i]);

		if ((size_t)(end - sighting->floor) > length && end[-1] == ':' &&
		    !memcmp(end - 1 - length, activities[i], length)) {
			sighting->name = sighting->message = end - 1 - length;
			sighting->name_length = length;
			return PARSED;
		}
	}
	return NOT_OURS;
}

static bool take_version(struct sighting *sighting)
{
	return is_digit(*sighting->at) && take_name(sighting, " )\n") &&
	       sighting->name_length < 100;
}

static enum outcome parse_started(struct sighting *sighting, struct log_line *line UNUSED)
{
	const char **at = &sighting->at;

	return take_version(sighting) && (take(at, " (release)") || take(at, " (fastdebug)"))
		       ? PARSED
		       : NOT_OURS;
}

/* JRE (VERSION), or Azul's JRE (PRODUCT) (VERSION) */
static enum outcome parse_version(struct sighting *sighting, struct log_line *line UNUSED)
{
	if (!is_digit(*sighting->at) && !(take_name(sighting, ")\n") && take(&sighting->at, ") (")))
		return NOT_OURS;
	return take_version(sighting) && take(&sighting->at, ")") ? PARSED : NOT_OURS;
}

const struct syntax safepoint_syntax[] = {
	{"Safepoint ", "Safe", LINE_SUMMARY, parse_summary, 0},
	{"Total time for which", "Tota", LINE_SUMMARY, parse_stopped, 0},
	{"At safepoint: ", "At s", LINE_DAMAGED, parse_remnant, 0},
	{"Stopping threads took: ", "Stop", LINE_DAMAGED, parse_remnant, 0},
	{"Entering safepoint region: ", "Ente", LINE_ENTERING, parse_entering, 0},
	{" [  ", "[  ", LINE_STATISTICS, parse_statistics, 0},
	{"Checking thread status", "Chec", LINE_PASS, NULL, 0},
	{"Disarming safepoint", "Disa", LINE_DISARMING, NULL, 0},
	{"Thread 0x", "Thre", LINE_RUNNING, parse_thread_status, 0},
	{"Thread: 0x", "Thre", LINE_RUNNING, parse_thread_status, 0},
	{"Blocking thread 0x", "Bloc", LINE_BLOCKING, parse_thread, 0},
	{"Unblocking thread 0x", "Unbl", LINE_UNBLOCKING, parse_thread, 0},
	{"Polling page exception: thread = 0x", "Poll", LINE_POLL, parse_poll, 0},
	{"... found polling page ", "... ", LINE_POLL, parse_anonymous_poll, 0},
	{"Handshake ", "Hand", LINE_HANDSHAKE, parse_handshake, 0},
	{" messages dropped due to async logging", "sync", LINE_DROPPED, parse_dropped, 0},
	{"ms / ", "ms /", LINE_LINKING, parse_linking, 0},
	{"Version: ", "Vers", LINE_STARTED, parse_started, 0},
	{" JRE (", "JRE ", LINE_VERSION, parse_version, 0},
	{0},
};
