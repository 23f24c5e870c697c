#include "cli/choice.h"

#include <errno.h>
#include <limits.h>

#include "base/diag.h"
#include "cli/amounts.h"
#include "views/words/names.h"

#define LONGEST_OFFER 400

bool is_chosen(const choice_list *choices, const struct jvm_info *jvm)
{
	vec_each(choice, choices) {
		long pid = parse_number(*choice, INT_MAX);

		if (pid > 0 ? pid == jvm->pid : jvm_info_answers_to(jvm, *choice))
			return true;
	}
	return !choices->count;
}

void choice_offer(struct text *offered, const struct jvm_info *jvm)
{
	struct text entry = {0};

	if (offered->length > LONGEST_OFFER || (!jvm->pid && !jvm->main))
		return;
	words_jvm(&entry, jvm);
	if (jvm->pod_name)
		text_addf(&entry, " in %s", jvm->pod_name);
	if (!strstr(text_str(offered), text_str(&entry)))
		text_addf(offered, "%s%s", offered->length ? ", " : "", text_str(&entry));
	if (offered->length > LONGEST_OFFER)
		text_add(offered, ", ...");
	text_free(&entry);
}

int choice_fail(const char *choice, const char *where, const struct text *offered)
{
	return diag_fail(ESRCH, "-p %s is no JVM %s%s%s", choice, where,
			 offered->length ? ". These are: " : "", text_str(offered));
}
