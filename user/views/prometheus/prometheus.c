#include "views/prometheus/prometheus.h"

#include <pthread.h>

#include "base/table.h"
#include "views/prometheus/series.h"
#include "views/words/homes.h"
#include "views/words/problems.h"

struct prometheus {
	pthread_mutex_t lock;
	struct metrics metrics;
	struct table running; /* by the JVM's id */
	bool from_files;
	char *obstacle;
};

static void free_series(struct jvm_series *series)
{
	for (size_t i = 0; i < ARRAY_SIZE(series->by_kind); i++) {
		vec_each(operation, &series->by_kind[i].operations)
			free(operation->label);
		vec_free(&series->by_kind[i].operations);
	}
	vec_each(finding, &series->findings)
		free(finding->label);
	vec_free(&series->findings);
	free(series->labels);
	free(series->info_labels);
	free(series->reason_label);
	free(series->neighbour_label);
	free(series);
}

static char *make_label(const char *name, const char *value)
{
	struct text label = {0};

	metrics_add_label(&label, name, value);
	return label.data;
}

/*
 * Prometheus attaches the tracer's own namespace, pod and container. With `honor_labels` an empty
 * label keeps those off; without it, only `runs_in` is sure to be the JVM's.
 */
static void add_names(struct text *labels, const struct jvm_info *jvm)
{
	const char *const clashing[][2] = {{"namespace", jvm->namespace},
					   {"pod", jvm->pod_name},
					   {"container", jvm->container_name}};
	struct text home = {0};

	for (size_t i = 0; i < ARRAY_SIZE(clashing); i++) {
		if (clashing[i][1])
			metrics_add_label(labels, clashing[i][0], clashing[i][1]);
		else if (jvm->cgroup)
			text_addf(labels, ",%s=\"\"", clashing[i][0]);
	}
	words_whole_home(&home, jvm);
	metrics_add_label(labels, "runs_in", home.data);
	text_free(&home);
}

/* A JVM with the labels of an earlier one continues its series: no two may be alike. */
static struct jvm_series *series_for(struct metrics *metrics, const struct jvm_info *jvm)
{
	struct jvm_series *series = NULL;
	struct text labels = {0};

	/* To Prometheus an empty label is an absent one. */
	text_addf(&labels, jvm->pid ? "pid=\"%d\"" : "pid=\"\"", jvm->pid);
	metrics_add_label(&labels, "main", jvm->main);
	metrics_add_label(&labels, "container_id", jvm->container);
	metrics_add_label(&labels, "pod_uid", jvm->pod);
	add_names(&labels, jvm);
	for (size_t i = 0; !series && i < metrics->jvms.count; i++)
		if (strcmp(metrics->jvms.items[i]->labels, labels.data) == 0)
			series = metrics->jvms.items[i];
	if (!series) {
		series = xcalloc(1, sizeof(*series));
		*vec_push(&metrics->jvms) = series;
	}
	free(series->labels);
	series->labels = labels.data;
	return series;
}

static void mark_exited(struct prometheus *view, uint32_t id)
{
	struct jvm_series *series = table_remove(&view->running, id);

	if (!series || series->id != id || view->from_files)
		return;
	series->exited = true;
	series->scraped_since_exit = false;
	series->exit_ns = view->metrics.now_ns;
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++)
		series->by_kind[kind].stuck_ns = 0;
}

void prometheus_start(struct prometheus *view, const char *obstacle)
{
	pthread_mutex_lock(&view->lock);
	view->obstacle = xstrdup(obstacle);
	view->metrics.is_ready = !obstacle;
	pthread_mutex_unlock(&view->lock);
}

bool prometheus_is_ready(struct prometheus *view, struct text *why_not)
{
	pthread_mutex_lock(&view->lock);

	bool is_ready = view->metrics.is_ready;

	if (!is_ready)
		text_add_printable(why_not, view->obstacle ?: "starting");
	pthread_mutex_unlock(&view->lock);
	return is_ready;
}

void prometheus_jvm(struct prometheus *view, const struct jvm_info *jvm)
{
	struct jvm_series *series;
	struct text info = {0};

	pthread_mutex_lock(&view->lock);
	mark_exited(view, jvm->id);
	series = series_for(&view->metrics, jvm);
	if (!view->from_files && table_get(&view->running, series->id) == series)
		table_remove(&view->running, series->id);
	metrics_add_label(&info, "version", jvm->version);
	metrics_add_label(&info, "cgroup", jvm->cgroup);
	metrics_add_label(&info, "unit", jvm->unit);
	free(series->info_labels);
	series->info_labels = info.data;
	free(series->reason_label);
	series->reason_label = make_label("reason", jvm->obstacle);
	series->id = jvm->id;
	series->traced = jvm->traceable;
	series->exited = false;
	series->arrival_ns = view->metrics.now_ns;
	table_put(&view->running, jvm->id, series);
	pthread_mutex_unlock(&view->lock);
}

void prometheus_jvm_gone(struct prometheus *view, uint32_t id)
{
	pthread_mutex_lock(&view->lock);
	mark_exited(view, id);
	pthread_mutex_unlock(&view->lock);
}

static void observe(struct buckets *buckets, int64_t ns)
{
	size_t bucket = 0;

	if (ns == NS_UNKNOWN)
		return;
	while (bucket < BUCKET_COUNT && ns > bucket_bounds_ns[bucket])
		bucket++;
	buckets->counts[bucket]++;
	buckets->sum_ns = add_saturating(buckets->sum_ns, ns);
}

static struct operation_series *find_operation(struct kind_series *sum, const char *name)
{
	uint64_t key = table_key(name, 0);
	struct operation_series added = {.key = key};

	vec_each(operation, &sum->operations)
		if (operation->key == key)
			return operation;
	if (sum->operations.count > PROMETHEUS_MAX_OPERATIONS)
		return vec_last(&sum->operations);
	if (sum->operations.count == PROMETHEUS_MAX_OPERATIONS)
		name = "other";
	added.label = make_label("operation", name && *name ? name : "unknown");
	/* Two names can have one label, once they are cut and made printable. */
	vec_each(operation, &sum->operations) {
		if (strcmp(operation->label, added.label) == 0) {
			free(added.label);
			return operation;
		}
	}
	*vec_push(&sum->operations) = added;
	return vec_last(&sum->operations);
}

static void count_complete(struct kind_series *sum, const struct episode *episode,
			   struct recent *recent)
{
	struct operation_series *operation = find_operation(sum, episode->operation);

	observe(&sum->total, episode->total_ns);
	observe(&sum->reach, episode->reach_ns);
	operation->count++;
	operation->total_ns = add_saturating(operation->total_ns, MAX(episode->total_ns, 0));
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		int64_t ns = MAX(episode->cause_ns[cause], 0);

		operation->cause_ns[cause] = add_saturating(operation->cause_ns[cause], ns);
		recent->cause_ns[cause] = MAX(recent->cause_ns[cause], ns);
	}
	if (!episode->abnormal)
		return;
	if (!episode->verdict_count)
		sum->abnormal[CAUSE_UNEXPLAINED]++;
	else
		sum->abnormal[episode->verdicts->work ? VERDICT_WORK
						      : episode->verdicts->step.cause]++;
}

static size_t recent_slot(int64_t now_ns)
{
	return (size_t)(now_ns / RECENT_SLOT_NS) % RECENT_SLOTS;
}

static void count_episode(struct kind_series *sum, const struct episode *episode, int64_t now_ns)
{
	struct recent *recent = &sum->recent[recent_slot(now_ns)];
	int64_t held_ns =
		episode->held_ns == NS_UNKNOWN ? MAX(episode->total_ns, 0) : episode->held_ns;

	if (episode_is_open(episode))
		return;
	recent->lost_ns = MAX(recent->lost_ns, episode->lost_ns);
	sum->lost_ns = add_saturating(sum->lost_ns, MAX(episode->lost_ns, 0));
	recent->total_ns = MAX(recent->total_ns, episode->total_ns);
	recent->held_ns = MAX(recent->held_ns, held_ns);
	sum->held_ns = add_saturating(sum->held_ns, held_ns);
	if (episode->complete)
		count_complete(sum, episode, recent);
	else
		sum->incomplete++;
}

static void count_collection(struct collection_series *sum, const struct collection *gc, int64_t ns)
{
	sum->counts[gc->kind]++;
	sum->ns[gc->kind] = add_saturating(sum->ns[gc->kind], MAX(ns, 0));
	if (collection_live_bytes(gc) > 0)
		sum->live_bytes = collection_live_bytes(gc);
	if (gc->heap_max_bytes > 0)
		sum->max_bytes = gc->heap_max_bytes;
}

void prometheus_cycle(struct prometheus *view, const struct jvm_info *jvm,
		      const struct collection *cycle)
{
	pthread_mutex_lock(&view->lock);

	struct jvm_series *series = table_get(&view->running, jvm->id);

	if (series)
		count_collection(&series->collections, cycle, 0);
	pthread_mutex_unlock(&view->lock);
}

void prometheus_episode(struct prometheus *view, const struct episode *episode)
{
	pthread_mutex_lock(&view->lock);

	struct jvm_series *series = table_get(&view->running, episode->jvm->id);

	if (series) {
		series->by_kind[episode->kind].was_seen = true;
		count_episode(&series->by_kind[episode->kind], episode, view->metrics.now_ns);
		if (episode->gc && !episode_is_open(episode))
			count_collection(&series->collections, episode->gc, episode->total_ns);
	}
	pthread_mutex_unlock(&view->lock);
}

static void name_neighbour(struct jvm_series *series, const struct diagnosis *diagnosis,
			   const struct problem *problem)
{
	struct text name = {0};

	words_problem_subject(&name, diagnosis->jvm, problem);
	free(series->neighbour_label);
	series->neighbour_label = make_label("neighbour", name.data);
	text_free(&name);
}

void prometheus_review(struct prometheus *view, const struct diagnosis *diagnosis)
{
	pthread_mutex_lock(&view->lock);

	struct jvm_series *series = table_get(&view->running, diagnosis->jvm->id);

	/* The largest last, so that it is the neighbour that stays. */
	for (size_t i = diagnosis->problem_count; series && i-- > 0;) {
		const struct problem *problem = &diagnosis->problems[i];
		int64_t *sum = &series->problem_ns[problem->kind];

		*sum = add_saturating(*sum, MAX(problem->ns, 0));
		if (problem->kind != PROBLEM_NEIGHBOUR)
			continue;
		name_neighbour(series, diagnosis, problem);
		series->neighbour_ns = view->metrics.now_ns;
	}
	pthread_mutex_unlock(&view->lock);
}

static void count_finding(struct jvm_series *series, const char *kind, int64_t now_ns)
{
	uint64_t key = table_key(kind, 0);

	for (size_t i = 0; i < series->findings.count; i++) {
		struct finding_series *finding = &series->findings.items[i];

		if (finding->key == key) {
			finding->count++;
			finding->last_ns = now_ns;
			return;
		}
	}
	if (series->findings.count < MAX_FINDING_KINDS)
		*vec_push(&series->findings) =
			(struct finding_series){key, make_label("kind", kind), 1, now_ns};
}

void prometheus_finding(struct prometheus *view, const struct finding *finding)
{
	pthread_mutex_lock(&view->lock);

	struct jvm_series *series =
		finding->jvm ? table_get(&view->running, finding->jvm->id) : NULL;

	if (series)
		count_finding(series, finding->kind, view->metrics.now_ns);
	pthread_mutex_unlock(&view->lock);
}

static void forget_old_maxima(struct metrics *metrics, int64_t now_ns)
{
	int64_t passed = now_ns / RECENT_SLOT_NS - metrics->now_ns / RECENT_SLOT_NS;

	for (int64_t i = 0; i < MIN(passed, RECENT_SLOTS); i++) {
		size_t slot = recent_slot(now_ns - i * RECENT_SLOT_NS);

		vec_each(series, &metrics->jvms)
			for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++)
				(*series)->by_kind[kind].recent[slot] = (struct recent){0};
	}
}

static void forget_exited(struct metrics *metrics)
{
	size_t exited = 0, kept = 0;

	vec_each(series, &metrics->jvms)
		exited += (*series)->exited;
	for (size_t i = 0; i < metrics->jvms.count; i++) {
		struct jvm_series *series = metrics->jvms.items[i];
		int64_t stay_ns = series->scraped_since_exit ? PROMETHEUS_SHORTEST_STAY_NS
							     : PROMETHEUS_LONGEST_STAY_NS;

		if (series->exited && (exited > PROMETHEUS_MAX_EXITED ||
				       metrics->now_ns - series->exit_ns >= stay_ns)) {
			free_series(series);
			exited--;
		} else {
			metrics->jvms.items[kept++] = series;
		}
	}
	metrics->jvms.count = kept;
}

static void find_stuck(struct prometheus *view, const episode_list *open)
{
	vec_each(series, &view->metrics.jvms)
		for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++)
			(*series)->by_kind[kind].stuck_ns = 0;
	vec_each(report, open) {
		const struct episode *episode = *report;
		struct jvm_series *series = table_get(&view->running, episode->jvm->id);
		int64_t age_ns = episode->has_begin ? view->metrics.now_ns - episode->begin_ns
						    : episode->open_ns;

		if (series && episode->stuck)
			series->by_kind[episode->kind].stuck_ns =
				MAX(series->by_kind[episode->kind].stuck_ns, age_ns);
	}
}

void prometheus_tick(struct prometheus *view, int64_t now_ns, const struct summary *so_far,
		     int64_t dropped_lines)
{
	pthread_mutex_lock(&view->lock);
	forget_old_maxima(&view->metrics, now_ns);
	view->metrics.now_ns = MAX(view->metrics.now_ns, now_ns);
	view->metrics.lost_events = so_far->lost_events;
	view->metrics.damaged_lines = so_far->damaged_lines;
	view->metrics.dropped_lines = dropped_lines;
	find_stuck(view, &so_far->open);
	forget_exited(&view->metrics);
	pthread_mutex_unlock(&view->lock);
}

struct prometheus *prometheus_new(bool from_files)
{
	struct prometheus *view = xcalloc(1, sizeof(*view));

	view->from_files = from_files;
	pthread_mutex_init(&view->lock, NULL);
	return view;
}

void prometheus_scrape(struct prometheus *view, struct text *out)
{
	pthread_mutex_lock(&view->lock);
	metrics_format(&view->metrics, out);
	vec_each(series, &view->metrics.jvms)
		(*series)->scraped_since_exit = true;
	pthread_mutex_unlock(&view->lock);
}

void prometheus_free(struct prometheus *view)
{
	vec_each(series, &view->metrics.jvms)
		free_series(*series);
	vec_free(&view->metrics.jvms);
	table_free(&view->running, NULL);
	pthread_mutex_destroy(&view->lock);
	free(view->obstacle);
	free(view);
}
