#include "cli/moment.h"

#include <ctype.h>
#include <time.h>

#include "cli/amounts.h"
#include "recording/fields.h"

/* HH:MM[:SS[.FRACTION]]. Returns what follows it, or NULL. */
static const char *parse_clock(const char *text, struct tm *time, int64_t *fraction_ns)
{
	const char *rest = strptime(text, "%H:%M", time);

	if (!rest || *rest != ':')
		return rest;
	rest = strptime(rest, ":%S", time);
	if (!rest || (*rest != '.' && *rest != ','))
		return rest;
	for (int64_t digit_ns = NS_PER_S / 10; isdigit((unsigned char)*++rest); digit_ns /= 10)
		*fraction_ns += (*rest - '0') * digit_ns;
	return rest;
}

static bool parse_time_of_day(const char *text, int64_t *ns)
{
	struct tm time = {0};
	int64_t fraction_ns = 0;
	const char *rest = parse_clock(text, &time, &fraction_ns);

	*ns = ((time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec) * NS_PER_S + fraction_ns;
	return rest && !*rest;
}

static bool parse_date(const char *text, int64_t *ns)
{
	struct tm date = {.tm_isdst = -1}, zone = {0};
	int64_t fraction_ns = 0;
	const char *rest = strptime(text, "%Y-%m-%d", &date);

	if (rest && (*rest == 'T' || *rest == ' '))
		rest = parse_clock(rest + 1, &date, &fraction_ns);

	bool is_local = rest && !*rest;
	int day = date.tm_mday;

	if (rest && !is_local)
		rest = strptime(rest, "%z", &zone);
	if (!rest || *rest)
		return false;

	time_t seconds = is_local ? mktime(&date) : timegm(&date) - zone.tm_gmtoff;

	/* Those two turn 30 February into a day in March. */
	if (seconds < 0 || seconds >= INSTANT_MAX / NS_PER_S || date.tm_mday != day)
		return false;
	*ns = seconds * NS_PER_S + fraction_ns;
	return true;
}

bool moment_parse(const char *text, struct moment *moment)
{
	if (*text == '+' || *text == '-') {
		moment->kind = *text == '+' ? MOMENT_AFTER_START : MOMENT_BEFORE_END;
		moment->ns = parse_duration_with_unit(text + 1);
		return moment->ns >= 0;
	}
	moment->kind = strchr(text, '-') ? MOMENT_DATED : MOMENT_TIME_OF_DAY;
	return (moment->kind == MOMENT_DATED ? parse_date : parse_time_of_day)(text, &moment->ns);
}

/* That time of day, so many days after the day of `wall_ns`. Not every day has 24 hours. */
static int64_t on_day(int64_t time_of_day_ns, int64_t wall_ns, int days)
{
	time_t seconds = wall_ns / NS_PER_S;
	int of_day = (int)(time_of_day_ns / NS_PER_S);
	struct tm date;

	localtime_r(&seconds, &date);
	date.tm_mday += days;
	date.tm_hour = of_day / 3600;
	date.tm_min = of_day / 60 % 60;
	date.tm_sec = of_day % 60;
	date.tm_isdst = -1;
	return mktime(&date) * NS_PER_S + time_of_day_ns % NS_PER_S;
}

static int64_t first_after(int64_t time_of_day_ns, int64_t wall_ns)
{
	return on_day(time_of_day_ns, wall_ns, on_day(time_of_day_ns, wall_ns, 0) <= wall_ns);
}

static int64_t latest_or_nearest(int64_t time_of_day_ns, struct period whole)
{
	int64_t after = first_after(time_of_day_ns, whole.until_ns);
	int64_t before = on_day(time_of_day_ns, after, -1);

	return whole.from_ns - before <= after - whole.until_ns ? before : after;
}

static int64_t resolve(struct moment moment, struct period whole, int64_t otherwise_ns)
{
	switch (moment.kind) {
	case MOMENT_AFTER_START:
		return whole.from_ns + moment.ns;
	case MOMENT_BEFORE_END:
		return whole.until_ns - moment.ns;
	case MOMENT_TIME_OF_DAY:
		return latest_or_nearest(moment.ns, whole);
	case MOMENT_DATED:
		return moment.ns;
	default:
		return otherwise_ns;
	}
}

struct period moments_resolve(struct moment since, struct moment until, struct period whole)
{
	int64_t from_ns = resolve(since, whole, whole.from_ns);

	if (since.kind && until.kind == MOMENT_TIME_OF_DAY)
		return (struct period){from_ns, first_after(until.ns, from_ns)};
	return (struct period){from_ns, resolve(until, whole, whole.until_ns)};
}
