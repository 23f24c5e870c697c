#include "capture/target.h"

#include <errno.h>

#include <sys/syscall.h>
#include <unistd.h>

#include "base/diag.h"
#include "capture/decode/sleeps.h"
#include "capture/decode/thread_names.h"
#include "capture/kernel/now.h"
#include "capture/privileges.h"
#include "capture/quota.h"
#include "capture/stuck.h"
#include "logs/follow.h"

#define SPINNING_CHECK_NS NS_PER_MS
#define MAX_EXITS 16

static const char *const site_programs[SITE_COUNT] = {
	[SITE_BEGIN] = "safepoint_begin",
	[SITE_SYNC] = "safepoint_sync",
	[SITE_END] = "safepoint_end",
	[SITE_BLOCK] = "safepoint_block",
};

#define HANDSHAKE_ALL "_ZN22VM_HandshakeAllThreads4doitEv"
#define HANDSHAKE_ONE "_ZN9Handshake7executeEP16HandshakeClosureP10JavaThread"
#define HANDSHAKE_LISTED \
	"_ZN9Handshake7executeEP16HandshakeClosureP17ThreadsListHandleP10JavaThread"
#define HANDSHAKE_POLL "_ZN14HandshakeState15process_by_selfEb*"

static int probe(struct target *target, const char *program, const uint64_t *offsets, size_t count)
{
	return uprobe_attach(programs_find(target->programs, program), target->pid,
			     jvm_library_path(target->jvm), offsets, count, &target->links);
}

/* The begin probe goes in last, so that no safepoint is seen in part. */
static int probe_safepoints(struct target *target)
{
	const struct jvm_layout *layout = jvm_layout(target->jvm);
	int error = 0;

	for (int site = SITE_COUNT - 1; site >= 0 && !error; site--)
		if (layout->site_offsets[site] &&
		    (!layout->end_stamp || site == SITE_BEGIN || site == SITE_BLOCK))
			error = probe(target, site_programs[site], &layout->site_offsets[site], 1);
	return error;
}

/* Only where every exit of a function is known: a handshake must never be left open. */
static int probe_handshakes(struct target *target)
{
	struct jvm *jvm = target->jvm;
	bool is_listed = jvm_probe_offset(jvm, HANDSHAKE_LISTED);
	const char *one = is_listed ? HANDSHAKE_LISTED : HANDSHAKE_ONE;
	uint64_t entries[] = {jvm_probe_offset(jvm, HANDSHAKE_POLL),
			      jvm_probe_offset(jvm, HANDSHAKE_ALL), jvm_probe_offset(jvm, one)};
	uint64_t exits[2 * MAX_EXITS];

	if (jvm_describe(jvm)->stops_by_lock)
		return 0;
	if (!entries[0] || !entries[1] || !entries[2])
		return -ENOENT;

	size_t of_all = jvm_exit_offsets(jvm, HANDSHAKE_ALL, exits, MAX_EXITS);
	size_t of_one = jvm_exit_offsets(jvm, one, exits + of_all, MAX_EXITS);

	if (!of_all || !of_one)
		return -ENOENT;
	return probe(target, "handshake_end", exits, of_all + of_one) ?:
	       probe(target, "handshake_poll", &entries[0], 1)	      ?:
	       probe(target, "handshake_all", &entries[1], 1)	      ?:
		       probe(target, is_listed ? "handshake_listed" : "handshake_one", &entries[2], 1);
}

static struct jvm_config make_config(struct target *target)
{
	const struct jvm_layout *layout = jvm_layout(target->jvm);
	const struct jvm_info *info = jvm_describe(target->jvm);

	return (struct jvm_config){
		.id = target->id,
		.stops_by_lock = info->stops_by_lock,
		.operation_is_object = layout->operation_is_object,
		.clock_offset = info->clock_offset_ns,
		.stamps = {layout->begin_stamp, layout->sync_stamp, layout->cleanup_stamp,
			   layout->leave_stamp, layout->end_stamp},
		.begin_uptime = layout->begin_uptime,
		.uptime_origin = info->uptime_origin_ns,
		.state = layout->state,
		.operation = layout->operation,
		.thread_list = layout->thread_list,
		.list_length = layout->list_length,
		.list_threads = layout->list_threads,
		.thread_next = layout->thread_next,
		.thread_os_thread = layout->thread_os_thread,
		.thread_state = layout->thread_state,
		.thread_safepoint_state = layout->thread_safepoint_state,
		.anchor = {layout->anchor_sp, layout->anchor_pc, layout->anchor_fp},
		.os_thread_id = layout->os_thread_id,
		.state_in_native = layout->state_in_native,
		.state_blocked = layout->state_blocked,
	};
}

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

static int watch(struct target *target, bool in_safepoint)
{
	struct request request = {.kind = REQUEST_WATCH,
				  .pid = target->pid,
				  .index = target->index,
				  .tid = target->vm_thread,
				  .in_safepoint = in_safepoint,
				  .config = make_config(target)};
	find_variables(&request.config);

	int error = programs_request(target->programs, &request);

	if (!error)
		target->key = request.key;
	return error;
}

int target_request(struct target *target, enum request_kind kind, pid_t tid)
{
	return programs_request(target->programs,
				&(struct request){.kind = kind, .key = target->key, .tid = tid});
}

/* A JVM may have exited by the time that its last records are read. */
static void learn_operation_names(struct jvm *jvm)
{
	for (uint64_t type = 0; !jvm_layout(jvm)->operation_is_object; type++)
		if (!jvm_operation_name(jvm, type))
			break;
}

int target_attach(struct target *target, const char *log_path, bool early)
{
	int error;

	jvm_describe(target->jvm)->id = target->id;
	target->threads = thread_names_new();
	target->sleeps = sleeps_new();
	target->log_path = log_path;
	target->pidfd = (int)syscall(SYS_pidfd_open, target->pid, 0);
	if (target->pidfd < 0)
		return -errno;
	target->is_early = early;
	if (!early) {
		target->vm_thread = jvm_vm_thread(target->jvm);
		target->follower = log_follow(target->jvm, log_path, target->id);
		if (log_path && !target->follower)
			return -EINVAL;
	}
	learn_operation_names(target->jvm);
	error = probe_handshakes(target);
	if (error) {
		diag_debug("pid %d: no probes on handshakes: %s", target->pid, strerror(-error));
		links_detach(&target->links);
		target->lacks_handshakes = true;
	}
	error = probe_safepoints(target);
	if (error)
		return error == -ESRCH ? error
				       : privileges_explain(error, "put probes on libjvm.so");
	/* With stamps, the programs find out for themselves whether one really is open. */
	target->attached_ns = trace_now();
	return watch(target,
		     !early && (jvm_layout(target->jvm)->end_stamp || stuck_is_open(target)));
}

void target_announce(struct target *target, bool now_or_never)
{
	if (target->announced || (target->is_early && jvm_refresh(target->jvm) && !now_or_never))
		return;
	if (target->is_early) {
		target->vm_thread = jvm_vm_thread(target->jvm);
		target->follower = log_follow(target->jvm, target->log_path, target->id);
		watch(target, false);
	}

	struct event event = {.info = *jvm_describe(target->jvm)};

	event.info.id = target->id;
	target->announced = true;
	target->count_at_attach = jvm_safepoint_count(target->jvm);
	target->lost_at_attach = programs_lost(target->programs);
	target->throttled_at_attach = quota_throttled_ns(event.info.cgroup);
	if (event.info.stops_by_lock && target->vm_thread &&
	    cpu_timer_attach(programs_find(target->programs, "vm_thread_timer"), target->vm_thread,
			     SPINNING_CHECK_NS, &target->links))
		diag_warn("pid %d: no timer on its VM thread, so methods may go unnamed",
			  target->pid);
	target_emit(target, &event, EVENT_JVM, target->attached_ns);
	if (target->lacks_handshakes)
		target_emit(
			target,
			&(struct event){
				.note = {"Handshakes are not traced in this build of the JVM."}},
			EVENT_NOTE, target->attached_ns);
	if (target->follower)
		log_follower_poll(target->follower, target->out);
	if (!target->is_early)
		stuck_at_attach(target);
}

int64_t target_missed(const struct target *target)
{
	if (!target->announced || target->begins || target->is_silent ||
	    target->count_at_attach < 0 ||
	    programs_lost(target->programs) != target->lost_at_attach)
		return 0;

	int64_t missed = jvm_safepoint_count(target->jvm) - target->count_at_attach;

	/* One may have been past its probe already as that went in. */
	return missed > 1 ? missed : 0;
}

void target_mark_end(struct target *target)
{
	struct request request = {.kind = REQUEST_SERIAL, .key = target->key};

	if (!programs_request(target->programs, &request))
		target->serial_at_end = request.serial;
}

void target_leave(struct target *target, int64_t now, bool exited)
{
	int64_t throttled = quota_throttled_ns(jvm_describe(target->jvm)->cgroup);
	struct event event = {
		.gone = {.exited = exited,
			 .unconfirmed = target->is_silent ||
					(!target->begins && target->count_at_attach < 0),
			 .serial = target->serial_at_end,
			 .throttled_ns = NS_UNKNOWN}};

	if (throttled != NS_UNKNOWN)
		event.gone.throttled_ns = MAX(throttled - MAX(target->throttled_at_attach, 0), 0);
	if (target->follower)
		log_follower_finish(target->follower, target->out);
	target_emit(target, &event, EVENT_JVM_GONE, now);
}

void target_free(struct target *target)
{
	links_detach(&target->links);
	log_follower_close(target->follower);
	thread_names_free(target->threads);
	sleeps_free(target->sleeps);
	table_free(&target->handshakes, free);
	vec_free(&target->awaited);
	vec_free(&target->check_changes);
	jvm_close(target->jvm);
	if (target->pidfd >= 0)
		close(target->pidfd);
	free(target);
}
