/* What lets a record stand alone, among the lines of many JVMs in a log store. */
#pragma once

#include "base/text.h"
#include "model/jvm_info.h"

/* Into an object that is open: the names of a namespace, pod, container and unit. */
void json_names(struct text *out, struct process_names names);
/*
 * Adds `time`, `main` and those names to the record that `out` ends with. `jvm` may be NULL, and
 * `wall_ns` negative: not known.
 */
void json_add_origin(struct text *out, const struct jvm_info *jvm, int64_t wall_ns);
/* The same for how many records that one stands for, and over what time. Nothing for one. */
void json_add_fold(struct text *out, int64_t count, int64_t span_ns);
/* In UTC, to the microsecond. Leaves out a negative one. */
void json_time(struct text *out, const char *key, int64_t wall_ns);
