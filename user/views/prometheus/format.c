#include <stdio.h>

#include "views/prometheus/losses.h"

#define BUCKETS(X) \
	X(0.0001)  \
	X(0.0005) X(0.002) X(0.005) X(0.01) X(0.025) X(0.05) X(0.1) X(0.25) X(0.5) X(1) X(10)
#define AS_NS(seconds) (int64_t)((seconds)*1e9 + 0.5),
#define AS_LABEL(seconds) "le=\"" #seconds "\"",

const int64_t bucket_bounds_ns[BUCKET_COUNT] = {BUCKETS(AS_NS)};
static const char *const bucket_labels[BUCKET_COUNT + 1] = {BUCKETS(AS_LABEL) "le=\"+Inf\""};

static void write_histogram(const struct writer *to, const struct buckets *buckets)
{
	int64_t count = 0;

	for (size_t i = 0; i <= BUCKET_COUNT; i++) {
		count += buckets->counts[i];
		begin_sample(to, "_bucket", bucket_labels[i], NULL);
		end_count(to, count);
	}
	begin_sample(to, "_sum", NULL, NULL);
	end_seconds(to, buckets->sum_ns);
	begin_sample(to, "_count", NULL, NULL);
	end_count(to, count);
}

static void write_total(const struct writer *to)
{
	write_histogram(to, &to->episodes->total);
}

static void write_reach(const struct writer *to)
{
	write_histogram(to, &to->episodes->reach);
}

static void write_delay(const struct writer *to)
{
	vec_each(operation, &to->episodes->operations) {
		for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
			if (!operation->cause_ns[cause])
				continue;
			begin_sample(to, "", operation->label, causes[cause].name);
			end_seconds(to, operation->cause_ns[cause]);
		}
	}
}

static void write_operation_count(const struct writer *to)
{
	vec_each(operation, &to->episodes->operations) {
		begin_sample(to, "", operation->label, NULL);
		end_count(to, operation->count);
	}
}

static void write_operation_time(const struct writer *to)
{
	vec_each(operation, &to->episodes->operations) {
		begin_sample(to, "", operation->label, NULL);
		end_seconds(to, operation->total_ns);
	}
}

/* The zeros too, so that increase() sees the first of each. */
static void write_abnormal(const struct writer *to)
{
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		begin_sample(to, "", "work=\"false\"", causes[cause].name);
		end_count(to, to->episodes->abnormal[cause]);
	}
	begin_sample(to, "", "work=\"true\"", causes[CAUSE_RUNNING].name);
	end_count(to, to->episodes->abnormal[VERDICT_WORK]);
}

static void write_incomplete(const struct writer *to)
{
	begin_sample(to, "", NULL, NULL);
	end_count(to, to->episodes->incomplete);
}

static void write_open(const struct writer *to)
{
	begin_sample(to, "", NULL, NULL);
	end_seconds(to, to->episodes->stuck_ns);
}

static void write_recent_total(const struct writer *to)
{
	int64_t ns = 0;

	for (size_t slot = 0; slot < RECENT_SLOTS; slot++)
		ns = MAX(ns, to->episodes->recent[slot].total_ns);
	begin_sample(to, "", NULL, NULL);
	end_seconds(to, ns);
}

static void write_recent_delay(const struct writer *to)
{
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		int64_t ns = 0;

		for (size_t slot = 0; slot < RECENT_SLOTS; slot++)
			ns = MAX(ns, to->episodes->recent[slot].cause_ns[cause]);
		if (ns < ABNORMAL_DELAY_NS)
			continue;
		begin_sample(to, "", NULL, causes[cause].name);
		end_seconds(to, ns);
	}
}

static void write_info(const struct writer *to)
{
	begin_sample(to, "", to->jvm->info_labels, NULL);
	end_count(to, 1);
}

static void write_traced(const struct writer *to)
{
	begin_sample(to, "", NULL, NULL);
	end_count(to, to->jvm->traced);
}

static void write_untraceable(const struct writer *to)
{
	if (!to->jvm->reason_label || to->jvm->exited)
		return;
	begin_sample(to, "", to->jvm->reason_label, NULL);
	end_count(to, 1);
}

static void write_finding_count(const struct writer *to)
{
	vec_each(finding, &to->jvm->findings) {
		begin_sample(to, "", finding->label, NULL);
		end_count(to, finding->count);
	}
}

static void write_finding_age(const struct writer *to)
{
	vec_each(finding, &to->jvm->findings) {
		begin_sample(to, "", finding->label, NULL);
		end_seconds(to, to->metrics->now_ns - finding->last_ns);
	}
}

/* From the first collection on, full ones are there as 0, so that increase() sees the first. */
static bool has_series(const struct collection_series *sum, enum collection_kind kind)
{
	return sum->counts[kind] || (kind == COLLECTION_FULL && sum->live_bytes);
}

static void write_collection_count(const struct writer *to)
{
	for (enum collection_kind kind = COLLECTION_YOUNG; kind < COLLECTION_KIND_COUNT; kind++) {
		if (!has_series(&to->jvm->collections, kind))
			continue;
		begin_labelled(to, "kind", collection_kind_names[kind]);
		end_count(to, to->jvm->collections.counts[kind]);
	}
}

static void write_collection_time(const struct writer *to)
{
	for (enum collection_kind kind = COLLECTION_YOUNG; kind < COLLECTION_KIND_COUNT; kind++) {
		if (!has_series(&to->jvm->collections, kind) || kind == COLLECTION_CYCLE)
			continue;
		begin_labelled(to, "kind", collection_kind_names[kind]);
		end_seconds(to, to->jvm->collections.ns[kind]);
	}
}

static void write_size(const struct writer *to, int64_t bytes)
{
	if (!bytes)
		return;
	begin_sample(to, "", NULL, NULL);
	end_count(to, bytes);
}

static void write_live_heap(const struct writer *to)
{
	write_size(to, to->jvm->collections.live_bytes);
}

static void write_max_heap(const struct writer *to)
{
	write_size(to, to->jvm->collections.max_bytes);
}

static void write_held(const struct writer *to)
{
	begin_sample(to, "", NULL, NULL);
	end_seconds(to, to->episodes->held_ns);
}

static void write_recent_held(const struct writer *to)
{
	int64_t ns = 0;

	for (size_t slot = 0; slot < RECENT_SLOTS; slot++)
		ns = MAX(ns, to->episodes->recent[slot].held_ns);
	begin_sample(to, "", NULL, NULL);
	end_seconds(to, ns);
}

static const struct family jvm_families[] = {
	{"whystw_jvm_info", "gauge", write_info, "The JVM's version and cgroup."},
	{"whystw_jvm_traced", "gauge", write_traced, "1 if the JVM can be traced, 0 if not."},
	{"whystw_jvm_untraceable", "gauge", write_untraceable, "Why a JVM cannot be traced."},
	{"whystw_collections_total", "counter", write_collection_count, "Collections by kind."},
	{"whystw_collection_seconds_total", "counter", write_collection_time,
	 "The pauses of collections, by kind."},
	{"whystw_heap_live_bytes", "gauge", write_live_heap, "What the last collection left."},
	{"whystw_heap_max_bytes", "gauge", write_max_heap, "The most that the heap may hold."},
	{"whystw_findings_total", "counter", write_finding_count, "Findings by kind."},
	{"whystw_finding_age_seconds", "gauge", write_finding_age,
	 "Time since the last finding of a kind."},
};

/* Each kind of episode has these. Their names follow "whystw_" and the kind's name. */
static const struct family kind_families[] = {
	{"_duration_seconds", "histogram", write_total, "The total time of each."},
	{"_delay_seconds_total", "counter", write_delay,
	 "Time on the critical path that was not the operation's work."},
	{"s_total", "counter", write_operation_count, "Their number, by operation."},
	{"_seconds_total", "counter", write_operation_time, "Their time, by operation."},
	{"s_abnormal_total", "counter", write_abnormal,
	 "Those with 2 ms of delay or 100 ms in total, by verdict."},
	{"s_incomplete_total", "counter", write_incomplete, "Those that were seen only in part."},
	{"_open_seconds", "gauge", write_open,
	 "The age of one that has been open for a second or more, else 0."},
	{"_recent_max_duration_seconds", "gauge", write_recent_total,
	 "The longest of the last 90 to 120 seconds."},
	{"_recent_max_delay_seconds", "gauge", write_recent_delay,
	 "The most that a cause delayed one in the last 90 to 120 seconds, from 2 ms."},
};

/* One that stops the world has these too. */
static const struct family pause_families[] = {
	{"_reach_seconds", "histogram", write_reach, "The time until all threads had stopped."},
	{"_held_seconds_total", "counter", write_held,
	 "Time for which Java threads were really held."},
	{"_recent_max_held_seconds", "gauge", write_recent_held,
	 "The longest that one held Java threads in the last 90 to 120 seconds."},
};

static void write_heading(struct text *out, const char *name, const char *type, const char *help)
{
	text_addf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_jvm_family(const struct metrics *metrics, const struct family *family,
			     struct text *out)
{
	write_heading(out, family->name, family->type, family->help);
	vec_each(jvm, &metrics->jvms)
		family->write(&(struct writer){out, family->name, metrics, *jvm, NULL});
}

static void write_kind_family(const struct metrics *metrics, enum episode_kind kind,
			      const struct family *family, struct text *out)
{
	char name[96];

	snprintf(name, sizeof(name), "whystw_%s%s", kinds[kind].name, family->name);
	write_heading(out, name, family->type, family->help);
	vec_each(jvm, &metrics->jvms) {
		const struct kind_series *episodes = &(*jvm)->by_kind[kind];

		/* Zeros say that there was none, which is known only of a traced JVM's pauses. */
		if (episodes->was_seen || (kinds[kind].stops_the_world && (*jvm)->traced))
			family->write(&(struct writer){out, name, metrics, *jvm, episodes});
	}
}

static void write_own_counter(struct text *out, const char *name, const char *help, int64_t value)
{
	write_heading(out, name, "counter", help);
	text_addf(out, "%s %lld\n", name, (long long)value);
}

void metrics_format(const struct metrics *metrics, struct text *out)
{
	write_heading(out, "whystw_build_info", "gauge", "The version of whystw.");
	text_add(out, "whystw_build_info{version=\"" WHYSTW_VERSION "\"} 1\n");
	write_heading(out, "whystw_ready", "gauge", "1 once it has started and can trace, else 0.");
	text_addf(out, "whystw_ready %d\n", metrics->is_ready);
	write_own_counter(out, "whystw_lost_events_total",
			  "Events that the kernel dropped because the tracer fell behind.",
			  metrics->lost_events);
	write_own_counter(out, "whystw_damaged_lines_total",
			  "Lines of JVM logs that could not be read.", metrics->damaged_lines);
	write_own_counter(out, "whystw_dropped_lines_total",
			  "Lines of output that were dropped because nothing took them.",
			  metrics->dropped_lines);
	for (size_t i = 0; i < ARRAY_SIZE(jvm_families); i++)
		write_jvm_family(metrics, &jvm_families[i], out);
	for (const struct family *family = loss_families; family->name; family++)
		write_jvm_family(metrics, family, out);
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++) {
		for (size_t i = 0; i < ARRAY_SIZE(kind_families); i++)
			write_kind_family(metrics, kind, &kind_families[i], out);
		for (size_t i = 0; kinds[kind].stops_the_world && i < ARRAY_SIZE(pause_families);
		     i++)
			write_kind_family(metrics, kind, &pause_families[i], out);
	}
}
