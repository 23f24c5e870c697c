/* `list`: a row for each JVM, and below them each warning once, with the JVMs that it is about. */
#pragma once

#include "base/text.h"
#include "model/jvm_info.h"

void text_jvm_list(struct text *out, const struct jvm_info *const *jvms, size_t count);
