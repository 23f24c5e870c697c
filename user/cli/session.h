/* Runs a source through the analysis into a view. */
#pragma once

#include <stdio.h>

#include "cli/options.h"
#include "model/sink.h"

/*
 * Opens -o, or stdout without it, as `*out`; runs to the end; closes `*out`; and only then
 * detaches, which is slow. Never overwrites an input. Returns the exit status.
 */
int session_run(const struct options *options, struct sink *view, FILE **out);
