/* The rows of findings.c for loading and unloading classes. */
#pragma once

#include "base/text.h"
#include "model/finding.h"

void describe_unloading(struct text *out, const struct finding *finding);
void advise_on_unloading(struct text *out, const struct finding *finding);
void describe_loading(struct text *out, const struct finding *finding);
void advise_on_loading(struct text *out, const struct finding *finding);
