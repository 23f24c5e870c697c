#include "views/words/names.h"

#include <time.h>

#include "views/words/homes.h"

void words_mounted(struct text *out, const char *name)
{
	if (!name)
		return;
	text_add(out, ", carrying virtual thread \"");
	text_add_printable(out, name);
	text_add(out, "\",");
}

void words_thread(struct text *out, const char *name, int32_t tid)
{
	if (name) {
		text_add(out, "\"");
		text_add_printable(out, name);
		text_add(out, "\"");
	}
	if (tid)
		text_addf(out, name ? " (tid %d)" : "tid %d", tid);
	else if (!name)
		text_add(out, "a thread");
}

void words_frame(struct text *out, const struct frame *frame)
{
	text_add_printable(out, frame->name);
	if (frame->line > 0)
		text_addf(out, ":%d", frame->line);
	if (frame->kind == FRAME_COMPILED && frame->tier)
		text_add(out, frame->tier == TIER_C2 ? " (C2)" : " (C1)");
	else if (frame->kind == FRAME_INTERPRETED)
		text_add(out, " (interpreted)");
	else if (frame->kind == FRAME_INLINED)
		text_add(out, " (inlined)");
	else if (frame->kind == FRAME_STUB)
		text_add(out, " (stub)");
}

void words_process(struct text *out, const char *name, int32_t pid)
{
	text_add_printable(out, name);
	if (pid > 0)
		text_addf(out, " (pid %d)", pid);
}

void words_jvm(struct text *out, const struct jvm_info *jvm)
{
	struct process_names names = jvm_info_names(jvm);

	words_process(out, jvm->main ?: "The JVM", jvm->pid);
	words_home(out, &names);
}

void words_date(struct text *out, int64_t wall_ns, bool with_zone)
{
	time_t seconds = wall_ns / NS_PER_S;
	struct tm date;

	if (!localtime_r(&seconds, &date))
		return;
	if (with_zone)
		text_addf(out, " %s", date.tm_zone);
	text_addf(out, " on %d-%02d-%02d", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
}

bool words_time_of_day(struct text *out, int64_t wall_ns, bool to_the_ms, bool with_date)
{
	time_t seconds = wall_ns / NS_PER_S;
	struct tm date;

	if (wall_ns < 0 || !localtime_r(&seconds, &date))
		return false;
	text_addf(out, "%02d:%02d:%02d", date.tm_hour, date.tm_min, date.tm_sec);
	if (to_the_ms)
		text_addf(out, ".%03d", (int)(wall_ns % NS_PER_S / NS_PER_MS));
	if (with_date)
		words_date(out, wall_ns, true);
	return true;
}

void words_share(struct text *out, double share)
{
	if (share > 0 && share < 0.0005)
		text_add(out, "under 0.1%");
	else
		text_addf(out, share > 0 && share < 0.0995 ? "%.1f%%" : "%.0f%%", 100 * share);
}
