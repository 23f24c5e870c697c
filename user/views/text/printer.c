#include "views/text/printer.h"

#include <time.h>
#include <unistd.h>

#include "views/json/json.h"
#include "views/text/text.h"

bool wants_colour(FILE *out)
{
	const char *refusal = getenv("NO_COLOR");

	return isatty(fileno(out)) && !(refusal && *refusal) && !same_text(getenv("TERM"), "dumb");
}

void printer_write(struct printer *printer)
{
	fwrite_unlocked(text_str(&printer->pending), 1, printer->pending.length, printer->out);
	text_clear(&printer->pending);
}

static void on_start(struct sink *sink, const struct trace_start *start)
{
	struct printer *printer = printer_of(sink);

	printer->start = *start;
	printer->colour = wants_colour(printer->out);
	if (printer->json)
		json_header(&printer->pending, start);
	printer_write(printer);
}

static void on_jvm(struct sink *sink, const struct jvm_info *jvm)
{
	struct printer *printer = printer_of(sink);

	if (printer->json)
		json_jvm(&printer->pending, jvm);
	printer_write(printer);
}

void printer_init(struct printer *printer, bool json)
{
	printer->json = json;
	printer->sink.start = on_start;
	printer->sink.jvm = on_jvm;
}

void printer_finish(struct printer *printer, const struct summary *summary)
{
	if (printer->json) {
		json_summary(&printer->pending, summary);
	} else {
		text_losses(&printer->pending, summary);
		vec_each(note, &summary->notes)
			text_advice(&printer->pending, "", *note, false);
	}
	printer_write(printer);
	text_free(&printer->pending);
}

void printer_add_time(struct printer *printer, int64_t since_start_ns, bool with_date)
{
	int64_t wall_ns = printer->start.wall_ns + since_start_ns;
	time_t seconds = wall_ns / NS_PER_S;
	struct text *out = &printer->pending;
	struct tm date;

	if (printer->start.wall_ns == NS_UNKNOWN || !localtime_r(&seconds, &date))
		return text_addf(out, "%+12.3f", (double)since_start_ns / NS_PER_S);
	text_addf(out, "%02d:%02d:%02d.%03d", date.tm_hour, date.tm_min, date.tm_sec,
		  (int)(wall_ns % NS_PER_S / NS_PER_MS));
	if (with_date)
		text_addf(out, " %s on %d-%02d-%02d", date.tm_zone, date.tm_year + 1900,
			  date.tm_mon + 1, date.tm_mday);
}
