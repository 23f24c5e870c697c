/* Who had a CPU during a wait, from logs that the test writes as the programs would. */
#include "analysis/engine/host.h"
#include "capture/decode/cpu_uses.h"
#include "unit.h"

#define CPUS 3
#define MS NS_PER_MS
#define IDLE 0
#define PRESENT 99 /* who has every CPU now */

static struct cpu_log logs[CPUS];
static struct cpu_uses uses;
static struct host host;
static size_t events;

static void on_event(struct event_sink *sink UNUSED, const struct event *event)
{
	events++;
	host_event(&host, event);
}

static struct event_sink out = {on_event};

static bool present_turn(struct cpu_uses *all UNUSED, uint32_t cpu UNUSED, struct turn *turn)
{
	*turn = (struct turn){1000 * NS_PER_S, PRESENT, PRESENT, "present"};
	return true;
}

static int start(void **state UNUSED)
{
	memset(logs, 0, sizeof(logs));
	uses = (struct cpu_uses){.logs = logs, .count = CPUS, .present_turn = present_turn};
	events = 0;
	return 0;
}

static int finish(void **state UNUSED)
{
	cpu_uses_forget(&uses);
	host_free(&host);
	host = (struct host){0};
	return 0;
}

static void log_turn(uint32_t cpu, int32_t tid, int64_t end)
{
	struct cpu_log *log = &logs[cpu];
	struct turn turn = {end, tid, tid, "task"};

	log->recent[log->recent_count++ % RECENT_TURNS] = turn;
	if (turn.end < log->older_due)
		return;
	log->older[log->older_count++ % OLDER_TURNS] = turn;
	log->older_due = end + OLDER_GRAIN_NS;
}

/* As fast as it is ever logged: task 1 has three turns in four, and task 2 the rest. */
static void switch_until(int64_t end)
{
	uint64_t seed = 1;

	for (int64_t time = RECENT_GRAIN_NS; time <= end; time += RECENT_GRAIN_NS)
		log_turn(0, next_random(&seed) % 4 ? 1 : 2, time);
}

/* What the analysis now knows of that task's time on that CPU. */
static int64_t had(int32_t cpu, int32_t tid)
{
	const struct cpu_use *first;
	size_t count = host_uses(&host, cpu, 0, INT64_MAX, &first);
	int64_t ns = 0;

	for (size_t i = 0; i < count; i++)
		if (first[i].tid == tid)
			ns += first[i].end - first[i].begin;
	return ns;
}

TEST(only_the_time_of_the_wait_goes_out_up_to_the_turn_that_is_not_over)
{
	for (int tid = 1; tid <= 3; tid++)
		log_turn(0, tid, 10 * MS * tid);
	log_turn(1, 4, 30 * MS);
	cpu_uses_of_wait(&uses, &out, 0, 14 * MS, 33 * MS);
	cpu_uses_of_wait(&uses, &out, CPUS, 14 * MS, 33 * MS);
	assert_int_equal(events, 3);
	assert_int_equal(had(0, 2), 6 * MS);
	assert_int_equal(had(0, 3), 10 * MS);
	assert_int_equal(had(0, PRESENT), 3 * MS);
}

TEST(waits_in_any_order_give_each_instant_once)
{
	uint64_t seed = 7;
	bool wanted[100] = {0};

	for (int tid = 1; tid <= 100; tid++)
		log_turn(0, tid, tid * MS);
	for (int wait = 0; wait < 40; wait++) {
		int64_t since = (int64_t)(next_random(&seed) % 90);
		int64_t until = since + 1 + (int64_t)(next_random(&seed) % 10);

		cpu_uses_of_wait(&uses, &out, 0, since * MS, until * MS);
		memset(wanted + since, true, until - since);
		for (int tid = 1; tid <= 100; tid++)
			assert_int_equal(had(0, tid), wanted[tid - 1] * MS);
	}
}

TEST(threads_that_waited_side_by_side_cost_no_more_than_one)
{
	switch_until(100 * MS);
	for (int64_t until = MS; until <= 100 * MS; until += MS)
		cpu_uses_of_wait(&uses, &out, 0, 0, until);
	assert_int_equal(events, 100 * MS / RECENT_GRAIN_NS);
}

TEST(a_wait_of_seconds_keeps_its_shares)
{
	switch_until(10 * NS_PER_S);
	cpu_uses_of_wait(&uses, &out, 0, 0, 10 * NS_PER_S);
	assert_int_equal(had(0, 1) + had(0, 2), 10 * NS_PER_S);
	assert_in_range(had(0, 1), 7000 * MS, 8000 * MS);
}

TEST(a_short_wait_that_is_read_too_late_blames_nobody)
{
	switch_until(2 * NS_PER_S);
	cpu_uses_of_wait(&uses, &out, 0, 500 * MS, 510 * MS);
	assert_int_equal(events, 0);
}

TEST(of_the_other_cpus_only_one_that_was_idle_goes_out)
{
	log_turn(0, IDLE, 20 * MS);
	log_turn(1, 5, 20 * MS);
	log_turn(2, IDLE, 8 * MS);
	log_turn(2, 6, 20 * MS);
	cpu_uses_of_idle_cpu(&uses, &out, 0, 0, 20 * MS);
	assert_int_equal(events, 0);
	uses.next_search = 0;
	cpu_uses_of_idle_cpu(&uses, &out, 0, 0, 10 * MS);
	assert_int_equal(had(2, IDLE), 8 * MS);
	assert_int_equal(had(1, 5) + had(0, IDLE), 0);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(only_the_time_of_the_wait_goes_out_up_to_the_turn_that_is_not_over),
		CASE(waits_in_any_order_give_each_instant_once),
		CASE(threads_that_waited_side_by_side_cost_no_more_than_one),
		CASE(a_wait_of_seconds_keeps_its_shares),
		CASE(a_short_wait_that_is_read_too_late_blames_nobody),
		CASE(of_the_other_cpus_only_one_that_was_idle_goes_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
