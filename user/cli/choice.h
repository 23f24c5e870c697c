/* The JVMs that -p names. */
#pragma once

#include <sys/types.h>

#include "base/table.h"
#include "base/text.h"
#include "base/vec.h"
#include "model/jvm_info.h"

/* Each is a PID or a name, and is owned. */
typedef VEC(char *) choice_list;

/* With no choices, every JVM is chosen. `matched` collects those that have named one. */
bool choose(const choice_list *choices, const struct jvm_info *jvm, struct table *matched);
/* The first that has named none, or NULL. */
const char *choice_unmatched(const choice_list *choices, const struct table *matched);
/* Adds it to a short list of those that there are, for choice_fail(). */
void choice_offer(struct text *offered, const struct jvm_info *jvm);
/* Says that `choice` names none of them, and returns a negative errno. */
int choice_fail(const char *choice, const char *where, const struct text *offered);
