#include "capture/roster.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/text.h"
#include "capture/kernel/now.h"
#include "capture/parts.h"
#include "capture/privileges.h"
#include "jvm/process/container_names.h"
#include "jvm/process/process.h"

#define STARTUP_RETRY_US 10000
/* A process counts as exited a moment before its last thread leaves its CPU. */
#define LAST_SWITCH_NS (20 * NS_PER_MS)
/* For one JVM's probes and files, and for the clients of `serve`. */
#define SPARE_DESCRIPTORS 48

int roster_open(pid_t pid, struct jvm **jvm)
{
	int error = -EAGAIN;

	for (int64_t waited = 0; error == -EAGAIN; waited += STARTUP_RETRY_US * NS_PER_US) {
		char *why = NULL;

		error = jvm_open(pid, false, jvm, &why);
		if (error == -EAGAIN && waited < STARTUP_NS)
			usleep(STARTUP_RETRY_US);
		else if (error)
			error = diag_fail(ESRCH, "%s", why);
		free(why);
	}
	if (error || jvm_describe(*jvm)->traceable)
		return error;
	return diag_fail(EOPNOTSUPP, "pid %d cannot be traced: %s", pid,
			 jvm_describe(*jvm)->limits[0]);
}

static bool is_traced(const struct roster *roster, pid_t pid)
{
	table_each(slot, &roster->targets)
		if (((const struct target *)slot->value)->pid == pid)
			return true;
	return false;
}

static uint32_t free_index(const struct roster *roster)
{
	uint32_t index = 0;

	while (index < MAX_JVMS && roster->index_is_taken[index])
		index++;
	return index;
}

static bool has_spare_descriptors(const struct roster *roster)
{
	int spare[SPARE_DESCRIPTORS], count = 0;

	while (count < SPARE_DESCRIPTORS &&
	       (spare[count] = fcntl(roster->poller, F_DUPFD_CLOEXEC, 0)) >= 0)
		count++;
	for (int i = 0; i < count; i++)
		close(spare[i]);
	return count == SPARE_DESCRIPTORS;
}

static struct obstacle lack_of_room(const struct roster *roster)
{
	_Static_assert(MAX_JVMS == 512, "the text says so");
	if (free_index(roster) == MAX_JVMS)
		return (struct obstacle){"too-many", "whystw traces at most 512 JVMs at one time"};
	if (!has_spare_descriptors(roster))
		return (struct obstacle){
			"descriptors",
			"whystw is short of file descriptors: raise `ulimit -n`, or LimitNOFILE="};
	return (struct obstacle){0};
}

static void refuse(struct roster *roster, struct jvm_info info, struct obstacle obstacle,
		   bool lacks_room)
{
	info.id = ++roster->last_id;
	untraced_add(&roster->untraced, info, obstacle, lacks_room);
}

/* --log names the log of one JVM: of those that a program starts, the first. */
static const struct capture_plan *plan_for_next(struct roster *roster)
{
	if (!roster->last_id)
		return roster->plan;
	roster->plan_without_log = *roster->plan;
	roster->plan_without_log.log = NULL;
	return &roster->plan_without_log;
}

/* A wrapper's JVM is not held until its probes are in. */
static void note_missed_start(struct target *target)
{
	int64_t missed = jvm_safepoint_count(target->jvm);

	if (missed <= 0)
		return;
	target_announce(target, true);
	target_note(target, target->attached_ns,
		    "pid %d had %" PRId64 " safepoint%s before its probes were in", target->pid,
		    missed, PLURAL(missed));
}

/* Frees the text. */
static void note(const struct roster *roster, char *text)
{
	roster->out->event(
		roster->out,
		&(struct event){.type = EVENT_NOTE, .time_ns = trace_now(), .note.text = text});
	free(text);
}

static void note_missed_jvm(const struct roster *roster, pid_t pid)
{
	note(roster, xasprintf("pid %d, probably a JVM of %s, exited before it could be traced",
			       pid, roster->launch->name));
}

static void note_late_jvm(struct candidates *candidates, pid_t pid)
{
	note(container_of(candidates, struct roster, candidates),
	     xasprintf("pid %d has been starting its JVM for %s: it is traced once that is up", pid,
		       DURATION(STARTUP_NS)));
}

/* There must be room. Takes over the jvm. */
static int attach(struct roster *roster, struct jvm *jvm, bool early)
{
	const struct capture_plan *plan = plan_for_next(roster);
	struct target *target = xcalloc(1, sizeof(*target));
	uint32_t id = ++roster->last_id, index = free_index(roster);

	*target = (struct target){
		.plan = plan,
		.programs = roster->programs,
		.jvm = jvm,
		.pid = jvm_describe(jvm)->pid,
		.is_early = early,
		.config.id = JVM_ID(id, index),
		.decoder = {.out = roster->out, .cpus = &roster->programs->cpus, .id = id}};

	int error = target_attach(target);

	if (error) {
		if (error != -ESRCH && !plan->pid_count)
			refuse(roster, *jvm_describe(jvm), privileges_cure(error, "attach"), false);
		else if (roster->launch)
			note_missed_jvm(roster, target->pid);
		target_free(target);
		return error;
	}
	epoll_ctl(roster->poller, EPOLL_CTL_ADD, target->pidfd,
		  &(struct epoll_event){EPOLLIN, {.u32 = id}});
	table_put(&roster->targets, id, target);
	roster->by_index[index] = target;
	roster->index_is_taken[index] = true;
	untraced_remove(&roster->untraced, target->pid);
	if (roster->launch && !early)
		note_missed_start(target);
	return 0;
}

int roster_add(struct roster *roster, struct jvm *jvm)
{
	pid_t pid = jvm_describe(jvm)->pid;
	const char *lack = lack_of_room(roster).text;

	if (lack) {
		jvm_close(jvm);
		return diag_fail(ENOSPC, "pid %d cannot be traced: %s", pid, lack);
	}

	int error = attach(roster, jvm, false);

	return error == -ESRCH ? diag_fail(ESRCH, "pid %d exited before it could be traced", pid)
			       : error;
}

static bool may_pass(int error)
{
	return error == -EAGAIN || error == -ENOMEM || error == -EINTR || error == -EMFILE ||
	       error == -ENFILE;
}

/* Attaches to it, or else says why not. Takes over the jvm. */
static enum trial admit(struct roster *roster, struct jvm *jvm, bool early)
{
	const struct jvm_info *info = jvm_describe(jvm);
	struct obstacle crowding = lack_of_room(roster);

	if (roster->obstacle.text) {
		refuse(roster, *info, roster->obstacle, false);
	} else if (crowding.text) {
		refuse(roster, *info, crowding, true);
	} else if (!info->traceable) {
		refuse(roster, *info, (struct obstacle){info->obstacle, info->limits[0]}, false);
	} else {
		return may_pass(attach(roster, jvm, early)) ? TRIAL_FAILED_FOR_NOW : TRIAL_SETTLED;
	}
	jvm_close(jvm);
	return TRIAL_SETTLED;
}

static enum trial try_process(struct roster *roster, pid_t pid, bool early)
{
	struct jvm *jvm;
	struct arena arena = {0};
	char *why = NULL;

	if (is_traced(roster, pid) || !scope_has(&roster->plan->scope, pid))
		return TRIAL_SETTLED;

	int error = jvm_open(pid, early, &jvm, &why);
	enum trial trial = TRIAL_SETTLED;

	if (!error)
		trial = admit(roster, jvm, early);
	else if (error == -EAGAIN || error == -ENOEXEC)
		trial = error == -EAGAIN ? TRIAL_STARTING : TRIAL_NO_JVM_YET;
	else if (error == -EACCES || error == -EMFILE)
		refuse(roster, container_of_process(pid, &arena),
		       (struct obstacle){error == -EACCES ? "permission" : "descriptors", why},
		       error == -EMFILE);
	else if (error == -ESRCH && roster->launch)
		note_missed_jvm(roster, pid);
	arena_free(&arena);
	free(why);
	return trial;
}

static enum trial try_candidate(struct candidates *candidates, pid_t pid)
{
	return try_process(container_of(candidates, struct roster, candidates), pid, false);
}

void roster_init(struct roster *roster, struct programs *programs, const struct capture_plan *plan,
		 struct event_sink *out)
{
	*roster =
		(struct roster){.programs = programs,
				.out = out,
				.plan = plan,
				.candidates = {.attempt = try_candidate, .is_late = note_late_jvm},
				.untraced.out = out};
}

void roster_add_launched(struct roster *roster, pid_t pid)
{
	if (try_process(roster, pid, true) == TRIAL_FAILED_FOR_NOW)
		candidates_add(&roster->candidates, pid, trace_now());
}

void roster_consider(struct roster *roster, pid_t pid, int64_t now)
{
	if (is_traced(roster, pid))
		return;
	/* Whose child it was cannot be told once it has gone. */
	if (!roster->launch || launch_includes(roster->launch, pid) || !process_is_alive(pid))
		candidates_add(&roster->candidates, pid, now);
}

void roster_discover(struct roster *roster, int64_t now)
{
	pid_list pids = {0};

	jvm_discover(&pids);
	vec_each(pid, &pids)
		roster_consider(roster, *pid, now);
	vec_free(&pids);
}

void roster_try_candidates(struct roster *roster, int64_t now)
{
	candidates_try(&roster->candidates, now);
	untraced_forget_exited(&roster->untraced, now);
}

void roster_give_up(struct roster *roster, struct target *target, const char *why)
{
	refuse(roster, *jvm_describe(target->jvm), (struct obstacle){"silent", why}, false);
}

void roster_retire(struct roster *roster, struct target *target, int64_t now, bool exited)
{
	uint32_t index = JVM_INDEX(target->config.id);

	target_leave(target, now, exited);
	if (!exited)
		return;
	epoll_ctl(roster->poller, EPOLL_CTL_DEL, target->pidfd, NULL);
	*vec_push(&roster->departed) = (struct departed){target->key, index, now};
	roster->by_index[index] = NULL;
	target_free(table_remove(&roster->targets, target->decoder.id));
}

void roster_forget_departed(struct roster *roster, int64_t now)
{
	size_t count = 0;

	vec_each(departed, &roster->departed) {
		if (now - departed->since < LAST_SWITCH_NS)
			break;
		programs_request(roster->programs,
				 &(struct request){.kind = REQUEST_FORGET, .key = departed->key});
		roster->index_is_taken[departed->index] = false;
		count++;
	}
	vec_drop_first(&roster->departed, count);
	vec_each(waiting, &roster->untraced.jvms)
		if (count && waiting->lacks_room)
			roster_consider(roster, waiting->pid, now);
}

void roster_free(struct roster *roster)
{
	table_each(slot, &roster->targets)
		target_free(slot->value);
	table_free(&roster->targets, NULL);
	candidates_free(&roster->candidates);
	vec_free(&roster->departed);
	vec_free(&roster->untraced.jvms);
}
