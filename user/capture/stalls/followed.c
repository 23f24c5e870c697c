#include "capture/stalls/followed.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/diag.h"

#include <tracer.skel.h>

#define MAPPED_BYTES (FOLLOWED_THREADS * sizeof(struct followed_thread))
#define CLAIMS_PER_LINE 16
#define SAMPLES_PER_LOOK 2
/* Every timer on the host passes the sampler, so it is taken out when it has not been needed. */
#define SAMPLER_LINGERS_NS (2 * NS_PER_S)

struct followed {
	struct programs *programs;
	size_t users;
	struct followed_thread *entries;
	struct known_thread *known[FOLLOWED_THREADS];
	known_thread_list by_jvm[MAX_JVMS];
	VEC(uint32_t) slots; /* those of `known` that are not NULL */
	uint32_t listed_changes;
	bool is_settled; /* the last list was made with no change since the one before */
	int64_t listed_at, sampled_at;
	int sampler; /* its link, or -1 */
};

struct followed *followed_share(struct programs *programs)
{
	if (!programs->followed) {
		void *entries = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
				     bpf_map__fd(programs->skeleton->maps.followed_threads), 0);

		if (entries == MAP_FAILED) {
			diag_warn("cannot map the table of threads: %s", strerror(errno));
			return NULL;
		}
		programs->followed = xcalloc(1, sizeof(struct followed));
		programs->followed->programs = programs;
		programs->followed->entries = entries;
		programs->followed->sampler = -1;
	}
	programs->followed->users++;
	return programs->followed;
}

static uint32_t *claims_of(const struct followed *followed)
{
	return followed->programs->skeleton->bss->thread_claims;
}

static void forget_thread(struct followed *followed, uint32_t slot)
{
	free(followed->known[slot]);
	followed->known[slot] = NULL;
}

static void stop_sampler(struct followed *followed)
{
	if (followed->sampler >= 0)
		close(followed->sampler);
	followed->sampler = -1;
}

void followed_leave(struct followed *followed, uint32_t jvm_id)
{
	followed_jvm(followed, jvm_id)->id = 0;
	followed->by_jvm[JVM_INDEX(jvm_id)].count = 0;
	/* Each thread frees its own as it ends, unless the kernel skipped the program just then. */
	for (uint32_t slot = 0; slot < FOLLOWED_THREADS; slot++)
		if (claims_of(followed)[slot] && followed->entries[slot].jvm == jvm_id &&
		    __atomic_exchange_n(&followed->entries[slot].tid, 0, __ATOMIC_RELAXED))
			__atomic_fetch_sub(&claims_of(followed)[slot], 1, __ATOMIC_RELEASE);
	__atomic_fetch_add(&followed->programs->skeleton->bss->thread_changes, 1, __ATOMIC_RELEASE);
	if (--followed->users)
		return;
	vec_each(slot, &followed->slots)
		forget_thread(followed, *slot);
	vec_free(&followed->slots);
	for (size_t i = 0; i < MAX_JVMS; i++)
		vec_free(&followed->by_jvm[i]);
	stop_sampler(followed);
	munmap(followed->entries, MAPPED_BYTES);
	followed->programs->followed = NULL;
	free(followed);
}

volatile struct followed_jvm *followed_jvm(struct followed *followed, uint32_t jvm_id)
{
	return &followed->programs->skeleton->bss->followed_jvms[JVM_INDEX(jvm_id)];
}

size_t followed_jvm_count(const struct followed *followed)
{
	return followed->users;
}

static struct known_thread *know_thread(struct followed *followed, uint32_t slot)
{
	struct known_thread *thread = followed->known[slot];
	volatile struct followed_thread *entry = &followed->entries[slot];
	uint32_t tid = entry->tid;

	if (!thread) {
		thread = followed->known[slot] = xcalloc(1, sizeof(*thread));
		*vec_push(&followed->slots) = slot;
	}
	if (!thread->entry || (tid && thread->tid != tid))
		*thread = (struct known_thread){.entry = entry, .slot = slot, .tid = tid};
	return thread;
}

static void find_new_threads(struct followed *followed)
{
	static const uint32_t unclaimed[CLAIMS_PER_LINE];
	const uint32_t *claims = claims_of(followed);

	for (uint32_t first = 0; first < FOLLOWED_THREADS; first += CLAIMS_PER_LINE) {
		if (!memcmp(claims + first, unclaimed, sizeof(unclaimed)))
			continue;
		for (uint32_t slot = first; slot < first + CLAIMS_PER_LINE; slot++)
			if (claims[slot])
				know_thread(followed, slot);
	}
}

static void list_threads(struct followed *followed)
{
	uint32_t changes = __atomic_load_n(&followed->programs->skeleton->bss->thread_changes,
					   __ATOMIC_ACQUIRE);
	bool is_same = changes == followed->listed_changes;
	size_t kept = 0;

	/* Once more after the last change, which drops the threads that it ended. */
	if (is_same && followed->is_settled)
		return;
	followed->is_settled = is_same;
	followed->listed_changes = changes;
	find_new_threads(followed);
	for (size_t i = 0; i < MAX_JVMS; i++)
		followed->by_jvm[i].count = 0;
	vec_each(slot, &followed->slots) {
		struct known_thread *thread = followed->known[*slot];

		if (thread->entry->tid) {
			*vec_push(&followed->by_jvm[JVM_INDEX(thread->entry->jvm)]) = thread;
		} else if (!thread->tid) {
			forget_thread(followed, *slot);
			continue;
		} else {
			/* Its last records may be yet to come, so it is kept for one more round. */
			thread->tid = 0;
		}
		followed->slots.items[kept++] = *slot;
	}
	followed->slots.count = kept;
}

const known_thread_list *followed_threads(struct followed *followed, uint32_t jvm_id, int64_t now)
{
	if (followed->listed_at != now) {
		followed->listed_at = now;
		list_threads(followed);
		if (now - followed->sampled_at > SAMPLER_LINGERS_NS)
			stop_sampler(followed);
	}
	return &followed->by_jvm[JVM_INDEX(jvm_id)];
}

struct known_thread *followed_thread(struct followed *followed, uint32_t slot, uint32_t tid)
{
	if (slot >= FOLLOWED_THREADS || followed->entries[slot].visible_tid != tid)
		return NULL;
	return know_thread(followed, slot);
}

bool followed_ask(struct followed *followed, struct stall_request *request)
{
	struct tracer_bpf *skeleton = followed->programs->skeleton;
	LIBBPF_OPTS(bpf_test_run_opts, run);

	skeleton->bss->stall_request = *request;

	int error = bpf_prog_test_run_opts(bpf_program__fd(skeleton->progs.stall_control), &run);

	*request = skeleton->bss->stall_request;
	return !error && !run.retval;
}

void followed_sample(struct followed *followed, struct known_thread *thread, int64_t now)
{
	thread->entry->wanted_samples = SAMPLES_PER_LOOK;
	followed->sampled_at = now;
	if (followed->sampler < 0)
		followed->sampler = bpf_raw_tracepoint_open(
			"hrtimer_expire_entry",
			bpf_program__fd(followed->programs->skeleton->progs.stall_timer));
}
