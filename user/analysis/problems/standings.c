#include "analysis/problems/standings.h"

#include "analysis/problems/charges.h"
#include "analysis/problems/diagnose.h"
#include "model/operation.h"

static void stretch(int64_t *ns, double factor)
{
	if (*ns > 0)
		*ns = (int64_t)MIN((double)*ns * factor, 0x1p60);
}

static void stretch_verdict(struct arena *arena, struct verdict *verdict, double factor)
{
	struct run_queue *queue =
		arena_copy(arena, verdict->queue, verdict->queue != NULL, sizeof(*queue));

	stretch(&verdict->step.ns, factor);
	stretch(&verdict->thread_ns, factor);
	stretch(&verdict->lost_ns, factor);
	stretch(&verdict->waited_ns, factor);
	for (size_t i = 0; queue && i < queue->offender_count; i++)
		stretch(&queue->offenders[i].ns, factor);
	verdict->queue = queue;
}

/* One is reported only when its age has doubled. Since then, it is taken to have gone on alike. */
static const struct episode *bring_up_to_date(struct arena *arena, const struct episode *report,
					      int64_t now_ns)
{
	struct episode *episode = arena_copy(arena, report, 1, sizeof(*report));
	struct verdict *verdicts =
		arena_copy(arena, report->verdicts, report->verdict_count, sizeof(*verdicts));
	int64_t age_ns = report->has_begin ? MAX(now_ns - report->begin_ns, report->open_ns)
					   : report->open_ns;
	double factor = (double)age_ns / (double)MAX(report->open_ns, 1);

	episode->open_ns = age_ns;
	episode->verdicts = verdicts;
	stretch(&episode->lost_ns, factor);
	stretch(&episode->longest_ns, factor);
	for (size_t i = 0; i < episode->verdict_count; i++)
		stretch_verdict(arena, &verdicts[i], factor);
	return episode;
}

/* What the ledger has yet to charge goes into another, and the accounts of both are diagnosed. */
static struct diagnosis diagnose_so_far(struct standings_table *table, const struct ledger *ledger,
					const episode_list *open, int64_t now_ns)
{
	struct ledger *unsettled = arena_alloc(&table->arena, sizeof(*unsettled)), both = *ledger;

	*vec_push(&table->unsettled) = unsettled;
	unsettled->totals = ledger->totals;
	unsettled->totals.stuck = NULL;
	unsettled->heap.fullness =
		ledger->heap.fullness == HEAP_IS_FULL ? HEAP_IS_FULL : HEAP_HAS_ROOM;
	vec_each(episode, &ledger->undecided)
		charge_episode(&unsettled->accounts, *episode,
			       operation_info((*episode)->operation)->traits);
	vec_each(report, open)
		if ((*report)->jvm == ledger->totals.jvm)
			ledger_episode(unsettled, bring_up_to_date(&table->arena, *report, now_ns));

	both.totals = unsettled->totals;
	both.end_ns = MAX(now_ns, ledger->begin_ns);
	memset(&both.accounts, 0, sizeof(both.accounts));
	vec_each(account, &ledger->accounts.all)
		*vec_push(&both.accounts.all) = *account;
	vec_each(account, &unsettled->accounts.all)
		*vec_push(&both.accounts.all) = *account;

	struct diagnosis diagnosis = diagnose(&both, &table->arena);

	vec_free(&both.accounts.all);
	return diagnosis;
}

void standings_add(struct standings_table *table, const struct jvm_summary *jvm,
		   const struct ledger *ledger, const episode_list *open, int64_t now_ns)
{
	struct jvm_summary *row = arena_copy(&table->arena, jvm, 1, sizeof(*jvm));

	row->diagnosis = diagnose_so_far(table, ledger, open, now_ns);
	*vec_push(&table->jvms) = row;
}

/* A JVM that came late has had less time to lose any, so it goes by the share. */
static int by_suffering(const void *left, const void *right)
{
	const struct diagnosis *a = &(*(struct jvm_summary *const *)left)->diagnosis;
	const struct diagnosis *b = &(*(struct jvm_summary *const *)right)->diagnosis;

	return COMPARE(a->state, b->state)
		       ?: COMPARE(diagnosis_lost_share(b), diagnosis_lost_share(a))
		       ?: diagnosis_compare(a, b);
}

void standings_give(struct standings_table *table, struct sink *view)
{
	vec_sort(&table->jvms, by_suffering);
	sink_call(view, standings, table->jvms.items, table->jvms.count);
	vec_each(ledger, &table->unsettled)
		ledger_free(*ledger);
	vec_free(&table->unsettled);
	vec_free(&table->jvms);
	arena_free(&table->arena);
}
