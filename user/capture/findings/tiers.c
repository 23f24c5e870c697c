/*
 * Which tier-3 methods the JVM's threads run. The timers belong to the CPUs: a timer that follows a
 * thread is stopped and started at each of its context switches, inside safepoints too.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/findings/jvm.h"
#include "jvm/hotspot/mangled.h"

#define METHODS_MAX 1024
#define REPORTED_MAX 8
#define COMPILING_NEW_JOBS 1

struct sampled_method {
	struct tier3_method counts;
	/* Each CPU is sampled once a round, or twice if its timer was late the round before. */
	uint64_t round;
	cpu_set_t cpus;
	int32_t in_round;
	uint32_t last_tid;
};

int finding_tiers_start(struct bpf_program *program, link_list *links)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(event),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = TIER_SAMPLE_NS,
		.exclude_idle = true,
	};
	int cpus = libbpf_num_possible_cpus();

	for (int cpu = 0; cpu < cpus; cpu++) {
		int fd = (int)syscall(SYS_perf_event_open, &event, -1, cpu, -1,
				      PERF_FLAG_FD_CLOEXEC);

		if (fd < 0 && errno == ENODEV) /* offline */
			continue;
		if (fd < 0)
			return -errno;
		*vec_push(links) = fd;
		if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(program)))
			return -errno;
	}
	return MIN(cpus, 0);
}

static void count_sample(struct sampled_method *method, const struct record_tier_sample *sample)
{
	uint64_t round = sample->head.time / TIER_SAMPLE_NS;

	if (round != method->round) {
		method->round = round;
		method->in_round = 1;
		CPU_ZERO(&method->cpus);
	} else if (sample->head.tid != method->last_tid &&
		   !CPU_ISSET(sample->head.cpu, &method->cpus)) {
		method->counts.contended += method->in_round == 1 ? 2 : 1;
		method->in_round++;
	}
	method->last_tid = sample->head.tid;
	CPU_SET(sample->head.cpu, &method->cpus);
	method->counts.samples++;
	method->counts.cpus = MAX(method->counts.cpus, method->in_round);
}

void finding_tiers_add(struct finding_jvm *probed, const struct record_tier_sample *sample)
{
	struct sampled_method *method;
	struct jvm_compiled code;

	probed->samples++;
	if (!jvm_compiled_method(probed->jvm, sample->pc, &code) || code.tier != 3)
		return;
	method = table_get(&probed->tier3_methods, code.method);
	if (!method) {
		if (probed->tier3_methods.count == METHODS_MAX || !code.name)
			return;
		method = xcalloc(1, sizeof(*method));
		method->counts.name = xstrdup(code.name);
		table_put(&probed->tier3_methods, code.method, method);
	}
	method->counts.not_c2_compilable = code.not_c2_compilable;
	count_sample(method, sample);
}

/* The JVM stops compiling, for a while or for good, only when its code cache is full. */
static bool code_cache_is_full(struct jvm *jvm)
{
	uint64_t address = jvm_symbol(jvm, SHOULD_COMPILE);
	int32_t state;

	return address && !jvm_read(jvm, address, &state, sizeof(state)) &&
	       state != COMPILING_NEW_JOBS;
}

static int hottest_first(const void *a, const void *b)
{
	return COMPARE(((const struct tier3_method *)b)->samples,
		       ((const struct tier3_method *)a)->samples);
}

static void free_method(void *value)
{
	struct sampled_method *method = value;

	free((void *)method->counts.name);
	free(method);
}

void finding_tiers_free(struct finding_jvm *probed)
{
	table_free(&probed->tier3_methods, free_method);
	probed->samples = 0;
}

void finding_tiers_read(struct finding_jvm *probed)
{
	struct event event = {.type = EVENT_TIERS};
	VEC(struct tier3_method) methods = {0};

	if (!probed->samples)
		return;
	table_each(slot, &probed->tier3_methods)
		*vec_push(&methods) = ((struct sampled_method *)slot->value)->counts;
	vec_sort(&methods, hottest_first);
	event.tiers.samples = probed->samples;
	event.tiers.code_cache_full = methods.count && code_cache_is_full(probed->jvm);
	event.tiers.methods = methods.items;
	event.tiers.method_count = MIN(methods.count, REPORTED_MAX);
	emit_finding_event(probed, &event);
	vec_free(&methods);
	finding_tiers_free(probed);
}
