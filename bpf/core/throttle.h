/*
 * When a CPU quota last held a task's queue.
 *
 * The kernel has no tracepoint for throttling. But each queue keeps when it was last throttled, and
 * each quota when it was last refilled, so one look as a thread gets its CPU back gives the whole
 * interval, even one that began before the window opened or on another CPU than the thread waited
 * on.
 */
#pragma once

#include "bpf/core/cgroup.h"
#include "bpf/core/sleep.h"

#define JUST_REFILLED_NS (2 * NS_PER_MS)
#define LONG_WAIT_NS NS_PER_MS
#define RECENT_PERIODS 10
#define SLOWEST_CLOCK 8

/* What was last recorded for each queue. */
struct throttle_seen {
	u64 stamp, total, real_total, cgroup;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4096);
	__type(key, u64);
	__type(value, struct throttle_seen);
} throttles_seen SEC(".maps");

#define HAS_PELT_STAMPS bpf_core_field_exists(((struct cfs_rq *)0)->throttled_clock_pelt)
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

		if (BPF_CORE_READ(queue, runtime_enabled) &&
		    (!holder || throttled_stamp(queue) >= stamp))
			holder = queue;
		entity = BPF_CORE_READ(entity, parent);
	}
	return holder;
}

/* The same sum as throttled_total(), on the real clock. Since 6.6; else 0. */
static __always_inline u64 throttled_real_total(struct cfs_rq *queue)
{
	if (!bpf_core_field_exists(queue->throttled_clock_self_time))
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

/* Records its queue's last throttle, once, and notes its holder in `throttles_seen`. */
__noinline int record_throttle(u64 task_address, u32 jvm_id, u64 now, int cpu_was_idle)
{
	/* Before 6.8, a global function is verified even if nothing calls it. */
	if (!HAS_QUOTAS)
		return 0;

	struct task_struct *task = (void *)task_address;
	struct cfs_rq *queue = BPF_CORE_READ(task, se.cfs_rq);
	struct throttle_seen seen = {throttled_stamp(queue), throttled_total(queue, false),
				     throttled_real_total(queue), 0};
	struct throttle_seen *before = bpf_map_lookup_elem(&throttles_seen, &queue);
	bool ongoing = is_held_now(queue);
	u64 longest = before ? seen.total - before->total : seen.total;

	if (!longest && !ongoing)
		return 0;

	struct cfs_rq *held = holding_queue(task, seen.stamp);
	u64 real_sum = seen.real_total - (before ? before->real_total : 0);
	struct record_throttle *record = NULL;

	if (held)
		record = reserve(sizeof(*record), RECORD_THROTTLE, jvm_id, 0, now);
	if (!record)
		return 0;

	struct task_group *holder = BPF_CORE_READ(held, tg);
	struct kernfs_node *node = BPF_CORE_READ(holder, css.cgroup, kn);
	u64 begin = now - throttle_age(held, seen.stamp, longest, real_sum);
	u64 end = ongoing ? now : throttle_end(task, holder, begin, now, cpu_was_idle);

	/* The queue's own sum is on a clock that can run slow: it only rules out whole periods. */
	record->period = BPF_CORE_READ(holder, cfs_bandwidth.period);
	if (!ongoing && end - begin > longest + record->period)
		end = begin + longest;
	record->begin = begin;
	record->end = end;
	record->cpu = BPF_CORE_READ(queue, rq, cpu);
	record->quota = BPF_CORE_READ(holder, cfs_bandwidth.quota);
	record->cgroup = seen.cgroup = BPF_CORE_READ(node, id);
	read_cgroup_path(&record->path, node);
	submit(record);
	bpf_map_update_elem(&throttles_seen, &queue, &seen, BPF_ANY);
	return 0;
}

/* The cgroup whose quota has ever held this task's queue, or 0. */
static __always_inline u64 check_quota(struct jvm *jvm, struct task_struct *task, u64 now,
				       bool cpu_was_idle, bool typed)
{
	if (!HAS_QUOTAS)
		return 0;

	struct cfs_rq *queue = FIELD(typed, task, se.cfs_rq);

	if (!throttled_total(queue, typed) && !FIELD(typed, queue, throttle_count))
		return 0;
	record_throttle(as_number(task, typed), jvm->config.id, now, cpu_was_idle);

	u64 key = (u64)BPF_CORE_READ(task, se.cfs_rq);
	struct throttle_seen *seen = bpf_map_lookup_elem(&throttles_seen, &key);

	return seen ? seen->cgroup : 0;
}
