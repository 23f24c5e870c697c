/* A JVM's main class or jar, where its memory does not tell. */
#pragma once

#include "base/arena.h"

/*
 * The first argument that is no option, or NULL. After an @file, that may be the program's own
 * argument and a secret: only `may_guess` gives it then.
 */
const char *command_line_main(int process, bool may_guess, struct arena *arena);
