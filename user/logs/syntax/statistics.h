/* The rows of -XX:+PrintSafepointStatistics and of -Xlog:safepoint+stats. */
#pragma once

#include "logs/syntax/syntax.h"

/* From within the first bracket. */
enum outcome parse_statistics(struct sighting *sighting, struct log_line *line);
