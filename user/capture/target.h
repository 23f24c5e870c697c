/* One JVM under trace. */
#pragma once

#include "base/table.h"
#include "capture/kernel/programs.h"
#include "jvm/jvm.h"
#include "model/event.h"

/* A safepoint or a handshake that has begun and not yet ended. */
struct underway {
	uint64_t serial;
	int32_t runner;
	int64_t begun, next_report;
	bool may_have_ended; /* in a record that was lost */
	bool synced_before_trace;
	int64_t synchronized; /* where there are no stamps to read it from */
};

struct target {
	struct programs *programs;
	struct event_sink *out;
	struct jvm *jvm;
	uint32_t id, index; /* the index is of its entry in the programs' map */
	pid_t pid;
	int pidfd;
	uint32_t key;
	link_list links;
	struct log_follower *follower;

	const char *log_path;
	bool is_early; /* attached before its VM was up */
	bool lacks_handshakes;
	bool announced; /* its EVENT_JVM is out */
	bool holding;	/* user space holds its window open */
	pid_t vm_thread;
	int64_t attached_ns, count_at_attach, throttled_at_attach;
	uint64_t begins, ended_serial, serial_at_end;
	uint32_t lost_at_attach;
	bool is_silent;	 /* its probes do not fire */
	bool vm_is_gone; /* although its process is not */

	/* What records have said so far. */
	struct underway safepoint; /* `begun` is 0 between safepoints */
	struct table handshakes;   /* struct underway by runner */
	VEC(int32_t) awaited, check_changes;
	int64_t last_check;
	uint64_t handshake_name_at;
	char handshake_name[64];
	struct thread_names *threads;
	struct sleeps *sleeps;
};

/* Set the members down to `pid` first. -ESRCH, for a JVM that has exited, is not reported. */
int target_attach(struct target *target, const char *log_path, bool early);
/* Emits its EVENT_JVM once its VM is up or, with `now_or_never`, with what is known. */
void target_announce(struct target *target, bool now_or_never);
int target_request(struct target *target, enum request_kind kind, pid_t tid);
/* Safepoints by the JVM's own count, where no probe has fired at all. Ask again after a drain. */
int64_t target_missed(const struct target *target);
/* Before the last drain: every safepoint so far that it does not show was lost. */
void target_mark_end(struct target *target);
/* Emits its EVENT_JVM_GONE. */
void target_leave(struct target *target, int64_t now, bool exited);
void target_free(struct target *target);

static inline void target_emit(const struct target *target, struct event *event,
			       enum event_type type, int64_t time)
{
	event->type = type;
	event->jvm = target->id;
	event->time_ns = time;
	target->out->event(target->out, event);
}
