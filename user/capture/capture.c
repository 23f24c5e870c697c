#include "capture/capture.h"

#include <errno.h>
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
#include "capture/kernel/features.h"
#include "capture/kernel/now.h"
#include "capture/launch.h"
#include "capture/privileges.h"
#include "capture/roster.h"
#include "capture/rounds.h"

#define ROUND_MS 50
#define CLOSE_ROUND_MS 12
#define HURRIED_ROUND_MS 4
#define MOST_ROUNDS_PUT_OFF 3
#define MAX_READY 64

struct capture {
	const struct capture_plan *plan;
	struct event_sink *out;
	struct programs programs;
	struct roster roster;
	struct rounds rounds;
	struct launch launch;

	int64_t start_ns, wall_ns;
	char *obstacle;
	bool has_said_tracing;
};

static volatile sig_atomic_t interrupted, leaves_program;
static int doorbell = -1;

void capture_interrupt(bool leave_program)
{
	int saved = errno;

	interrupted = true;
	leaves_program |= leave_program;
	eventfd_write(doorbell, 1);
	errno = saved;
}

static void emit(struct capture *capture, struct event event)
{
	capture->out->event(capture->out, &event);
}

static void note(struct capture *capture, int64_t time, const char *text)
{
	emit(capture, (struct event){.type = EVENT_NOTE, .time_ns = time, .note.text = text});
}

/* Once; for a launched program, at its first JVM. */
static void say_tracing(struct capture *capture)
{
	const struct roster *roster = &capture->roster;
	struct text line = {0};

	if (capture->has_said_tracing || capture->obstacle ||
	    (capture->plan->program && !roster->targets.count))
		return;
	capture->has_said_tracing = true;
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

static int do_round(struct capture *capture)
{
	rounds_begin(&capture->rounds);
	/* Whoever reads this line may act at once, and stalls are seen only from here on. */
	say_tracing(capture);
	return rounds_deliver(&capture->rounds);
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
	launch_read_news(&capture->launch);
	for (int i = 0; i < count; i++)
		rounds_retire_exited(&capture->rounds, ready[i].data.u32);
	return count;
}

static bool any_is_paused(const struct roster *roster)
{
	table_each(slot, &roster->targets)
		if (target_status(slot->value)->holds)
			return true;
	return false;
}

/* A round can take a millisecond of a CPU that a pause needs, so it waits for the pause to end. */
static void wait_for_round(struct capture *capture)
{
	struct programs *programs = &capture->programs;
	int64_t round_ms = ROUND_MS;

	table_each(slot, &capture->roster.targets)
		if (((const struct target *)slot->value)->wants_close_rounds)
			round_ms = CLOSE_ROUND_MS;
	if (capture->rounds.behind || capture->rounds.hurried)
		round_ms = HURRIED_ROUND_MS;
	programs_expect_wakeup(programs, false);
	if (wait_once(capture, round_ms) || round_ms != ROUND_MS)
		return;
	table_each(slot, &capture->roster.targets)
		if (((const struct target *)slot->value)->holding)
			return;
	for (int i = 0; i < MOST_ROUNDS_PUT_OFF; i++) {
		if (!any_is_paused(&capture->roster) || !programs_can_wait(programs))
			return;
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

	if (interrupted ||
	    (plan->duration_ns && trace_now() - capture->start_ns >= plan->duration_ns))
		return true;
	if (plan->all || capture->roster.targets.count)
		return false;
	return !plan->program || (launch_is_over(&capture->launch, capture->roster.last_id) &&
				  !capture->roster.candidates.fresh.count);
}

static int open_doors(struct capture *capture)
{
	int poller = capture->roster.poller = epoll_create1(EPOLL_CLOEXEC);

	doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (epoll_ctl(poller, EPOLL_CTL_ADD, doorbell,
		      &(struct epoll_event){EPOLLIN, {.u32 = NOT_A_TARGET}}) ||
	    epoll_ctl(poller, EPOLL_CTL_ADD, programs_wakeup_fd(&capture->programs),
		      &(struct epoll_event){EPOLLIN | EPOLLET, {.u32 = NOT_A_TARGET}}))
		return diag_fail(errno, "cannot wait for events: %s", strerror(errno));
	return 0;
}

/* Each JVM takes a dozen descriptors. */
static void raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

/* Where JVMs are yet to be found, they may be of any kind. */
static int load_programs(struct capture *capture, struct jvm **jvms)
{
	const struct capture_plan *plan = capture->plan;
	struct program_needs needs = {.buffer_bytes = plan->buffer_bytes,
				      .finds_new_jvms = !plan->pid_count,
				      .has_spinning_vm_threads = !plan->pid_count,
				      .has_jvms_without_stamps = !plan->pid_count,
				      .stall_threshold_ns = plan->stall_threshold_ns};

	for (size_t i = 0; i < plan->pid_count; i++) {
		needs.has_spinning_vm_threads |= jvm_describe(jvms[i])->stops_by_lock;
		needs.has_jvms_without_stamps |= !jvm_layout(jvms[i])->end_stamp;
	}
	return programs_load(&capture->programs, &needs);
}

/* A PID that is wrong fails before anything is loaded. */
static int attach(struct capture *capture)
{
	const struct capture_plan *plan = capture->plan;
	struct jvm **jvms = xcalloc(plan->pid_count, sizeof(*jvms));
	int error = privileges_check();

	raise_file_limit();
	for (size_t i = 0; i < plan->pid_count && !error; i++)
		error = roster_open(plan->pids[i], &jvms[i]);
	if (!error)
		error = load_programs(capture, jvms) ?: open_doors(capture);
	capture->start_ns = trace_now();
	capture->wall_ns = clock_ns(CLOCK_REALTIME);
	for (size_t i = 0; i < plan->pid_count; i++) {
		if (error)
			jvm_close(jvms[i]);
		else
			error = roster_add(&capture->roster, jvms[i]);
	}
	free(jvms);
	return error;
}

/* With no JVM at hand, only a trial shows that probes will work when one comes. */
static int try_probes(struct capture *capture)
{
	struct obstacle *obstacle = &capture->roster.obstacle;

	*obstacle = privileges_obstacle(TIER_PROBING);
	obstacle->text = capture->obstacle = xstrdup(obstacle->text);
	if (!obstacle->text)
		return 0;
	diag_error("%s", obstacle->text);
	return capture->plan->all && capture->plan->reports_health ? 0 : -EPERM;
}

static void find_every_jvm(struct capture *capture)
{
	/* JVMs that were not chosen get no breakpoints, unless each attach would hold them up. */
	if (!scope_is_narrow(&capture->plan->scope) || kernel_features()->uprobes_share_a_lock)
		uprobe_expect_every_jvm();
	roster_discover(&capture->roster, capture->start_ns);
	roster_try_candidates(&capture->roster, capture->start_ns);
}

static int start_program(struct capture *capture)
{
	struct launch *launch = &capture->launch;
	int is_held = launch_start(launch, capture->plan->program);

	if (is_held < 0)
		return is_held;
	capture->roster.launch = launch;
	if (is_held)
		roster_add_launched(&capture->roster, launch->child);
	launch_release(launch);
	epoll_ctl(capture->roster.poller, EPOLL_CTL_ADD, launch->news,
		  &(struct epoll_event){EPOLLIN | EPOLLET, {.u32 = NOT_A_TARGET}});
	return 0;
}

static int finish(struct capture *capture)
{
	int error = rounds_finish(&capture->rounds);

	if (!capture->launch.exited || capture->has_said_tracing)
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
	capture->rounds.roster = &capture->roster;

	roster_init(&capture->roster, &capture->programs, plan, out);
	launch_init(&capture->launch);
	capture->launch.ignores_interrupts = plan->program_ignores_interrupts;

	int error = attach(capture) ?: plan->pid_count ? 0 : try_probes(capture);

	if (error)
		return error;
	emit(capture, (struct event){.type = EVENT_START,
				     .time_ns = capture->start_ns,
				     .start = {.wall_ns = capture->wall_ns,
					       .live = true,
					       .cpus = (int32_t)sysconf(_SC_NPROCESSORS_ONLN),
					       .obstacle = capture->obstacle}});
	if (!capture->programs.sees_reclaim)
		note(capture, capture->start_ns,
		     "This kernel has no tracepoints for reclaim: it shows as running or page-fault.");
	if (plan->all)
		find_every_jvm(capture);
	if (plan->program && (error = start_program(capture)))
		return error;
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
	free(capture->obstacle);
	free(capture);
	while (launch.has_descendants && !launch.exited && !leaves_program) {
		eventfd_t rings;

		poll((struct pollfd[]){{doorbell, POLLIN, 0}, {launch.news, POLLIN, 0}}, 2, -1);
		eventfd_read(doorbell, &rings);
		launch_read_news(&launch);
	}
	return launch.status;
}
