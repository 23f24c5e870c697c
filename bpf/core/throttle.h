/*
 * When a CPU quota held a task's queue. A cgroup has one queue on each CPU.
 *
 * The kernel has no tracepoint for throttling. But each queue keeps when it was last throttled and
 * for how long in all, and each quota when it was last refilled. So a look at a queue as a thread
 * stops waiting on it, because it gets the CPU or is moved to another, gives the whole interval,
 * even one that began before the window opened.
 *
 * The end is the uncertain part. It is usually a refill, but comes sooner if another CPU hands back
 * time that it did not use, or the quota is rewritten. The sums rule that out only for the time
 * since they were last read, so a queue is also looked at as a thread starts to wait on it.
 *
 * Since 6.18, a task that wakes into a throttle runs until it returns to user space, and then
 * stamps the queue anew. What came before shows only in the sums, and in an earlier look.
 */
#pragma once

#include "bpf/core/cgroup.h"
#include "bpf/core/sleep.h"
#include "bpf/core/window.h"

#define JUST_REFILLED_NS (2 * NS_PER_MS)
#define LONG_WAIT_NS NS_PER_MS
#define RECENT_PERIODS 10
#define SLOWEST_CLOCK 8
#define JUST_THROTTLED_NS (50 * NS_PER_US)

/* The last look at each queue. */
struct throttle_seen {
	u64 time, total, real_total;
	u64 unsummed; /* from when a throttle is not in those sums: earlier, if one was going on */
	u64 was_throttled;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4096);
	__type(key, u64);
	__type(value, struct throttle_seen);
} throttles_seen SEC(".maps");

#define HAS_PELT_STAMPS bpf_core_field_exists(((struct cfs_rq *)0)->throttled_clock_pelt)
#define HAS_REAL_SUMS bpf_core_field_exists(((struct cfs_rq *)0)->throttled_clock_self_time)
#define HAS_QUOTAS bpf_core_field_exists(((struct cfs_rq *)0)->throttle_count)

static __always_inline u64 throttled_total(struct cfs_rq *queue, bool typed)
{
	if (HAS_PELT_STAMPS)
		return FIELD(typed, queue, throttled_clock_pelt_time);
	return FIELD(typed, (struct cfs_rq___task_clock *)queue, throttled_clock_task_time);
}

static __always_inline u64 throttled_stamp(struct cfs_rq *queue)
{
	if (HAS_PELT_STAMPS)
		return BPF_CORE_READ(queue, throttled_clock_pelt);
	return BPF_CORE_READ((struct cfs_rq___task_clock *)queue, throttled_clock_task);
}

/* The clock of those two. */
static __always_inline u64 throttle_clock(struct rq *rq)
{
	if (HAS_PELT_STAMPS && bpf_core_field_exists(rq->clock_pelt))
		return BPF_CORE_READ(rq, clock_pelt) - BPF_CORE_READ(rq, lost_idle_time);
	return BPF_CORE_READ(rq, clock_task);
}

/*
 * Since 6.18 ("sched/fair: Switch to task based throttle model") a throttled queue's tasks run on
 * until they return to user space, and the queue is stamped only once it is empty.
 */
static __always_inline bool is_held_now(struct cfs_rq *queue)
{
	if (bpf_core_field_exists(queue->pelt_clock_throttled))
		return BPF_CORE_READ_BITFIELD_PROBED(queue, pelt_clock_throttled);
	return BPF_CORE_READ(queue, throttle_count);
}

/* Throttling a queue stamps all those below it, so the holder is the highest with that stamp. */
static __always_inline struct cfs_rq *holding_queue(struct task_struct *task, u64 stamp)
{
	struct sched_entity *entity = (void *)task + bpf_core_field_offset(task->se);
	struct cfs_rq *holder = NULL;

	for (int depth = 0; depth < CGROUP_DEPTH && entity; depth++) {
		struct cfs_rq *queue = BPF_CORE_READ(entity, cfs_rq);

		/* The quota may have been lifted since. */
		if ((BPF_CORE_READ(queue, runtime_enabled) ||
		     BPF_CORE_READ(queue, tg, cfs_bandwidth.throttled_time)) &&
		    (!holder || throttled_stamp(queue) >= stamp))
			holder = queue;
		entity = BPF_CORE_READ(entity, parent);
	}
	return holder;
}

/* The same sum as throttled_total(), on the real clock. Since 6.6; else 0. */
static __always_inline u64 throttled_real_total(struct cfs_rq *queue)
{
	if (!HAS_REAL_SUMS)
		return 0;
	return BPF_CORE_READ(queue, throttled_clock_self_time);
}

/*
 * How long ago a throttle began. On a busy CPU below its top speed, the clock of `stamp` runs slow.
 * The holder has a stamp on the real clock too, but since "sched: don't account throttle time for
 * empty groups" (6.6) only while it is held. Then the two sums tell by how much to correct.
 */
static __always_inline u64 throttle_age(struct cfs_rq *holder, u64 stamp, u64 slow_sum,
					u64 real_sum)
{
	struct rq *rq = BPF_CORE_READ(holder, rq);
	u64 real_stamp = BPF_CORE_READ(holder, throttled_clock);
	s64 age = (s64)(real_stamp ? BPF_CORE_READ(rq, clock) - real_stamp
				   : throttle_clock(rq) - stamp);
	u64 sixteenths = real_stamp ? 0 : real_sum / (slow_sum / 16 + 1);

	if (age <= 0)
		return 0;
	return sixteenths > 16 && sixteenths <= 16 * SLOWEST_CLOCK ? age * sixteenths / 16 : age;
}

/*
 * A throttle ends at the first refill after its start, unless the queue was too deep in debt for
 * that one. Then it ends at a later one, which shows as a thread getting the CPU right after it.
 */
static __always_inline u64 throttle_end(struct task_struct *task, struct task_group *holder,
					u64 begin, u64 now, bool cpu_was_idle)
{
	u64 period = BPF_CORE_READ(holder, cfs_bandwidth.period);
	u64 refill = BPF_CORE_READ(holder, cfs_bandwidth.period_timer._softexpires) - period;

	if (refill <= begin || refill > now)
		return now;

	if (now - refill < JUST_REFILLED_NS && time_queued(task, false) > LONG_WAIT_NS &&
	    (cpu_was_idle || now - begin < RECENT_PERIODS * period))
		return refill;
	return begin + (refill - begin) % period;
}

/* The most that the last throttle can have lasted on the real clock, from the sums' growth. */
static __always_inline u64 longest_throttle(struct cfs_rq *holder, u64 stamp, u64 age, u64 slow_sum,
					    u64 real_sum)
{
	u64 slow_age = throttle_clock(BPF_CORE_READ(holder, rq)) - stamp;
	u64 sixteenths = age / (slow_age / 16 + 1);

	if (real_sum)
		return real_sum > slow_sum ? real_sum : slow_sum;
	return sixteenths > 16 && sixteenths <= 16 * SLOWEST_CLOCK ? slow_sum * sixteenths / 16
								   : slow_sum;
}

/* Moves the end of a throttle that is over back to where the sums allow it. */
static __always_inline void bound_throttle(struct record_throttle *record, struct jvm *jvm,
					   u64 longest)
{
	if (record->end - record->begin > longest + longest / 16)
		record->end = record->begin + longest;
	if (record->end > jvm->throttles_over_by)
		record->end = jvm->throttles_over_by;
}

/*
 * If the look before was in this window or in this throttle, all of `sum` belongs here. Only the
 * last throttle has a stamp, so any others are put just before it. What does not fit there shows
 * that its end was put too early.
 */
static __always_inline void fit_to_sum(struct record_throttle *record, struct jvm *jvm,
				       const struct throttle_seen *before, u64 sum)
{
	u64 begin = record->end - sum > before->unsummed ? record->end - sum : before->unsummed;
	bool was_in_it = before->time >= record->begin ||
			 (before->was_throttled && before->time + record->period > record->end);

	if (!was_in_it && (!window_holds(jvm) || before->time < jvm->opened))
		return;
	if (begin < record->begin)
		record->begin = begin;
	if (record->begin + sum > record->end)
		record->end = record->begin + sum;
	if (record->end > record->head.time)
		record->end = record->head.time;
}

static __always_inline void submit_throttle(struct record_throttle *record, struct cfs_rq *queue,
					    struct task_group *holder)
{
	record->cpu = BPF_CORE_READ(queue, rq, cpu);
	record->cgroup = BPF_CORE_READ(queue, tg, css.cgroup, kn, id);
	record->quota = BPF_CORE_READ(holder, cfs_bandwidth.quota);
	read_cgroup_path(&record->path, BPF_CORE_READ(holder, css.cgroup, kn));
	submit(record);
}

static __always_inline struct throttle_seen *last_look(struct cfs_rq *queue)
{
	static const struct throttle_seen never;
	struct throttle_seen *seen = bpf_map_lookup_elem(&throttles_seen, &queue);

	if (seen)
		return seen;
	bpf_map_update_elem(&throttles_seen, &queue, &never, BPF_NOEXIST);
	return bpf_map_lookup_elem(&throttles_seen, &queue);
}

/* Records the last throttle of the task's queue, if there has been one since the last look. */
__noinline int record_throttle(u64 task_address, u32 tgid, u64 now, int cpu_was_idle)
{
	/* Before 6.8, a global function is verified even if nothing calls it. */
	if (!HAS_QUOTAS)
		return 0;

	struct task_struct *task = (void *)task_address;
	struct cfs_rq *queue = BPF_CORE_READ(task, se.cfs_rq);
	struct throttle_seen *seen = last_look(queue);
	struct jvm *jvm = find_jvm(tgid);

	if (!jvm || !seen)
		return 0;

	struct throttle_seen before = *seen;
	bool ongoing = BPF_CORE_READ(queue, throttle_count);

	*seen = (struct throttle_seen){now, throttled_total(queue, false),
				       throttled_real_total(queue), now, ongoing};

	u64 slow_sum = seen->total - before.total, real_sum = seen->real_total - before.real_total;
	u64 stamp = throttled_stamp(queue);
	struct cfs_rq *held = slow_sum || is_held_now(queue) ? holding_queue(task, stamp) : NULL;

	if (!held)
		return 0;

	u64 age = throttle_age(held, stamp, slow_sum, real_sum);

	if (ongoing)
		seen->unsummed = now - age;
	if (ongoing && !slow_sum && age < JUST_THROTTLED_NS)
		return 0;

	struct task_group *holder = BPF_CORE_READ(held, tg);
	u64 sum = ongoing ? age + (HAS_REAL_SUMS ? real_sum : slow_sum)
			  : longest_throttle(held, stamp, age, slow_sum, real_sum);
	struct record_throttle *record =
		reserve(sizeof(*record), RECORD_THROTTLE, jvm->config.id, 0, now);

	if (!record)
		return 0;
	record->period = BPF_CORE_READ(holder, cfs_bandwidth.period);
	record->begin = now - age;
	record->end = now;
	if (!ongoing) {
		record->end = throttle_end(task, holder, record->begin, now, cpu_was_idle);
		bound_throttle(record, jvm, sum);
	}
	fit_to_sum(record, jvm, &before, sum);
	submit_throttle(record, queue, holder);
	return 0;
}

/* Of all throttles that have ended, on any CPU, in this cgroup and those above it. */
static __always_inline u64 throttled_above(struct task_group *group, bool typed)
{
	u64 sum = 0;

	for (int depth = 0; depth < CGROUP_DEPTH && group; depth++) {
		sum += FIELD(typed, group, cfs_bandwidth.throttled_time);
		group = FIELD(typed, group, parent);
	}
	return sum;
}

static __always_inline bool is_throttled(struct task_struct *task)
{
	return HAS_QUOTAS && task->se.cfs_rq->throttle_count;
}

/* Looks at the task's queue. Returns the ID of its cgroup, or 0 if no quota has ever held that. */
static __always_inline u64 check_quota(struct jvm *jvm, struct task_struct *task, u64 now,
				       bool cpu_was_idle, bool typed)
{
	if (!HAS_QUOTAS)
		return 0;

	struct cfs_rq *queue = FIELD(typed, task, se.cfs_rq);
	struct task_group *group = FIELD(typed, queue, tg);
	u64 sum = throttled_above(group, typed);

	if (!sum && !FIELD(typed, queue, throttle_count))
		return 0;
	if (sum != jvm->throttled_sum) {
		jvm->throttles_over_by = now;
		jvm->throttled_sum = sum;
	}
	record_throttle(as_number(task, typed), jvm->tgid, now, cpu_was_idle);
	return BPF_CORE_READ(task, se.cfs_rq, tg, css.cgroup, kn, id);
}
