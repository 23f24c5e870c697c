#pragma once

#include "logs/syntax/syntax.h"

extern const struct syntax safepoint_syntax[];
