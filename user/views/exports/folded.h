/* Delay by cause and stack, in nanoseconds, as the folded stacks that flame graphs are made of. */
#pragma once

#include <stdio.h>

#include "model/sink.h"

struct sink *folded_view_new(FILE **out);
void folded_view_free(struct sink *sink);
