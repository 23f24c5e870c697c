#include "capture/findings/probes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "capture/findings/jvm.h"
#include "capture/kernel/ring.h"
#include "jvm/process/process.h"

#define READING_PERIOD_NS NS_PER_S
#define KERNEL_MINOR_BITS 20

struct finding_probes {
	struct findings_bpf *bpf;
	struct ring ring;
	int error; /* why the programs are not loaded */
	bool in_namespace, sample_tiers;
	link_list timers;
	uint64_t lost;

	struct table jvms; /* by id */
	struct event_sink *out;
};

static void note_failure(const struct finding_jvm *probed, const char *what, int error,
			 struct event_sink *out)
{
	char *text = xasprintf("%s: %s", what, strerror(-error));
	struct event event = {.type = EVENT_NOTE, .note.text = text};

	emit_finding_event(probed, &event, out);
	free(text);
}

static void handle_record(void *context, const void *data)
{
	struct finding_probes *probes = context;
	const struct finding_record *head = data;
	const struct finding_invalidation *invalidation = data;
	struct finding_jvm *probed = table_get(&probes->jvms, head->id);

	if (!probed)
		return;
	switch (head->type) {
	case FINDING_SAMPLE:
		finding_tiers_add(probed, data);
		break;
	case FINDING_INVALIDATION:
		finding_invalidation_end(probed, invalidation->invalidated_before, probes->out);
		probed->invalidation = *invalidation;
		probed->invalidating = true;
		break;
	case FINDING_UNLOADING:
		finding_unloading_add(probed, data, probes->out);
		break;
	default:
		finding_counters_read(probed, data, probes->out);
	}
}

static int load(struct finding_probes *probes)
{
	struct bpf_program *program;
	struct stat own;
	int error;

	probes->bpf = findings_bpf__open();
	if (!probes->bpf)
		return -errno;
	probes->in_namespace =
		!stat("/proc/self/ns/pid", &own) && own.st_ino != INITIAL_PID_NAMESPACE;
	if (probes->in_namespace)
		probes->bpf->rodata->namespace_device =
			(uint64_t)major(own.st_dev) << KERNEL_MINOR_BITS | minor(own.st_dev);
	bpf_object__for_each_program(program, probes->bpf->obj) if (program !=
								    probes->bpf->progs.on_cpu_timer)
		uprobe_prepare(program);
	error = findings_bpf__load(probes->bpf);
	if (error)
		return error;
	return ring_open(&probes->ring, bpf_map__fd(probes->bpf->maps.evidence), FINDING_RING_BYTES,
			 sizeof(struct finding_counters));
}

struct finding_probes *finding_probes_new(bool sample_tiers)
{
	struct finding_probes *probes = xcalloc(1, sizeof(*probes));

	probes->error = load(probes);
	probes->sample_tiers = sample_tiers && !probes->error;
	return probes;
}

static bool namespace_is_used(const struct finding_probes *probes, uint32_t inode)
{
	table_each(slot, &probes->jvms)
		if (((struct finding_jvm *)slot->value)->key.pid_namespace == inode)
			return true;
	return false;
}

/* The list ends at its first 0, so an entry is reused and never cleared. */
static int list_namespace(struct finding_probes *probes, uint32_t inode)
{
	uint32_t *listed = probes->bpf->bss->namespaces;

	for (size_t i = 0; i < FINDING_NAMESPACES; i++) {
		if (listed[i] == inode || !listed[i] || !namespace_is_used(probes, listed[i])) {
			listed[i] = inode;
			return 0;
		}
	}
	return -ENOSPC;
}

static int find_key(struct finding_probes *probes, struct finding_jvm *probed)
{
	pid_t pid = jvm_describe(probed->jvm)->pid;
	struct stat status;
	char path[48];

	probed->key.pid = pid;
	if (!probes->in_namespace)
		return 0;
	snprintf(path, sizeof(path), "/proc/%d/ns/pid", pid);
	if (stat(path, &status))
		return -errno;
	probed->key = (struct finding_key){status.st_ino, jvm_ns_pid(probed->jvm)};
	return list_namespace(probes, status.st_ino);
}

static int configure(struct finding_probes *probes, struct finding_jvm *probed)
{
	finding_sites_configure(probed);
	return bpf_map_update_elem(bpf_map__fd(probes->bpf->maps.configs), &probed->key,
				   &probed->config, BPF_ANY);
}

static int attach(struct finding_probes *probes, struct finding_jvm *probed)
{
	struct finding_state blank = {0};
	int error = find_key(probes, probed);

	if (!error)
		error = bpf_map_update_elem(bpf_map__fd(probes->bpf->maps.states),
					    &probed->config.id, &blank, BPF_ANY);
	if (!error)
		error = configure(probes, probed);
	return error ? error : finding_sites_attach(probed, probes->bpf);
}

void finding_probes_add(struct finding_probes *probes, struct jvm *jvm, bool launched)
{
	struct finding_jvm *probed = xcalloc(1, sizeof(*probed));

	probed->jvm = jvm;
	probed->launched = launched;
	probed->config.id = jvm_describe(jvm)->id;
	table_put(&probes->jvms, probed->config.id, probed);
	probed->error = probes->error ? probes->error : attach(probes, probed);
	finding_counters_start(probed);
}

static bool has_tier3(const struct jvm_info *info)
{
	int64_t level;

	return jvm_info_flag_is_set(info, "TieredCompilation") &&
	       jvm_info_flag(info, "TieredStopAtLevel", &level) && level >= 3;
}

/* Its flags, vmStructs and counters are only there once the VM is up. */
static void finish_adding(struct finding_probes *probes, struct finding_jvm *probed)
{
	const struct jvm_info *info = jvm_describe(probed->jvm);
	int error = 0;

	probed->is_up = info->flag_count > 0;
	if (!probed->is_up || probes->error)
		return;
	probed->config.sampled = probes->sample_tiers && has_tier3(info);
	if (probed->config.sampled && !probes->timers.count)
		error = finding_tiers_start(probes->bpf->progs.on_cpu_timer, &probes->timers);
	if (error)
		note_failure(probed, "tier3-contention cannot be found: no CPU timer", error,
			     probes->out);
	if (!probed->error)
		probed->error = configure(probes, probed);
}

static void drain(struct finding_probes *probes, struct event_sink *out)
{
	probes->out = out;
	if (!probes->error)
		ring_drain(&probes->ring, handle_record, probes);
}

/* Whether the safepoint has ended shows in the JVM's counter, or else in its exit. */
static void end_invalidation(struct finding_probes *probes, struct finding_jvm *probed, bool last)
{
	struct finding_state state;
	uint32_t safepoint;

	if (!probed->invalidating)
		return;
	if (!last &&
	    !jvm_read(probed->jvm, probed->config.safepoint_counter, &safepoint,
		      sizeof(safepoint)) &&
	    safepoint == probed->invalidation.safepoint)
		return;
	/* If another has begun since, its record ends this one. */
	if (!bpf_map_lookup_elem(bpf_map__fd(probes->bpf->maps.states), &probed->config.id,
				 &state) &&
	    state.invalidating_safepoint == probed->invalidation.safepoint)
		finding_invalidation_end(probed, state.invalidated, probes->out);
}

static void note_losses(struct finding_probes *probes, struct finding_jvm *probed)
{
	if (probed->error && probed->error != -ESRCH)
		note_failure(probed,
			     "mass-deoptimization and class-unloading cannot be found: no probes",
			     probed->error, probes->out);
	probed->error = 0;
	if (!probes->error && probes->lost != probes->bpf->bss->lost) {
		probes->lost = probes->bpf->bss->lost;
		note_failure(probed,
			     "evidence for findings was lost, so their figures may be too low",
			     -ENOBUFS, probes->out);
	}
}

static void take_readings(struct finding_probes *probes, struct finding_jvm *probed, bool last)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (!probed->is_up && !last)
		finish_adding(probes, probed);
	note_losses(probes, probed);
	end_invalidation(probes, probed, last);
	if (!last && (!probed->is_up || now_ns - probed->read_ns < READING_PERIOD_NS))
		return;
	probed->read_ns = now_ns;
	finding_counters_read(probed, NULL, probes->out);
	finding_tiers_read(probed, probes->out);
}

void finding_probes_poll(struct finding_probes *probes, struct event_sink *out)
{
	drain(probes, out);
	table_each(slot, &probes->jvms)
		take_readings(probes, slot->value, false);
}

static void forget(void *value)
{
	struct finding_jvm *probed = value;

	links_detach(&probed->links);
	finding_tiers_free(probed);
	free(probed);
}

/* A new process may have its PID already. */
static void unconfigure(struct finding_probes *probes, const struct finding_jvm *probed)
{
	int configs = bpf_map__fd(probes->bpf->maps.configs);
	struct finding_config config;

	if (!bpf_map_lookup_elem(configs, &probed->key, &config) && config.id == probed->config.id)
		bpf_map_delete_elem(configs, &probed->key);
	bpf_map_delete_elem(bpf_map__fd(probes->bpf->maps.states), &probed->config.id);
}

void finding_probes_remove(struct finding_probes *probes, struct jvm *jvm, struct event_sink *out)
{
	struct finding_jvm *probed = table_get(&probes->jvms, jvm_describe(jvm)->id);

	if (!probed)
		return;
	drain(probes, out);
	take_readings(probes, probed, true);
	if (!probes->error)
		unconfigure(probes, probed);
	forget(table_remove(&probes->jvms, probed->config.id));
}

void finding_probes_free(struct finding_probes *probes)
{
	if (!probes)
		return;
	table_free(&probes->jvms, forget);
	vec_each(timer, &probes->timers)
		close(*timer);
	vec_free(&probes->timers);
	ring_close(&probes->ring);
	findings_bpf__destroy(probes->bpf);
	free(probes);
}
