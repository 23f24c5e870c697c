/* One JVM under trace: what every part of the capture shares about it, and may ask of it. */
#pragma once

#include "capture/decode/decoder.h"
#include "capture/kernel/programs.h"
#include "capture/plan.h"
#include "jvm/jvm.h"

struct target {
	const struct capture_plan *plan;
	struct programs *programs;
	struct jvm *jvm;
	const struct jvm_waits *waits; /* while its stalls are traced */
	pid_t pid;
	bool is_early; /* attached before its VM was up */
	struct jvm_config config;
	struct record_decoder decoder;

	int pidfd;
	uint32_t key; /* for requests */
	link_list links;
	struct log_follower *follower;
	int64_t attached_ns, count_at_attach;
	uint64_t serial_at_end;
	uint32_t lost_before_drain, written_before_drain;
	int64_t polled_ns, settled_ns; /* by the latter, all that follows its episodes has come */
	bool is_quiet;		       /* this round passes over it: see target_begin_round() */
	bool announced;		       /* its EVENT_JVM is out */
	bool holding;		       /* user space holds its window open */
	bool is_silent;		       /* its probes do not fire */
	bool wants_close_rounds;       /* to see waits that are shorter than an ordinary one */
	bool vm_is_gone;	       /* although its process is not */
	/* What its parts have found that they cannot see, and what has been emitted of that. */
	struct event_blind_spots blind_spots, told_blind_spots;

	/* Each of these belongs to one file. */
	struct inspection *inspection;
	struct quotas *quotas;
	struct finding_jvm *findings;
	struct operations *operations;
	struct stalls *stalls;
	int64_t rests_until; /* here, so that a JVM at rest costs a round no more cache misses */
	bool lacks_handshakes;
};

/* Puts a uprobe program at these offsets of its libjvm.so. Returns 0 or a negative errno. */
int target_probe(struct target *target, const char *program, const uint64_t *offsets, size_t count);
/* The same at a function's entry. A JVM that lacks the function is no error. */
int target_probe_function(struct target *target, const char *program, const char *mangled);
/* Sets the request's key. Returns 0 or a negative errno, and the answer in the request. */
int target_request(struct target *target, struct request *request);
/* Up to 8 bytes of its memory; 0 where they cannot be read. */
uint64_t target_read(struct target *target, uint64_t address, size_t size);
/* Says what its trace lacks. */
void target_note(struct target *target, int64_t time, const char *format, ...) PRINTF_LIKE(3);

static inline volatile struct jvm_status *target_status(const struct target *target)
{
	return &target->programs->statuses[JVM_INDEX(target->config.id)];
}

static inline void target_emit(const struct target *target, struct event *event,
			       enum event_type type, int64_t time)
{
	decoder_emit(&target->decoder, event, type, time);
}
