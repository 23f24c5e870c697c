/* Findings in sentences. Names in them are as the JVM gave them: the view makes them printable. */
#pragma once

#include "base/text.h"
#include "model/finding.h"

void words_finding(struct text *out, const struct finding *finding);
/* Appends nothing where there is nothing sound to say. */
void words_finding_advice(struct text *out, const struct finding *finding);
