#include "capture/roster.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/diag.h"
#include "capture/parts.h"

/* A JVM that is only starting is waited for this long. */
#define STARTUP_NS (10 * NS_PER_S)
#define STARTUP_RETRY_US 10000
#define MAX_CANDIDATES 4096
/* A process counts as exited a moment before its last thread leaves its CPU. */
#define LAST_SWITCH_NS (20 * NS_PER_MS)

static const char *why_untraceable(struct jvm *jvm)
{
	const struct jvm_info *info = jvm_describe(jvm);

	if (info->traceable)
		return NULL;
	return info->limit_count ? info->limits[0] : "not supported";
}

static int open_traceable(pid_t pid, bool early, struct jvm **jvm, char **why)
{
	int error = jvm_open(pid, early, jvm, why);

	if (error || !why_untraceable(*jvm))
		return error;
	*why = xasprintf("pid %d cannot be traced: %s", pid, why_untraceable(*jvm));
	jvm_close(*jvm);
	*jvm = NULL;
	return -EOPNOTSUPP;
}

int roster_open(pid_t pid, struct jvm **jvm)
{
	for (int64_t waited = 0;; waited += STARTUP_RETRY_US * NS_PER_US) {
		char *why = NULL;
		int error = open_traceable(pid, false, jvm, &why);
		bool is_final = error != -EAGAIN || waited >= STARTUP_NS;

		if (error && is_final)
			diag_error("%s", why);
		free(why);
		if (is_final)
			return error;
		usleep(STARTUP_RETRY_US);
	}
}

static bool is_traced(const struct roster *roster, pid_t pid)
{
	table_each(slot, &roster->targets)
		if (((const struct target *)slot->value)->pid == pid)
			return true;
	return false;
}

int roster_add(struct roster *roster, pid_t pid, struct jvm *jvm, bool launched)
{
	uint32_t index = 0;

	while (index < MAX_JVMS && roster->index_is_taken[index])
		index++;
	if (index == MAX_JVMS) {
		jvm_close(jvm);
		return diag_fail(ENOSPC, "pid %d is not traced: the limit is %d JVMs", pid,
				 MAX_JVMS);
	}

	struct target *target = xcalloc(1, sizeof(*target));
	uint32_t id = ++roster->last_id;

	*target = (struct target){.plan = roster->plan,
				  .programs = roster->programs,
				  .jvm = jvm,
				  .pid = pid,
				  .is_early = launched,
				  .config.id = JVM_ID(id, index),
				  .decoder = {.out = roster->out, .id = id}};

	int error = target_attach(target);

	if (error) {
		target_free(target);
		return error;
	}
	epoll_ctl(roster->poller, EPOLL_CTL_ADD, target->pidfd,
		  &(struct epoll_event){EPOLLIN, {.u32 = id}});
	table_put(&roster->targets, id, target);
	roster->by_index[index] = target;
	roster->index_is_taken[index] = true;
	return 0;
}

int roster_add_launched(struct roster *roster, pid_t pid)
{
	struct jvm *jvm;
	char *why = NULL;

	if (is_traced(roster, pid))
		return -EEXIST;

	int error = open_traceable(pid, true, &jvm, &why);

	if (error)
		diag_error("%s", why);
	free(why);
	return error ?: roster_add(roster, pid, jvm, true);
}

void roster_consider(struct roster *roster, pid_t pid, int64_t now)
{
	vec_each(candidate, &roster->candidates)
		if (candidate->pid == pid)
			return;
	if (roster->candidates.count < MAX_CANDIDATES)
		*vec_push(&roster->candidates) = (struct candidate){pid, now};
}

void roster_discover(struct roster *roster, int64_t now)
{
	pid_list pids = {0};

	jvm_discover(&pids);
	vec_each(pid, &pids)
		roster_consider(roster, *pid, now);
	vec_free(&pids);
}

/* Returns whether to try again later. */
static bool try_candidate(struct roster *roster, const struct candidate *candidate, int64_t now)
{
	struct jvm *jvm;
	char *why = NULL;

	if (is_traced(roster, candidate->pid))
		return false;

	int error = open_traceable(candidate->pid, false, &jvm, &why);
	bool is_starting = error == -EAGAIN || error == -ENOEXEC;

	if (!error)
		roster_add(roster, candidate->pid, jvm, false);
	else if (!is_starting && error != -ESRCH)
		diag_warn("%s", why);
	free(why);
	return is_starting && now - candidate->since < STARTUP_NS;
}

void roster_try_candidates(struct roster *roster, int64_t now)
{
	size_t kept = 0;

	vec_each(candidate, &roster->candidates)
		if (try_candidate(roster, candidate, now))
			roster->candidates.items[kept++] = *candidate;
	roster->candidates.count = kept;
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
}

void roster_free(struct roster *roster)
{
	table_each(slot, &roster->targets)
		target_free(slot->value);
	table_free(&roster->targets, NULL);
	vec_free(&roster->candidates);
	vec_free(&roster->departed);
}
