#pragma once

#include "analysis/kinds/rules.h"

extern const struct kind_rules *const kind_rules[KIND_COUNT];
