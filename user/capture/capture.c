#include "capture/capture.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/diag.h"
#include "base/text.h"
#include "capture/decode/decode.h"
#include "capture/kernel/now.h"
#include "capture/launch.h"
#include "capture/parts.h"
#include "capture/privileges.h"
#include "capture/roster.h"
#include "capture/stuck.h"

#define ROUND_MS 50
#define HURRIED_ROUND_MS 4
#define MOST_ROUNDS_PUT_OFF 3
#define BUSY_RECORD_WAIT_US 200
#define DISCOVERY_PAUSE_NS (5 * NS_PER_S)
#define TRIM_PAUSE_NS (10 * NS_PER_S)
#define NOT_A_TARGET 0
#define MAX_READY 64

struct capture {
	const struct capture_plan *plan;
	struct event_sink *out;
	struct programs programs;
	struct roster roster;
	struct launch launch;

	int64_t start_ns, wall_ns, drained_ns, discovered_ns, trimmed_ns;
	uint32_t lost_new_jvms; /* as of the last discovery */
	bool behind;		/* the last drain stopped short */
	bool hurried;		/* somebody wants the next round soon */
	bool launched_any;
};

static volatile sig_atomic_t interrupted, leaves_program;
static int doorbell = -1;

static void ring_doorbell(int signal UNUSED)
{
	int saved = errno;

	eventfd_write(doorbell, 1);
	errno = saved;
}

void capture_interrupt(bool leave_program)
{
	interrupted = true;
	leaves_program |= leave_program;
	ring_doorbell(0);
}

static void emit(struct capture *capture, struct event event)
{
	capture->out->event(capture->out, &event);
}

static void note(struct capture *capture, int64_t time, const char *text)
{
	emit(capture, (struct event){.type = EVENT_NOTE, .time_ns = time, .note = {text}});
}

static void on_record(void *context, const void *data)
{
	const struct record *record = data;
	struct capture *capture = context;
	struct target *target = capture->roster.by_index[JVM_INDEX(record->jvm)];

	capture->drained_ns = (int64_t)record->time;
	if (record->type == RECORD_NEW_JVM)
		roster_consider(&capture->roster, (pid_t)record->tid, capture->drained_ns);
	else if (record->type == RECORD_CPU_USE)
		decode_cpu_use(capture->out, data);
	else if (target && target->config.id == record->jvm)
		target_record(target, record);
}

/* Returns the instant up to which everything has been delivered. */
static int64_t drain(struct capture *capture)
{
	int64_t now = trace_now();

	/* A record tells of the losses before it. These are the ones that none has followed. */
	table_each(slot, &capture->roster.targets) {
		struct target *target = slot->value;

		target->lost_before_drain = target_status(target)->lost;
	}
	capture->behind = !ring_drain(&capture->programs.ring, on_record, capture);
	if (capture->behind)
		return capture->drained_ns;
	now = MAX(now, capture->drained_ns);
	table_each(slot, &capture->roster.targets) {
		struct target *target = slot->value;

		if (target->announced)
			decode_losses(&target->decoder, target->lost_before_drain, now);
	}
	return now;
}

/* The same, but it waits for a program that was preempted in the middle of a record. */
static int64_t drain_backlog(struct capture *capture)
{
	int64_t until = trace_now(), now = drain(capture);

	while (now < until && trace_now() - until < NS_PER_S) {
		usleep(BUSY_RECORD_WAIT_US);
		now = drain(capture);
	}
	return now;
}

static int64_t report_stuck(struct capture *capture, int64_t now, bool is_last)
{
	bool any = false;

	table_each(slot, &capture->roster.targets)
		any |= stuck_look(slot->value, now, is_last);
	if (!any)
		return now;
	now = drain_backlog(capture);
	table_each(slot, &capture->roster.targets)
		stuck_report(slot->value, now, is_last);
	return now;
}

/* Silent probes are an error, but one JVM must not end the trace of the others. */
static int check_probes(struct capture *capture)
{
	table_each(slot, &capture->roster.targets) {
		struct target *target = slot->value;
		int64_t missed = target_missed(target);
		int64_t now = missed ? drain_backlog(capture) : 0;

		if (!missed || !target_missed(target))
			continue;

		char *text = xasprintf(
			"pid %d had %" PRId64
			" safepoints, but the probes on its libjvm.so never fired: run with -v, and report this JVM's version",
			target->pid, missed);
		int error = capture->plan->pid_count == 1 ? diag_fail(EIO, "%s", text) : 0;

		target->is_silent = true;
		if (!error)
			note(capture, now, text);
		free(text);
		if (error)
			return error;
	}
	return 0;
}

static void tick(struct capture *capture, int64_t now)
{
	emit(capture, (struct event){.type = EVENT_TICK, .time_ns = now});
}

static void retire_exited(struct capture *capture, uint32_t id)
{
	struct target *target = table_get(&capture->roster.targets, id);

	if (!target)
		return;
	target_announce(target, true);
	target_mark_end(target);
	roster_retire(&capture->roster, target, drain_backlog(capture), true);
}

static void retire_destroyed(struct capture *capture)
{
	uint32_t id = NOT_A_TARGET;

	table_each(slot, &capture->roster.targets)
		if (((const struct target *)slot->value)->vm_is_gone)
			id = (uint32_t)slot->key;
	retire_exited(capture, id);
}

/* Where the record of a new JVM has been lost. */
static void discover_again(struct capture *capture)
{
	uint32_t lost = programs_lost_new_jvms(&capture->programs);

	if (!capture->plan->all || lost == capture->lost_new_jvms ||
	    trace_now() - capture->discovered_ns < DISCOVERY_PAUSE_NS)
		return;
	capture->lost_new_jvms = lost;
	roster_discover(&capture->roster, capture->discovered_ns = trace_now());
}

static int do_round(struct capture *capture)
{
	struct roster *roster = &capture->roster;

	discover_again(capture);
	roster_try_candidates(roster, trace_now());
	capture->hurried = false;
	table_each(slot, &roster->targets) {
		struct target *target = slot->value;

		target_announce(target, false);
		capture->hurried |= target_follow_log(target) || !target->announced;
	}

	int error = check_probes(capture);
	int64_t now = drain(capture);

	if (!capture->behind)
		now = report_stuck(capture, now, false);
	table_each(slot, &roster->targets)
		target_poll(slot->value, now);
	tick(capture, now);
	retire_destroyed(capture);
	roster_forget_departed(roster, now);
	/* Or one bad minute would set the size of the process for good. */
	if (now - capture->trimmed_ns > TRIM_PAUSE_NS) {
		capture->trimmed_ns = now;
		malloc_trim(0);
	}
	return error;
}

/* Returns whether anything but the time ended the wait. */
static bool wait_once(struct capture *capture, int64_t timeout_ms)
{
	int64_t left_ns = capture->start_ns + capture->plan->duration_ns - trace_now();
	struct epoll_event ready[MAX_READY];
	eventfd_t rings;

	if (capture->plan->duration_ns)
		timeout_ms = MIN(timeout_ms, MAX(left_ns, 0) / NS_PER_MS + 1);

	int count = epoll_wait(capture->roster.poller, ready, MAX_READY, (int)timeout_ms);

	eventfd_read(doorbell, &rings);
	if (capture->launch.child)
		launch_service(&capture->launch);
	for (int i = 0; i < count; i++)
		retire_exited(capture, ready[i].data.u32);
	return count;
}

/* A round can take a millisecond of a CPU that a pause needs, so it waits for the pause to end. */
static void wait_for_round(struct capture *capture)
{
	struct programs *programs = &capture->programs;
	bool hurried = capture->behind || capture->hurried;

	programs_expect_wakeup(programs, false);
	if (wait_once(capture, hurried ? HURRIED_ROUND_MS : ROUND_MS) || hurried)
		return;
	table_each(slot, &capture->roster.targets)
		if (((const struct target *)slot->value)->holding)
			return;
	for (int i = 0; i < MOST_ROUNDS_PUT_OFF && programs_should_wait(programs); i++) {
		programs_expect_wakeup(programs, true);
		if (wait_once(capture, ROUND_MS))
			return;
	}
}

/* A batch task does not preempt the one that is running when it wakes. */
static void keep_out_of_the_way(void)
{
	if (sched_getscheduler(0) == SCHED_OTHER)
		sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

static bool is_over(const struct capture *capture)
{
	const struct capture_plan *plan = capture->plan;
	const struct launch *launch = &capture->launch;

	if (interrupted ||
	    (plan->duration_ns && trace_now() - capture->start_ns >= plan->duration_ns))
		return true;
	if (plan->all || capture->roster.targets.count)
		return false;
	/* A wrapper may have left its JVM starting in the background. */
	return !plan->program ||
	       (launch->exited && (capture->roster.last_id || !launch->has_descendants));
}

static void say_tracing(const struct capture *capture)
{
	const struct roster *roster = &capture->roster;
	struct text line = {0};

	if (capture->plan->all) {
		text_addf(&line, "every JVM (%zu so far)", roster->targets.count);
	} else {
		text_addf(&line, "pid%s", PLURAL(roster->targets.count));
		table_each(slot, &roster->targets)
			text_addf(&line, " %d", ((const struct target *)slot->value)->pid);
	}
	if (capture->plan->duration_ns)
		diag_info("Tracing %s for %s.", text_str(&line),
			  DURATION(capture->plan->duration_ns));
	else
		diag_info("Tracing %s. Ctrl-C ends it.", text_str(&line));
	text_free(&line);
}

static void on_launched_jvm(struct launch *launch, pid_t pid)
{
	struct capture *capture = container_of(launch, struct capture, launch);

	if (!roster_add_launched(&capture->roster, pid) && !capture->launched_any) {
		capture->launched_any = true;
		say_tracing(capture);
	}
}

static int open_doors(struct capture *capture)
{
	struct sigaction on_child = {.sa_handler = ring_doorbell, .sa_flags = SA_RESTART};
	int poller = capture->roster.poller = epoll_create1(EPOLL_CLOEXEC);

	doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (epoll_ctl(poller, EPOLL_CTL_ADD, doorbell,
		      &(struct epoll_event){EPOLLIN, {.u32 = NOT_A_TARGET}}) ||
	    epoll_ctl(poller, EPOLL_CTL_ADD, programs_wakeup_fd(&capture->programs),
		      &(struct epoll_event){EPOLLIN | EPOLLET, {.u32 = NOT_A_TARGET}}))
		return diag_fail(errno, "cannot wait for events: %s", strerror(errno));
	return sigaction(SIGCHLD, &on_child, NULL);
}

/* Each JVM takes a dozen descriptors. A launched program must keep the limit that it was given. */
static void raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

/* A PID that is wrong fails before anything is loaded. */
static int attach(struct capture *capture)
{
	const struct capture_plan *plan = capture->plan;
	struct jvm **jvms = xcalloc(plan->pid_count, sizeof(*jvms));
	struct program_needs needs = {plan->buffer_bytes, plan->all, !plan->pid_count};
	int error = privileges_check();

	if (!plan->program)
		raise_file_limit();
	for (size_t i = 0; i < plan->pid_count && !error; i++)
		if (!(error = roster_open(plan->pids[i], &jvms[i])))
			needs.has_spinning_vm_threads |= jvm_describe(jvms[i])->stops_by_lock;
	if (!error)
		error = programs_load(&capture->programs, &needs) ?: open_doors(capture);
	capture->start_ns = trace_now();
	capture->wall_ns = clock_ns(CLOCK_REALTIME);
	for (size_t i = 0; i < plan->pid_count; i++) {
		if (error && jvms[i])
			jvm_close(jvms[i]);
		else if (!error && (error = roster_add(&capture->roster, plan->pids[i], jvms[i],
						       false)) == -ESRCH)
			diag_error("pid %d exited before it could be traced", plan->pids[i]);
	}
	free(jvms);
	if (!error && plan->all) {
		roster_discover(&capture->roster, capture->start_ns);
		roster_try_candidates(&capture->roster, capture->start_ns);
	}
	if (!error && plan->program)
		error = launch_start(&capture->launch, plan->program);
	return error;
}

static int finish(struct capture *capture)
{
	table_each(slot, &capture->roster.targets) {
		target_announce(slot->value, true);
		target_mark_end(slot->value);
	}

	int error = check_probes(capture);
	int64_t now = report_stuck(capture, drain_backlog(capture), true);

	tick(capture, now);
	table_each(slot, &capture->roster.targets)
		roster_retire(&capture->roster, slot->value, now, false);
	if (!capture->launch.exited || capture->launched_any)
		return error;
	return launch_check(&capture->launch)
		       ?: diag_fail(ESRCH, "%s started no JVM that can be traced",
				    capture->launch.name);
}

int capture_run(const struct capture_plan *plan, struct event_sink *out, struct capture **result)
{
	struct capture *capture = *result = xcalloc(1, sizeof(*capture));

	capture->plan = plan;
	capture->out = out;

	capture->roster = (struct roster){.programs = &capture->programs, .out = out, .plan = plan};
	capture->launch.found_jvm = on_launched_jvm;
	getrlimit(RLIMIT_MEMLOCK, &capture->launch.locked_memory);

	int error = attach(capture);

	if (error)
		return error;
	emit(capture, (struct event){.type = EVENT_START,
				     .time_ns = capture->start_ns,
				     .start = {capture->wall_ns, true,
					       (int32_t)sysconf(_SC_NPROCESSORS_ONLN)}});
	if (!capture->programs.sees_reclaim)
		note(capture, capture->start_ns,
		     "This kernel has no tracepoints for reclaim: it shows as running or page-fault.");
	if (!plan->program)
		say_tracing(capture);
	keep_out_of_the_way();
	while (!(error = do_round(capture)) && !is_over(capture))
		wait_for_round(capture);
	return error ?: finish(capture);
}

int capture_close(struct capture *capture)
{
	struct launch launch = capture->launch;

	roster_free(&capture->roster);
	programs_unload(&capture->programs);
	free(capture);
	launch.found_jvm = NULL;
	while (launch.child > 0 && !leaves_program) {
		eventfd_t rings;

		launch_service(&launch);
		if (launch.exited)
			break;
		poll(&(struct pollfd){doorbell, POLLIN, 0}, 1, -1);
		eventfd_read(doorbell, &rings);
	}
	return launch.status;
}
