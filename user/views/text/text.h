/* Results for a terminal. Each call appends whole lines. */
#pragma once

#include "base/text.h"
#include "model/summary.h"

enum style {
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_ALARM,
	STYLE_ADVICE,
	STYLE_PLAIN,
};

/* Appends nothing without `colour`. */
void text_style(struct text *out, enum style style, bool colour);
/* Printable, and padded to a width. */
void text_column(struct text *out, const char *name, int width);
/* The same, but one that is too long loses its start. */
void text_cell(struct text *out, const char *name, int width);

/* As `trace` prints it. */
void text_episode_line(struct text *out, const struct episode *episode, bool colour);
/* With its verdicts, stack and advice, and the threads that an open one still waits for. */
void text_episode_block(struct text *out, const struct episode *episode, bool with_advice,
			bool colour);
/* The advice that its block would give, with no line end. */
void text_episode_advice(struct text *out, const struct episode *episode);
void text_advice(struct text *out, const char *indent, const char *advice, bool colour);
void text_finding(struct text *out, const struct finding *finding, bool colour);
/* "pid 4100  Ledger  JDK 17.0.15  pod checkout-7d9" */
void text_jvm(struct text *out, const struct jvm_info *jvm);
/* What was lost, cut or damaged; nothing if all is whole. */
void text_losses(struct text *out, const struct summary *summary);
