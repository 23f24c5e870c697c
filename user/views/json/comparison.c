#include "views/json/comparison.h"

#include <stdio.h>

#include "views/json/json_writer.h"

static const char *const side_keys[SIDE_COUNT] = {"before", "after"};

/* Into an object that is open. */
static void add_values(struct text *out, const struct measure *measure)
{
	static const char *const changes[] = {[CHANGE_NOISE] = "noise",
					      [CHANGE_LOWER] = "lower",
					      [CHANGE_HIGHER] = "higher",
					      [CHANGE_UNJUDGED] = NULL};

	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (measure->values[side] >= 0)
			json_real(out, side_keys[side], measure->values[side]);
	json_string(out, "change", changes[measure->change]);
}

static void add_measure(struct text *out, const char *key, const struct measure *measure)
{
	json_open(out, key, '{');
	add_values(out, measure);
	json_close(out, '}');
}

static void add_side(struct text *out, enum side side, const struct side_facts *facts)
{
	json_open(out, side_keys[side], '{');
	json_int(out, "jvms", (int64_t)facts->jvms);
	json_int(out, "duration_ns", facts->duration_ns);
	json_bool(out, "complete", !facts->is_incomplete);
	json_close(out, '}');
}

static void add_problem(struct text *out, const struct compared_problem *problem)
{
	json_open(out, NULL, '{');
	json_string(out, "kind", problems[problem->kind].name);
	add_values(out, &problem->share);
	json_string(out, "subject_before", problem->subjects[BEFORE]);
	json_string(out, "subject_after", problem->subjects[AFTER]);
	json_close(out, '}');
}

static void add_kind(struct text *out, enum episode_kind kind, const struct compared_kind *compared)
{
	json_open(out, kinds[kind].plural, '{');
	add_measure(out, "per_second", &compared->per_second);
	for (size_t i = 0; i < COMPARED_PERCENTILES; i++) {
		char key[32];

		snprintf(key, sizeof(key), "p%d_total_ns", compared_percentiles[i]);
		add_measure(out, key, &compared->percentile_ns[i]);
	}
	json_close(out, '}');
}

void json_comparison(struct text *out, const struct comparison *comparison)
{
	json_open_line(out, "diff");
	for (enum side side = 0; side < SIDE_COUNT; side++)
		add_side(out, side, &comparison->sides[side]);
	add_measure(out, "lost_share", &comparison->lost_share);
	add_measure(out, "longest_ns", &comparison->longest_ns);
	json_open(out, "problems", '[');
	for (size_t i = 0; i < comparison->problem_count; i++)
		add_problem(out, &comparison->problems[i]);
	json_close(out, ']');
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++)
		add_kind(out, kind, &comparison->kinds[kind]);
	json_close_line(out);
}
