/* What a view's own format has no place for goes to stderr. */
#pragma once

#include "model/sink.h"

/* Also serves as a sink's episode(). */
void warn_if_stuck(struct sink *sink, const struct episode *episode);
/* And what was lost or cut. */
void tell_diagnoses(const struct summary *summary);
/* For formats that need timestamps: warns of the pauses without, and fails if that is all. */
int check_timestamps(int64_t untimed, bool has_timed);
