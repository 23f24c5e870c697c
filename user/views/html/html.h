/*
 * One self-contained page: web/, with the trace as JSON inside it. web/types.d.ts describes that.
 */
#pragma once

#include <stdio.h>

#include "model/sink.h"

struct sink *html_view_new(FILE **out);
void html_view_free(struct sink *sink);
