/* The screen of `top`: a table of JVMs, or the diagnosis of one. Zero-initialise one to start. */
#pragma once

#include "base/text.h"
#include "model/summary.h"

struct screen_size {
	int rows, columns;
};

enum key {
	KEY_NONE,
	KEY_OTHER,
	KEY_UP,
	KEY_DOWN,
	KEY_OPEN,
	KEY_BACK,
	KEY_QUIT,
};

struct screen {
	bool colour;
	/* The JVM under the cursor, which follows it when the order changes. 0: the worst. */
	uint32_t selected;
	bool shows_diagnosis;
	int scrolled; /* lines of it */
};

/* What it shows. */
struct standings {
	struct jvm_summary *const *jvms; /* the worst first */
	size_t count;
	const char *title;
	const char *message; /* may be empty */
};

void screen_press(struct screen *screen, enum key key, const struct standings *standings);
/* Appends what redraws all of it. */
void screen_draw(struct text *out, struct screen *screen, const struct standings *standings,
		 struct screen_size size);
