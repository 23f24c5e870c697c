#include "base/diag.h"
#include "cli/session.h"
#include "views/text/stat_view.h"

/* The view, and the budget that its summary is held against. */
struct budgeted {
	struct printer view;
	int (*print)(struct sink *sink, const struct summary *summary);
	const struct budget *budget;
	size_t untraced_jvms;
	enum budget_outcome outcome;
	struct text why;
};

static struct budgeted *budgeted_of(struct sink *sink)
{
	return container_of(printer_of(sink), struct budgeted, view);
}

static void on_untraced(struct sink *sink, const struct jvm_info *jvm UNUSED)
{
	budgeted_of(sink)->untraced_jvms++;
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct budgeted *stat = budgeted_of(sink);

	stat->outcome = budget_check(stat->budget, summary, stat->untraced_jvms, &stat->why);
	return stat->print(sink, summary);
}

int command_stat(const struct options *options)
{
	static const int statuses[] = {[BUDGET_KEPT] = EXIT_DONE,
				       [BUDGET_UNSEEN] = EXIT_FAILED,
				       [BUDGET_OVER] = EXIT_OVER_BUDGET};
	struct budgeted stat = {.budget = &options->budget};

	stat_view_init(&stat.view, options->json, options->top, options->ranking);
	stat.print = stat.view.sink.end;
	stat.view.sink.end = on_end;
	stat.view.sink.untraced = on_untraced;

	int status = session_run(options, &stat.view.sink, &stat.view.out);

	if (stat.outcome != BUDGET_KEPT)
		diag_error("%s", text_str(&stat.why));
	text_free(&stat.why);
	return status ?: statuses[stat.outcome];
}
