#include "views/html/overview.h"

#include "views/json/json_writer.h"
#include "views/words/verdict.h"

int64_t point_rank(const struct point *point)
{
	return MAX(point->length_ns, point->delay_ns);
}

static bool is_worse(const struct point *a, const struct point *b)
{
	if ((a->flags ^ b->flags) & POINT_ABNORMAL)
		return a->flags & POINT_ABNORMAL;
	return point_rank(a) > point_rank(b);
}

uint8_t verdict_kind(const struct episode *episode, const struct verdict *verdict)
{
	if (!verdict)
		return VERDICT_IS_ABSENT;
	if (episode->jvm->from_log && (episode->reach_ns != NS_UNKNOWN || episode->gc))
		return VERDICT_IS_PHASE + verdict->step.phase;
	return verdict->work ? VERDICT_IS_WORK : verdict->step.cause;
}

static uint8_t flags_of(const struct episode *episode)
{
	return (episode->abnormal ? POINT_ABNORMAL : 0) | (episode->died ? POINT_DIED : 0) |
	       (episode->complete ? 0 : POINT_INCOMPLETE) | (episode->stuck ? POINT_OPEN : 0) |
	       (episode->has_begin ? 0 : POINT_UNTIMED);
}

static struct point merged(const struct point *first, const struct point *second)
{
	struct point worse = is_worse(second, first) ? *second : *first;

	worse.lost_ns = add_saturating(first->lost_ns, second->lost_ns);
	return worse;
}

static void merge_neighbours(struct overview *overview)
{
	struct point *points = overview->points.items;

	overview->points.count /= 2;
	for (size_t i = 0; i < overview->points.count; i++)
		points[i] = merged(&points[2 * i], &points[2 * i + 1]);
	overview->merges++;
}

struct point overview_add(struct overview *overview, const struct episode *episode)
{
	bool starts_group = (overview->seen & ((INT64_C(1) << overview->merges) - 1)) == 0;
	const struct point point = {
		.number = ++overview->seen,
		.begin_ns = episode->has_begin ? episode->begin_ns : 0,
		.length_ns = episode_length(episode),
		.reach_ns = episode->reach_ns,
		.delay_ns = episode->delay_ns,
		.lost_ns = MAX(episode->lost_ns, 0),
		.heap_bytes = episode->gc ? episode->gc->heap_after_bytes : NS_UNKNOWN,
		.kind = episode->kind,
		.operation = names_number(&overview->operations, episode->operation),
		.jvm = episode->jvm->id,
		.verdict = verdict_kind(episode, episode->verdict_count
							 ? root_verdict(episode, episode->verdicts)
							 : NULL),
		.flags = flags_of(episode),
	};

	if (starts_group) {
		if (overview->points.count == OVERVIEW_MAX_POINTS)
			merge_neighbours(overview);
		*vec_push(&overview->points) = point;
	} else {
		*vec_last(&overview->points) = merged(vec_last(&overview->points), &point);
	}
	return point;
}

void point_write_time(struct text *out, const char *key, int64_t ns)
{
	int zeros = 0;

	for (; ns >= 10000; zeros++)
		ns = ns / 10 + (ns < 100000 && ns % 10 >= 5);
	json_int(out, key, ns);
	if (zeros) {
		text_add(out, "e");
		text_add_int(out, zeros);
	}
}

void point_write(struct text *out, const struct point *point, const struct point *before)
{
	json_int(out, NULL, point->number - before->number);
	json_int(out, NULL, point->begin_ns / NS_PER_US - before->begin_ns / NS_PER_US);
	point_write_time(out, NULL, point->length_ns);
	point_write_time(out, NULL, point->reach_ns);
	point_write_time(out, NULL, point->delay_ns);
	point_write_time(out, NULL, point->lost_ns);
	json_int(out, NULL, point->heap_bytes < 0 ? NS_UNKNOWN : point->heap_bytes >> 20);
	json_int(out, NULL, point->kind);
	json_int(out, NULL, point->operation);
	json_int(out, NULL, point->jvm);
	json_int(out, NULL, point->verdict);
	json_int(out, NULL, point->flags);
}

void overview_write(const struct overview *overview, struct text *out)
{
	const struct point *before = &(struct point){0};

	json_int(out, "seen", overview->seen);
	json_int(out, "perPoint", INT64_C(1) << overview->merges);
	names_write(&overview->operations, out, "operationNames");
	json_open(out, "points", '[');
	for (size_t i = 0; i < overview->points.count; i++) {
		point_write(out, &overview->points.items[i], before);
		before = &overview->points.items[i];
	}
	json_close(out, ']');
}

void overview_free(struct overview *overview)
{
	vec_free(&overview->points);
	names_free(&overview->operations);
}
