#include "views/text/printer.h"

#include <unistd.h>

#include "views/json/json.h"
#include "views/json/origin.h"
#include "views/text/text.h"
#include "views/words/names.h"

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
	if (printer->json) {
		json_header(&printer->pending, start);
		printer_add_origin(printer, NULL, 0);
	}
	printer_write(printer);
}

static void on_tick(struct sink *sink, int64_t now_ns, const struct summary *so_far UNUSED)
{
	printer_of(sink)->now_ns = now_ns;
}

static void on_jvm(struct sink *sink, const struct jvm_info *jvm)
{
	struct printer *printer = printer_of(sink);

	if (printer->json) {
		json_jvm(&printer->pending, jvm);
		printer_add_origin(printer, NULL, printer->now_ns);
	}
	printer_write(printer);
}

void printer_init(struct printer *printer, bool json)
{
	printer->json = json;
	printer->sink.start = on_start;
	printer->sink.jvm = on_jvm;
	printer->sink.tick = on_tick;
}

void printer_finish(struct printer *printer, const struct summary *summary)
{
	if (printer->json) {
		vec_each(jvm, &summary->jvms)
			json_diagnosis(&printer->pending, &(*jvm)->diagnosis);
		json_summary(&printer->pending, summary);
		printer_add_origin(printer, NULL, MAX(summary->duration_ns, 0));
	} else {
		text_losses(&printer->pending, summary);
		vec_each(note, &summary->notes)
			text_advice(&printer->pending, "", *note, false);
	}
	printer_write(printer);
	text_free(&printer->pending);
}

int64_t printer_wall_ns(const struct printer *printer, int64_t since_start_ns)
{
	int64_t wall_ns = printer->start.wall_ns;

	if (wall_ns < 0 || __builtin_add_overflow(wall_ns, since_start_ns, &wall_ns))
		return NS_UNKNOWN;
	return wall_ns;
}

void printer_add_origin(struct printer *printer, const struct jvm_info *jvm, int64_t since_start_ns)
{
	json_add_origin(&printer->pending, jvm, printer_wall_ns(printer, since_start_ns));
}

void printer_add_time(struct printer *printer, int64_t since_start_ns)
{
	if (printer->start.wall_ns == NS_UNKNOWN ||
	    !words_time_of_day(&printer->pending, printer->start.wall_ns + since_start_ns, true,
			       false))
		text_addf(&printer->pending, "%+12.3f", (double)since_start_ns / NS_PER_S);
}
