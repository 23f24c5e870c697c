#include "cli/budget.h"

#include "cli/amounts.h"
#include "views/words/names.h"

static double longest_of(const struct jvm_summary *jvm)
{
	return (double)jvm->diagnosis.longest_ns;
}

static double p99_of(const struct jvm_summary *jvm)
{
	return (double)histogram_percentile(&jvm->pauses, 99);
}

static double lost_ns_of(const struct jvm_summary *jvm)
{
	return (double)jvm->diagnosis.lost_ns;
}

static double lost_share_of(const struct jvm_summary *jvm)
{
	return diagnosis_lost_share(&jvm->diagnosis);
}

static const struct {
	const char *name;
	bool is_share;
	double (*of)(const struct jvm_summary *jvm);
} items[BUDGET_ITEM_COUNT] = {
	[BUDGET_LONGEST] = {"longest", false, longest_of},
	[BUDGET_P99] = {"p99", false, p99_of},
	[BUDGET_LOST_NS] = {"lost", false, lost_ns_of},
	[BUDGET_LOST_SHARE] = {"lost", true, lost_share_of},
};

bool budget_parse(const char *text, struct budget *budget)
{
	for (size_t i = 0; i < BUDGET_ITEM_COUNT; i++) {
		if (!starts_with(text, items[i].name) || text[strlen(items[i].name)] != '=')
			continue;

		const char *value = strchr(text, '=') + 1;
		double limit = items[i].is_share ? parse_percent(value)
						 : (double)parse_duration_with_unit(value);

		if (limit >= 0) {
			budget->given |= 1U << i;
			budget->limits[i] = limit;
			return true;
		}
	}
	return false;
}

static void add_amount(struct text *out, double amount, bool is_share)
{
	if (is_share)
		text_addf(out, "%.3g%%", 100 * amount);
	else
		text_add(out, DURATION((int64_t)amount));
}

/* Returns whether there is any. */
static bool add_excesses(struct text *out, const struct budget *budget,
			 const struct jvm_summary *jvm)
{
	size_t start = out->length;

	for (size_t i = 0; i < BUDGET_ITEM_COUNT; i++) {
		if (!(budget->given >> i & 1) || items[i].of(jvm) <= budget->limits[i])
			continue;
		text_addf(out, "%s%s ", out->length > start ? ", " : "", items[i].name);
		add_amount(out, items[i].of(jvm), items[i].is_share);
		text_add(out, " > ");
		add_amount(out, budget->limits[i], items[i].is_share);
	}
	return out->length > start;
}

static bool add_those_over(struct text *why, const struct budget *budget,
			   const struct summary *summary)
{
	struct text excesses = {0};
	size_t count = 0;

	vec_each(jvm, &summary->jvms) {
		text_clear(&excesses);
		if (!add_excesses(&excesses, budget, *jvm) || count++)
			continue;
		text_addf(why, "over budget: %s, in ", text_str(&excesses));
		words_jvm(why, (*jvm)->info);
	}
	if (count > 1)
		text_addf(why, "; %zu more JVM%s over it too", count - 1,
			  count > 2 ? "s are" : " is");
	text_free(&excesses);
	return count;
}

static const char *blind_spot(const struct budget *budget, const struct summary *summary,
			      size_t untraced_jvms)
{
	if (untraced_jvms)
		return "a JVM could not be traced";
	if (summary->lost_events)
		return "events were lost; a larger --buffer helps";
	if (summary->was_read_in_part)
		return "a part of the source is missing, or could not be read";
	vec_each(jvm, &summary->jvms) {
		if ((*jvm)->info->from_log && summary->damaged_lines)
			return "lines of the log are damaged";
		if ((*jvm)->diagnosis.unconfirmed)
			return "no probe fired, and the JVM does not confirm that it had no pause";
		if ((*jvm)->diagnosis.lacks_stalls || (*jvm)->diagnosis.lacks_threads)
			return "not all stalls could be traced; with --stalls off, only pauses count";
		if (budget->given >> BUDGET_LOST_SHARE & 1 && (*jvm)->diagnosis.duration_ns <= 0)
			return "the source has no times, so no share of them is known";
	}
	return summary->jvms.count ? NULL : "there was no JVM";
}

enum budget_outcome budget_check(const struct budget *budget, const struct summary *summary,
				 size_t untraced_jvms, struct text *why)
{
	if (!budget->given)
		return BUDGET_KEPT;
	if (add_those_over(why, budget, summary))
		return BUDGET_OVER;

	const char *unseen = blind_spot(budget, summary, untraced_jvms);

	if (unseen)
		text_addf(why, "cannot vouch for the budget: %s", unseen);
	return unseen ? BUDGET_UNSEEN : BUDGET_KEPT;
}
