/* Keeps a command from writing over what it reads. */
#pragma once

#include "cli/options.h"

/* Fails, and says why, if -o or --record would replace or remove an input, or the other. */
int inputs_protect(const struct options *options);
