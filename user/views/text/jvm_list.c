#include "views/text/jvm_list.h"

#include <stdio.h>

#include "views/text/text.h"
#include "views/words/homes.h"

#define MAX_VERSION_WIDTH 22
#define MAX_MAIN_WIDTH 44
#define GAP "  "

/* The last column is never cut. */
struct layout {
	int version, main;
	bool has_homes;
};

static int widen(int width, const char *text, int most)
{
	return MAX(width, (int)strnlen(text ?: "", most));
}

static struct layout lay_out(const struct jvm_info *const *jvms, size_t count)
{
	struct layout layout = {.version = strlen("VERSION"), .main = strlen("MAIN")};
	struct text home = {0};

	for (size_t i = 0; i < count; i++) {
		layout.version = widen(layout.version, jvms[i]->version, MAX_VERSION_WIDTH);
		layout.main = widen(layout.main, jvms[i]->main, MAX_MAIN_WIDTH);
		words_whole_home(&home, jvms[i]);
	}
	layout.has_homes = home.length;
	text_free(&home);
	return layout;
}

static void add_cells(struct text *out, struct layout layout, const char *version, const char *main)
{
	char start[MAX_VERSION_WIDTH + 1];

	/* The number comes first, and a vendor's suffix matters less. */
	snprintf(start, sizeof(start), "%s", version);
	text_cell(out, start, layout.version);
	text_add(out, GAP);
	if (!layout.has_homes)
		return text_add_printable(out, main);
	text_cell(out, main, layout.main);
	text_add(out, GAP);
}

static void add_row(struct text *out, struct layout layout, const struct jvm_info *jvm)
{
	text_addf(out, "%-8d %-9s" GAP, jvm->pid, jvm->traceable ? "yes" : "no");
	add_cells(out, layout, jvm->version ?: "-", jvm->main ?: "-");

	size_t start = out->length;

	words_whole_home(out, jvm);
	text_add(out, layout.has_homes && out->length == start ? "-\n" : "\n");
}

static bool has_limit(const struct jvm_info *jvm, const char *limit)
{
	for (size_t i = 0; i < jvm->limit_count; i++)
		if (same_text(jvm->limits[i], limit))
			return true;
	return false;
}

/* Only for the first JVM that has it. */
static void add_limit(struct text *out, const struct jvm_info *const *jvms, size_t count,
		      size_t first, const char *limit)
{
	size_t sharing = 0;

	for (size_t i = 0; i < count; i++) {
		if (i < first && has_limit(jvms[i], limit))
			return;
		sharing += has_limit(jvms[i], limit);
	}
	text_add(out, "\n");
	if (sharing == count && count > 1)
		text_add(out, "All of them");
	else
		for (size_t i = first; i < count; i++)
			if (has_limit(jvms[i], limit))
				text_addf(out, i == first ? "pid %d" : ", %d", jvms[i]->pid);
	text_add(out, ":\n");
	text_advice(out, GAP, limit, false);
}

void text_jvm_list(struct text *out, const struct jvm_info *const *jvms, size_t count)
{
	struct layout layout = lay_out(jvms, count);

	if (!count)
		return;
	text_addf(out, "%-8s %-9s" GAP, "PID", "TRACEABLE");
	add_cells(out, layout, "VERSION", "MAIN");
	text_add(out, layout.has_homes ? "RUNS IN\n" : "\n");
	for (size_t i = 0; i < count; i++)
		add_row(out, layout, jvms[i]);
	for (size_t i = 0; i < count; i++)
		for (size_t limit = 0; limit < jvms[i]->limit_count; limit++)
			add_limit(out, jvms, count, i, jvms[i]->limits[limit]);
}
