/*
 * Each collection's lines go just before the line that ends its safepoint, where a log with both
 * would have them. Lines without a stamp stay with the line before them. The two logs may have
 * other decorators, so the collections' stamps are put on the safepoints' clocks.
 */
#include "logs/input/merge.h"

#include "model/operation.h"

/* One stamp may be cut to the millisecond, and the other rounded. */
#define TIE_NS (1500 * NS_PER_US)
#define ORIGIN_SLACK_NS NS_PER_S
#define COLLECTIONS_TO_COMPARE 16

static const struct log_line *head_of(const struct merge_side *side)
{
	return side->next < side->lines.count ? &side->lines.items[side->next] : NULL;
}

static bool must_read(const struct merge_side *side)
{
	return side->stream && !head_of(side);
}

static int refill(struct merge_side *side)
{
	while (must_read(side)) {
		int status = side->stream->read(side->stream, &side->lines);

		side->next = 0;
		if (status <= 0) {
			*side = (struct merge_side){0};
			return status;
		}
	}
	return 0;
}

static bool is_timed(const struct log_line *line)
{
	return line_is_about_gc(line) && log_stamp_has_time(&line->stamp);
}

/* How long after the end of the safepoint the line was stamped. */
static bool lead_over(const struct log_line *line, const struct log_line *end, int64_t *lead_ns)
{
	if (!log_stamp_lead(&line->stamp, &end->stamp, lead_ns))
		return false;
	*lead_ns -= end->times.total_ns - line_times_begun_ns(&end->times);
	return true;
}

/* Where the stamps are too close to tell, the figures do. */
static bool may_be_inside(const struct log_merge *merge, const struct line_gc *gc,
			  const struct log_line *end)
{
	if (merge->claimed_ns && gc->kind != COLLECTION_FULL)
		return false;
	return line_times_hold(&end->times, merge->claimed_ns + gc->ns) &&
	       (!end->name || operation_info(end->name)->traits & OPERATION_COLLECTS);
}

static bool goes_before(struct log_merge *merge, const struct log_line *line,
			const struct log_line *end)
{
	const struct line_gc *last = &merge->last_claim;
	int64_t lead_ns;

	if (!lead_over(line, end, &lead_ns) || lead_ns > TIE_NS)
		return false;
	if (line->kind != LINE_GC_PAUSE)
		return true;
	if (merge->claimed_ns && line_gc_encloses(&line->gc, last->id, last->kind, last->ns))
		merge->claimed_ns -= last->ns;
	if (lead_ns >= -TIE_NS && !may_be_inside(merge, &line->gc, end))
		return false;
	if (lead_ns >= -TIE_NS - end->times.total_ns) {
		merge->claimed_ns += line->gc.ns;
		merge->last_claim = line->gc;
	}
	return true;
}

static void restamp(struct log_stamp *stamp, const struct log_stamp *reference)
{
	struct log_stamp own = *stamp;
	int64_t lead_ns;

	if (log_stamp_clocks(stamp) != log_stamp_clocks(reference) &&
	    log_stamp_lead(stamp, reference, &lead_ns)) {
		*stamp = *reference;
		log_stamp_shift(stamp, lead_ns);
		if (own.wall_ns != NS_UNKNOWN)
			stamp->wall_ns = own.wall_ns;
	}
	stamp->pid = reference->pid;
	stamp->id = reference->id;
}

static void pass_collection_line(struct log_merge *merge, const struct log_line *line)
{
	bool is_new = line_is_about_gc(line) ? !(merge->own_kinds >> line->kind & 1)
					     : line->kind >= LINE_STARTED;

	merge->collections.next++;
	if (!is_new)
		return;

	struct log_line *copy = vec_push(&merge->lines);

	*copy = *line;
	/* The other log's lines may still be those of the run before. */
	if (copy->kind == LINE_STARTED)
		copy->kind = LINE_VERSION;
	if (is_timed(copy))
		restamp(&copy->stamp, &merge->reference);
}

static void pass_safepoint_line(struct log_merge *merge, const struct log_line *line)
{
	merge->safepoints.next++;
	merge->own_kinds |= UINT64_C(1) << line->kind;
	if (line_ends_safepoint(line))
		merge->claimed_ns = 0;
	*vec_push(&merge->lines) = *line;
}

/* False at the end of both. */
static bool pass_one_line(struct log_merge *merge)
{
	const struct log_line *own = head_of(&merge->safepoints);
	const struct log_line *other = head_of(&merge->collections);
	bool at_end = own && line_ends_safepoint(own);

	if (at_end && log_stamp_clocks(&own->stamp))
		merge->reference = own->stamp;
	if (!own)
		merge->own_kinds = 0;
	if (other && (!own || !is_timed(other) || (at_end && goes_before(merge, other, own))))
		pass_collection_line(merge, other);
	else if (own)
		pass_safepoint_line(merge, own);
	return own || other;
}

/* The names in the lines last only until their side is read again, so a batch ends there. */
static int read_merged(struct line_stream *stream, struct log_lines *lines)
{
	struct log_merge *merge = container_of(stream, struct log_merge, stream);
	int error = refill(&merge->safepoints) ?: refill(&merge->collections);

	if (error || (!merge->safepoints.stream && !merge->collections.stream))
		return error;
	merge->lines.count = 0;
	while (!must_read(&merge->safepoints) && !must_read(&merge->collections) &&
	       pass_one_line(merge))
		;
	*lines = (struct log_lines){merge->lines.items, merge->lines.count, !merge->started, false};
	merge->started = true;
	return 1;
}

void log_merge_init(struct log_merge *merge, struct line_stream *safepoints,
		    struct line_stream *collections)
{
	*merge = (struct log_merge){
		.stream.read = read_merged,
		.safepoints.stream = safepoints,
		.collections.stream = collections,
		.reference = LOG_STAMP_NONE,
	};
}

void log_merge_free(struct log_merge *merge)
{
	vec_free(&merge->lines);
}

/* How the lines of a GC log lie among the safepoints, from the first of those on. */
struct comparison {
	bool has_safepoint, overlaps;
	int inside, outside;
};

static void compare_line(struct comparison *comparison, const struct log_line *line,
			 const struct log_line *end, int64_t lead_ns)
{
	bool is_pause = line->kind == LINE_GC_PAUSE ||
			(line->kind == LINE_GC_BEGUN && line->gc.id == NO_GC_ID);
	bool is_inside = lead_ns >= -2 * TIE_NS - end->times.total_ns &&
			 line_times_hold(&end->times, line->gc.ns);

	comparison->overlaps |= comparison->has_safepoint;
	comparison->inside += is_pause && is_inside;
	comparison->outside += is_pause && !is_inside && comparison->has_safepoint;
}

/* Steps over one line. One that is stamped as a safepoint ends may be of the next instead. */
static void compare_heads(struct log_merge *merge, struct comparison *comparison)
{
	const struct log_line *end = head_of(&merge->safepoints);
	const struct log_line *line = head_of(&merge->collections);
	int64_t lead_ns;

	if (!is_timed(line) || (line->kind > LAST_ORDERED_LINE && line->kind != LINE_CYCLE)) {
		merge->collections.next++;
	} else if (line_ends_safepoint(end) && goes_before(merge, line, end) &&
		   lead_over(line, end, &lead_ns)) {
		compare_line(comparison, line, end, lead_ns);
		merge->collections.next++;
	} else {
		comparison->has_safepoint |= line_ends_safepoint(end);
		merge->claimed_ns = 0;
		merge->safepoints.next++;
	}
}

static int compare(struct line_stream *safepoints, struct line_stream *collections)
{
	struct comparison comparison = {0};
	struct log_merge merge;

	log_merge_init(&merge, safepoints, collections);
	while (comparison.inside + comparison.outside < COLLECTIONS_TO_COMPARE) {
		int error = refill(&merge.safepoints) ?: refill(&merge.collections);

		if (error)
			return error;
		if (!merge.safepoints.stream || !merge.collections.stream)
			break;
		compare_heads(&merge, &comparison);
	}
	/* A log with only concurrent cycles has nothing to compare, nor to count twice. */
	if (!comparison.inside && !comparison.outside)
		return comparison.overlaps;
	return comparison.inside > 2 * comparison.outside;
}

static bool ends_before(const struct log_file *a, const struct log_file *b)
{
	int64_t lead_ns;

	return log_stamp_lead(&a->end, &b->start, &lead_ns) && lead_ns < -ORIGIN_SLACK_NS;
}

static bool are_of_other_jvms(const struct log_stamp *a, const struct log_stamp *b)
{
	return (a->pid && b->pid && a->pid != b->pid) ||
	       (a->uptime_ns != NS_UNKNOWN && log_stamp_origin(a) != NS_UNKNOWN &&
		b->uptime_ns != NS_UNKNOWN && log_stamp_origin(b) != NS_UNKNOWN &&
		llabs(log_stamp_origin(a) - log_stamp_origin(b)) > ORIGIN_SLACK_NS);
}

int log_files_belong_together(struct log_file *safepoints, struct log_file *collections)
{
	struct log_reader readers[2] = {0};
	int64_t lead_ns;

	if (!log_stamp_lead(&safepoints->start, &collections->start, &lead_ns) ||
	    are_of_other_jvms(&safepoints->start, &collections->start) ||
	    ends_before(safepoints, collections) || ends_before(collections, safepoints))
		return 0;

	int status = log_reader_open(&readers[0], safepoints)
			     ?: log_reader_open(&readers[1], collections)
			     ?: compare(&readers[0].stream, &readers[1].stream);

	log_reader_close(&readers[0]);
	log_reader_close(&readers[1]);
	safepoints->safepoints = collections->collections = 0;
	return status;
}
