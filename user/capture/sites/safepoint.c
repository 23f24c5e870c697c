/* Where the probes of bpf/kinds/safepoint.h go, and what they read: jvm/layout.h has found it. */
#include <errno.h>

#include "base/diag.h"
#include "capture/part.h"
#include "capture/privileges.h"

#define SPINNING_CHECK_NS NS_PER_MS

static const char *const site_programs[SITE_COUNT] = {
	[SITE_BEGIN] = "safepoint_begin",
	[SITE_SYNC] = "safepoint_sync",
	[SITE_END] = "safepoint_end",
	[SITE_BLOCK] = "safepoint_block",
};

/* The range of addresses that the programs copy in one call. */
static void find_variables(struct jvm_config *config)
{
	const struct stamps *at = &config->stamps;
	const uint64_t starts[] = {at->begin, at->sync,		 at->cleanup,
				   at->leave, config->operation, config->state};
	uint64_t low = at->end, high = at->end + sizeof(at->end);

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		uint64_t end = starts[i] + (i < 4 ? sizeof(uint64_t) : sizeof(uint32_t));

		if (starts[i] && MAX(high, end) - MIN(low, starts[i]) <= VARIABLES_BYTES) {
			low = MIN(low, starts[i]);
			high = MAX(high, end);
		}
	}
	config->variables = low;
	config->variables_size = high - low;
}

static void configure_threads(struct jvm_config *config, const struct jvm_layout *layout)
{
	config->thread_list = layout->thread_list;
	config->list_length = layout->list_length;
	config->list_threads = layout->list_threads;
	config->thread_next = layout->thread_next;
	config->thread_os_thread = layout->thread_os_thread;
	config->thread_state = layout->thread_state;
	config->thread_safepoint_state = layout->thread_safepoint_state;
	config->os_thread_id = layout->os_thread_id;
	config->state_in_native = layout->state_in_native;
	config->state_blocked = layout->state_blocked;
	config->anchor[0] = layout->anchor_sp;
	config->anchor[1] = layout->anchor_pc;
	config->anchor[2] = layout->anchor_fp;
}

static void configure(struct target *target)
{
	const struct jvm_layout *layout = jvm_layout(target->jvm);
	const struct jvm_info *info = jvm_describe(target->jvm);
	struct jvm_config *config = &target->config;

	config->stops_by_lock = info->stops_by_lock;
	config->clock_offset = info->clock_offset_ns;
	config->uptime_origin = info->uptime_origin_ns;
	config->stamps =
		(struct stamps){layout->begin_stamp, layout->sync_stamp, layout->cleanup_stamp,
				layout->leave_stamp, layout->end_stamp};
	config->begin_uptime = layout->begin_uptime;
	config->state = layout->state;
	config->operation = layout->operation;
	config->operation_is_object = layout->operation_is_object;
	find_variables(config);
	configure_threads(config, layout);
}

/* A JVM may have exited by the time that its last records are read. */
static void learn_operation_names(struct jvm *jvm)
{
	for (uint64_t type = 0; !jvm_layout(jvm)->operation_is_object; type++)
		if (!jvm_operation_name(jvm, type))
			break;
}

static int attach(struct target *target)
{
	const struct jvm_layout *layout = jvm_layout(target->jvm);
	int error = 0;

	learn_operation_names(target->jvm);
	for (int site = 0; site < SITE_COUNT && !error; site++)
		if (layout->site_offsets[site])
			error = target_probe(target, site_programs[site],
					     &layout->site_offsets[site], 1);
	return error && error != -ESRCH ? privileges_explain(error, "put probes on libjvm.so")
					: error;
}

static void announced(struct target *target)
{
	pid_t vm_thread = target->decoder.vm_thread;

	if (target->config.stops_by_lock && vm_thread &&
	    cpu_timer_attach(programs_find(target->programs, "vm_thread_timer"), vm_thread,
			     SPINNING_CHECK_NS, &target->links))
		diag_warn("pid %d: no timer on its VM thread, so methods may go unnamed",
			  target->pid);
}

const struct part safepoint_part = {
	.configure = configure, .attach = attach, .announced = announced};
