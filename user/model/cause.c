#include "model/cause.h"

const char *const cause_names[CAUSE_COUNT] = {
	[CAUSE_STOPPED] = "stopped",
	[CAUSE_THROTTLED] = "throttled",
	[CAUSE_RUNQUEUE] = "runqueue",
	[CAUSE_RECLAIM] = "reclaim",
	[CAUSE_PAGE_FAULT] = "page-fault",
	[CAUSE_IO] = "io",
	[CAUSE_LOCK] = "lock",
	[CAUSE_BACKOFF] = "backoff",
	[CAUSE_STOLEN] = "stolen",
	[CAUSE_RUNNING] = "running",
	[CAUSE_UNEXPLAINED] = "unexplained",
};

const char *const phase_names[PHASE_COUNT] = {"request", "reach", "cleanup",
					      "at",	 "leave", "resume"};

const char *const metric_names[METRIC_COUNT] = {"arrive", "resume", "stopped", "runqueue"};
