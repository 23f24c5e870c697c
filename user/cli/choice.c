#include "cli/choice.h"

#include <errno.h>
#include <limits.h>

#include "base/diag.h"
#include "cli/amounts.h"
#include "views/words/names.h"

#define LONGEST_OFFER 400

bool choose(const choice_list *choices, const struct jvm_info *jvm, struct table *matched)
{
	bool is_chosen = !choices->count;

	for (size_t i = 0; i < choices->count; i++) {
		long pid = parse_number(choices->items[i], INT_MAX);

		if (pid > 0 ? pid != jvm->pid : !jvm_info_answers_to(jvm, choices->items[i]))
			continue;
		table_put(matched, i + 1, matched);
		is_chosen = true;
	}
	return is_chosen;
}

const char *choice_unmatched(const choice_list *choices, const struct table *matched)
{
	for (size_t i = 0; i < choices->count; i++)
		if (!table_get(matched, i + 1))
			return choices->items[i];
	return NULL;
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
