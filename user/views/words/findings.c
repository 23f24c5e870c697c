#include "views/words/findings.h"

void words_finding(struct text *out, const struct finding *finding)
{
	text_add(out, finding->text);
}

void words_finding_advice(struct text *out, const struct finding *finding)
{
	text_add(out, finding->advice ?: "");
}
