#pragma once

#include "logs/syntax/syntax.h"

extern const struct syntax openj9_syntax[];

void xml_unescape(char *text);
struct nesting xml_nesting(const char *text, const char *end);
