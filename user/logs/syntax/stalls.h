#pragma once

#include "logs/syntax/syntax.h"

extern const struct syntax stall_syntax[];
