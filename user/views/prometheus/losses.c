#include "views/prometheus/losses.h"

/* One sample for each kind of episode, so that a rule need name none. */
static void write_by_kind(const struct writer *to, int64_t (*figure)(const struct kind_series *))
{
	for (enum episode_kind kind = 0; kind < KIND_COUNT && to->jvm->traced; kind++) {
		begin_labelled(to, "kind", kinds[kind].name);
		end_seconds(to, figure(&to->jvm->by_kind[kind]));
	}
}

static int64_t lost_ns(const struct kind_series *episodes)
{
	return episodes->lost_ns;
}

static int64_t stuck_ns(const struct kind_series *episodes)
{
	return episodes->stuck_ns;
}

static int64_t recent_lost_ns(const struct kind_series *episodes)
{
	int64_t ns = 0;

	for (size_t slot = 0; slot < RECENT_SLOTS; slot++)
		ns = MAX(ns, episodes->recent[slot].lost_ns);
	return ns;
}

static void write_lost(const struct writer *to)
{
	write_by_kind(to, lost_ns);
}

static void write_stuck(const struct writer *to)
{
	write_by_kind(to, stuck_ns);
}

static void write_recent_lost(const struct writer *to)
{
	write_by_kind(to, recent_lost_ns);
}

static void write_problems(const struct writer *to)
{
	for (enum problem_kind kind = 0; kind < PROBLEM_COUNT; kind++) {
		if (!to->jvm->problem_ns[kind])
			continue;
		begin_labelled(to, "problem", problems[kind].name);
		end_seconds(to, to->jvm->problem_ns[kind]);
	}
}

static void write_neighbour(const struct writer *to)
{
	if (!to->jvm->neighbour_label ||
	    to->metrics->now_ns - to->jvm->neighbour_ns > RECENT_SLOTS * RECENT_SLOT_NS)
		return;
	begin_sample(to, "", to->jvm->neighbour_label, NULL);
	end_count(to, 1);
}

static void write_traced_time(const struct writer *to)
{
	if (!to->jvm->traced)
		return;
	begin_sample(to, "", NULL, NULL);
	end_seconds(to, (to->jvm->exited ? to->jvm->exit_ns : to->metrics->now_ns) -
				to->jvm->arrival_ns);
}

const struct family loss_families[] = {
	{"whystw_jvm_traced_seconds", "gauge", write_traced_time,
	 "For how long it has been traced."},
	{"whystw_lost_seconds_total", "counter", write_lost,
	 "The time that it lost, by kind of episode."},
	{"whystw_problem_seconds_total", "counter", write_problems,
	 "The part of that time that its diagnoses charged to a problem."},
	{"whystw_recent_max_lost_seconds", "gauge", write_recent_lost,
	 "The most that it lost to one episode in the last 90 to 120 seconds."},
	{"whystw_stuck_seconds", "gauge", write_stuck,
	 "The age of its oldest episode that has been open for a second or more, else 0."},
	{"whystw_neighbour_info", "gauge", write_neighbour,
	 "The last neighbour that was a problem, for 120 seconds."},
	{0},
};
