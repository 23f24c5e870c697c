#include "logs/syntax/stamp.h"

#include <time.h>

#include "logs/syntax/cursor.h"

/* No JVM has been up for 30 years, and no log is older than 2001: milliseconds tell which. */
#define EARLIEST_WALL_MS INT64_C(1000000000000)
#define LATEST_WALL_MS INT64_C(4102444800000)
/* A zone changes only at a quarter of an hour. */
#define ZONE_STEP_S 900

/* -1 unless they are digits. */
static int two_digits(const char *at)
{
	return is_digit(at[0]) && is_digit(at[1]) ? (at[0] - '0') * 10 + at[1] - '0' : -1;
}

static bool read_minute(const char *at, struct date_cache *cache)
{
	if (cache->text[0] && !memcmp(at, cache->text, sizeof(cache->text)))
		return true;
	if (at[4] != '-' || at[7] != '-' || (at[10] != 'T' && at[10] != ' ') || at[13] != ':')
		return false;

	struct tm parts = {
		.tm_year = two_digits(at) * 100 + two_digits(at + 2) - 1900,
		.tm_mon = two_digits(at + 5) - 1,
		.tm_mday = two_digits(at + 8),
		.tm_hour = two_digits(at + 11),
		.tm_min = two_digits(at + 14),
	};

	if (two_digits(at + 2) < 0 || parts.tm_year < 71 || parts.tm_year > 199 ||
	    parts.tm_mon < 0 || parts.tm_mon > 11 || parts.tm_mday < 1 || parts.tm_hour < 0 ||
	    parts.tm_min < 0)
		return false;
	memcpy(cache->text, at, sizeof(cache->text));
	cache->seconds = timegm(&parts);
	return true;
}

/* Seconds east of UTC; 0 where none is given. */
static int take_zone(const char **cursor)
{
	const char *at = *cursor;

	if (take(cursor, "Z") || (*at != '+' && *at != '-'))
		return 0;

	const char *minutes = at + 3 + (at[3] == ':');

	if (two_digits(at + 1) < 0 || two_digits(minutes) < 0)
		return 0;
	*cursor = minutes + 2;
	return (*at == '-' ? -60 : 60) * (two_digits(at + 1) * 60 + two_digits(minutes));
}

bool take_date(const char **cursor, struct date_cache *cache, int64_t *wall_ns)
{
	const char *at = *cursor;
	int64_t fraction = 0;

	if (at[16] != ':' || two_digits(at + 17) < 0 || !read_minute(at, cache))
		return false;

	int64_t seconds = cache->seconds + two_digits(at + 17);

	at += 19;
	if ((*at == '.' || *at == ',') && is_digit(at[1])) {
		at++;
		take_fraction(&at, 9, &fraction);
	}
	*wall_ns = (seconds - take_zone(&at)) * NS_PER_S + fraction;
	*cursor = at;
	return true;
}

bool take_local_date(const char **cursor, struct date_cache *cache, int64_t *wall_ns)
{
	if (!take_date(cursor, cache, wall_ns))
		return false;

	time_t seconds = *wall_ns / NS_PER_S;
	struct tm parts;

	if (seconds / ZONE_STEP_S != cache->quarter && gmtime_r(&seconds, &parts)) {
		parts.tm_isdst = -1;
		cache->zone = seconds - mktime(&parts);
		cache->quarter = seconds / ZONE_STEP_S;
	}
	*wall_ns -= cache->zone * NS_PER_S;
	return true;
}

static void set_own_wall(struct log_stamp *stamp, int64_t wall_ns)
{
	stamp->wall_ns = wall_ns;
	stamp->relayed = false;
}

/* Decorators come in one fixed order: timenanos before uptimenanos, and pid before tid. */
static void read_numeric_decorator(const char **cursor, struct log_stamp *stamp)
{
	const char *at = *cursor;
	int64_t value, fraction;

	if (!take_number(&at, &value))
		return;
	if (*at == '.' || *at == ',') {
		at++;
		if (value < NS_PER_S && take_fraction(&at, 9, &fraction) && take(&at, "s"))
			stamp->uptime_ns = value * NS_PER_S + fraction;
	} else if (take(&at, "ms")) {
		if (value < EARLIEST_WALL_MS)
			stamp->uptime_ns = value * NS_PER_MS;
		else if (value < LATEST_WALL_MS)
			set_own_wall(stamp, value * NS_PER_MS);
	} else if (take(&at, "ns")) {
		stamp->exact_uptime = stamp->nanos != NS_UNKNOWN;
		*(stamp->exact_uptime ? &stamp->uptime_ns : &stamp->nanos) = value;
	} else if (value <= INT32_MAX && take(&at, "]:")) {
		stamp->pid = (int32_t)value; /* syslog's "java[1234]:" */
		at -= 2;
	} else if (value <= INT32_MAX && (*at == ']' || *at == ' ')) {
		if (stamp->id)
			stamp->pid = stamp->id;
		stamp->id = (int32_t)value;
	}
	*cursor = at;
}

/* Each of these returns where the next field starts. */

static const char *read_decorator(const char *at, const char *message, struct date_cache *cache,
				  struct log_stamp *stamp)
{
	int64_t wall_ns;

	if (is_digit(*at)) {
		if (at[4] == '-' && take_date(&at, cache, &wall_ns))
			set_own_wall(stamp, wall_ns);
		else
			read_numeric_decorator(&at, stamp);
	}
	if (*at == ']' || at >= message)
		return at + 1;
	/* Only the tags come after the level. */
	if (log_stamp_has_time(stamp) && !stamp->relayed &&
	    (take(&at, "info]") || take(&at, "info ") || take(&at, "trace]")))
		return message;

	const char *close = memchr(at, ']', message - at);

	return close ? close + 1 : message;
}

/* JDK 8 writes "DATE: UPTIME: ". Any other date is a collector's. NULL if it is neither. */
static const char *read_bare_stamp(const char *at, struct date_cache *cache,
				   struct log_stamp *stamp)
{
	int64_t ns;

	if (at[4] == '-' && take_date(&at, cache, &ns)) {
		stamp->relayed = *at != ':' && (stamp->relayed || stamp->wall_ns == NS_UNKNOWN);
		stamp->wall_ns = ns;
		return at;
	}

	const char *start = at;

	if (!take_decimal(&at, 9, &ns) || *at != ':' || at - start < 5 || is_digit(at[-4]) ||
	    !is_digit(at[-3]) || !is_digit(at[-2]))
		return NULL;
	stamp->uptime_ns = ns;
	return at;
}

static const char *skip_word(const char *at, const char *message)
{
	do
		at++;
	while (at < message && *at != ' ' && *at != '[' && *at != '"' && *at != '\t');
	return at;
}

bool log_stamp_parse_nanos(const char *line, const char *message, struct log_stamp *stamp)
{
	const char *at = line + 1;
	int64_t ns;

	if (message - line < (ptrdiff_t)sizeof("[ns] ") || !stands_at(message - 4, "ns] ") ||
	    *line != '[' || !take_number(&at, &ns) || at != message - 4)
		return false;
	stamp->nanos = ns;
	return true;
}

NOINLINE void log_stamp_parse(const char *line, const char *message, struct date_cache *cache,
			      struct log_stamp *stamp)
{
	bool bare = false;

	for (const char *at = line, *next; at < message; at = next) {
		if (*at == '[' && !bare) {
			next = read_decorator(at + 1, message, cache, stamp);
			continue;
		}
		if (*at == ' ' || *at == ':' || *at == '"' || *at == '\t') {
			next = at + 1;
			continue;
		}
		if (is_digit(*at) && (next = read_bare_stamp(at, cache, stamp))) {
			bare = !stamp->relayed || stamp->uptime_ns != NS_UNKNOWN;
			continue;
		}
		/* -XX:+PrintGCID */
		if (bare && *at == '#') {
			next = skip_word(at, message);
			continue;
		}
		/* Text follows those stamps, so they belong to a line that this one broke into. */
		if (bare) {
			stamp->uptime_ns = NS_UNKNOWN;
			stamp->wall_ns = stamp->relayed ? stamp->wall_ns : NS_UNKNOWN;
			bare = false;
		}
		next = *at == '[' ? at : skip_word(at, message);
	}
}
