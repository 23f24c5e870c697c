/* Sources do not know each other: this is how a capture follows each JVM's log. */
#pragma once

#include "capture/plan.h"

extern const struct log_source followed_logs;
