/*
 * The whole of the terminal on stdin and stdout, for `top`. It uses only the sequences that every
 * VT100's descendant knows, so it needs no terminfo.
 */
#pragma once

#include "base/text.h"
#include "views/text/screen.h"

/* Whether both are a terminal that can be drawn on, with this process in its foreground. */
bool terminal_is_usable(void);
/* Until terminal_leave(), what goes to stderr there is held back. Ctrl-Z and signals give it up. */
void terminal_take(void);
/* Leaves it as it was found, and prints what was held back. */
void terminal_leave(void);

struct screen_size terminal_size(void);
/* Whether it has been resized, or taken again after Ctrl-Z, since the last call. */
bool terminal_needs_redrawing(void);
void terminal_draw(const struct text *screen);
/* Does not wait. */
enum key terminal_read_key(void);
/* The last line that was held back. */
void terminal_last_message(struct text *out);
