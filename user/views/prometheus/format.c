#include "views/prometheus/series.h"

#define MAX_LABEL_BYTES 256

#define BUCKETS(X) \
	X(0.0001)  \
	X(0.0005) X(0.002) X(0.005) X(0.01) X(0.025) X(0.05) X(0.1) X(0.25) X(0.5) X(1) X(10)
#define AS_NS(seconds) (int64_t)((seconds)*1e9 + 0.5),
#define AS_LABEL(seconds) "le=\"" #seconds "\"",

const int64_t bucket_bounds_ns[BUCKET_COUNT] = {BUCKETS(AS_NS)};
static const char *const bucket_labels[BUCKET_COUNT + 1] = {BUCKETS(AS_LABEL) "le=\"+Inf\""};

/* One family of one JVM, being written. */
struct writer {
	struct text *out;
	const char *name;
	const struct metrics *metrics;
	const struct jvm_series *jvm;
	const struct pause_series *pauses;
};

void metrics_add_label(struct text *out, const char *name, const char *value)
{
	struct text printable = {0};

	if (!value || !*value)
		return;
	text_addf(out, "%s%s=\"", out->length ? "," : "", name);
	text_add_printable(&printable, value);
	for (size_t i = 0; i < printable.length; i++) {
		char byte = printable.data[i];

		if (i >= MAX_LABEL_BYTES && (byte & 0xc0) != 0x80)
			break;
		if (byte == '"' || byte == '\\')
			text_add(out, "\\");
		text_add_bytes(out, &byte, 1);
	}
	text_add(out, "\"");
	text_free(&printable);
}

/* `label` and `cause` may be NULL. */
static void begin_sample(const struct writer *to, const char *suffix, const char *label,
			 const char *cause)
{
	text_add(to->out, to->name);
	text_add(to->out, suffix);
	text_add(to->out, "{");
	text_add(to->out, to->jvm->labels);
	if (cause) {
		text_add(to->out, ",cause=\"");
		text_add(to->out, cause);
		text_add(to->out, "\"");
	}
	if (label) {
		text_add(to->out, ",");
		text_add(to->out, label);
	}
	text_add(to->out, "} ");
}

static void end_count(const struct writer *to, int64_t count)
{
	text_add_int(to->out, count);
	text_add(to->out, "\n");
}

/* Exact, which a double printed with %g is not. */
static void end_seconds(const struct writer *to, int64_t ns)
{
	text_add_int(to->out, ns / NS_PER_S);
	if (ns % NS_PER_S) {
		size_t point = to->out->length;

		text_add_int(to->out, NS_PER_S + ns % NS_PER_S);
		to->out->data[point] = '.';
	}
	text_add(to->out, "\n");
}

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
	write_histogram(to, &to->pauses->total);
}

static void write_reach(const struct writer *to)
{
	write_histogram(to, &to->pauses->reach);
}

static void write_delay(const struct writer *to)
{
	vec_each(operation, &to->pauses->operations) {
		for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
			if (!operation->cause_ns[cause])
				continue;
			begin_sample(to, "", operation->label, cause_names[cause]);
			end_seconds(to, operation->cause_ns[cause]);
		}
	}
}

static void write_operation_count(const struct writer *to)
{
	vec_each(operation, &to->pauses->operations) {
		begin_sample(to, "", operation->label, NULL);
		end_count(to, operation->count);
	}
}

static void write_operation_time(const struct writer *to)
{
	vec_each(operation, &to->pauses->operations) {
		begin_sample(to, "", operation->label, NULL);
		end_seconds(to, operation->total_ns);
	}
}

/* The zeros too, so that increase() sees the first of each. */
static void write_abnormal(const struct writer *to)
{
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		begin_sample(to, "", "work=\"false\"", cause_names[cause]);
		end_count(to, to->pauses->abnormal[cause]);
	}
	begin_sample(to, "", "work=\"true\"", cause_names[CAUSE_RUNNING]);
	end_count(to, to->pauses->abnormal[VERDICT_WORK]);
}

static void write_incomplete(const struct writer *to)
{
	begin_sample(to, "", NULL, NULL);
	end_count(to, to->pauses->incomplete);
}

static void write_open(const struct writer *to)
{
	int64_t age_ns = to->pauses->is_open ? to->metrics->now_ns - to->pauses->open_begin_ns : 0;

	begin_sample(to, "", NULL, NULL);
	end_seconds(to, MAX(age_ns, 0));
}

static void write_recent_total(const struct writer *to)
{
	int64_t ns = 0;

	for (size_t slot = 0; slot < RECENT_SLOTS; slot++)
		ns = MAX(ns, to->pauses->recent[slot].total_ns);
	begin_sample(to, "", NULL, NULL);
	end_seconds(to, ns);
}

static void write_recent_delay(const struct writer *to)
{
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		int64_t ns = 0;

		for (size_t slot = 0; slot < RECENT_SLOTS; slot++)
			ns = MAX(ns, to->pauses->recent[slot].cause_ns[cause]);
		if (ns < ABNORMAL_DELAY_NS)
			continue;
		begin_sample(to, "", NULL, cause_names[cause]);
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

enum scope {
	OF_JVM,
	OF_SAFEPOINTS,
	OF_HANDSHAKES
};

static const struct family {
	enum scope scope;
	const char *name, *type;
	void (*write)(const struct writer *to);
	const char *help;
} families[] = {
	{OF_JVM, "whystw_jvm_info", "gauge", write_info, "The JVM's version and cgroup."},
	{OF_JVM, "whystw_jvm_traced", "gauge", write_traced,
	 "1 if the JVM can be traced, 0 if not."},
	{OF_SAFEPOINTS, "whystw_safepoint_duration_seconds", "histogram", write_total,
	 "Total time of a safepoint."},
	{OF_SAFEPOINTS, "whystw_safepoint_reach_seconds", "histogram", write_reach,
	 "Time for all threads to reach a safepoint."},
	{OF_SAFEPOINTS, "whystw_safepoint_delay_seconds_total", "counter", write_delay,
	 "Time on the critical path that was not the operation's work."},
	{OF_SAFEPOINTS, "whystw_safepoints_total", "counter", write_operation_count,
	 "Safepoints by operation."},
	{OF_SAFEPOINTS, "whystw_safepoint_seconds_total", "counter", write_operation_time,
	 "Time in safepoints by operation."},
	{OF_SAFEPOINTS, "whystw_safepoints_abnormal_total", "counter", write_abnormal,
	 "Safepoints with 2 ms of delay or 100 ms in total, by verdict."},
	{OF_SAFEPOINTS, "whystw_safepoints_incomplete_total", "counter", write_incomplete,
	 "Safepoints that were seen only in part."},
	{OF_SAFEPOINTS, "whystw_safepoint_open_seconds", "gauge", write_open,
	 "Age of a safepoint that has been open for a second or more, else 0."},
	{OF_SAFEPOINTS, "whystw_safepoint_recent_max_duration_seconds", "gauge", write_recent_total,
	 "The longest safepoint of the last 90 to 120 seconds."},
	{OF_SAFEPOINTS, "whystw_safepoint_recent_max_delay_seconds", "gauge", write_recent_delay,
	 "The most that a cause delayed one safepoint in the last 90 to 120 seconds, from 2 ms."},
	{OF_HANDSHAKES, "whystw_handshake_duration_seconds", "histogram", write_total,
	 "Total time of a handshake."},
	{OF_HANDSHAKES, "whystw_handshake_delay_seconds_total", "counter", write_delay,
	 "Time on a handshake's critical path that was not its work."},
	{OF_HANDSHAKES, "whystw_handshake_open_seconds", "gauge", write_open,
	 "Age of a handshake that has been open for a second or more, else 0."},
	{OF_HANDSHAKES, "whystw_handshake_recent_max_delay_seconds", "gauge", write_recent_delay,
	 "The most that a cause delayed one handshake in the last 90 to 120 seconds, from 2 ms."},
	{OF_JVM, "whystw_findings_total", "counter", write_finding_count, "Findings by kind."},
	{OF_JVM, "whystw_finding_age_seconds", "gauge", write_finding_age,
	 "Time since the last finding of a kind."},
};

static void write_heading(struct text *out, const char *name, const char *type, const char *help)
{
	text_addf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_family(const struct metrics *metrics, const struct family *family,
			 struct text *out)
{
	struct writer to = {.out = out, .name = family->name, .metrics = metrics};

	write_heading(out, family->name, family->type, family->help);
	vec_each(jvm, &metrics->jvms) {
		to.jvm = *jvm;
		to.pauses = &to.jvm->pauses[family->scope == OF_HANDSHAKES];
		/* Zeros for a JVM that is not traced would say that it has no safepoints. */
		if ((family->scope == OF_SAFEPOINTS && !to.jvm->traced &&
		     !to.pauses->operations.count) ||
		    (family->scope == OF_HANDSHAKES && !to.jvm->has_handshakes))
			continue;
		family->write(&to);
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
	write_own_counter(out, "whystw_lost_events_total",
			  "Events that the kernel dropped because the tracer fell behind.",
			  metrics->lost_events);
	write_own_counter(out, "whystw_damaged_lines_total",
			  "Lines of JVM logs that could not be read.", metrics->damaged_lines);
	write_own_counter(out, "whystw_dropped_lines_total",
			  "Lines of output that were dropped because nothing took them.",
			  metrics->dropped_lines);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		write_family(metrics, &families[i], out);
}
