/* However long a pause lasts, each cause keeps its exact time, and each wait its neighbours. */
#include "unit.h"

#include "analysis/engine/blame.h"
#include "analysis/engine/bystanders.h"
#include "analysis/engine/condense.h"

#define US(us) ((int64_t)(us)*NS_PER_US)
#define TICK_NS (50 * NS_PER_MS)

enum {
	THREAD = 10,
	FIRST_HOG = 900,
	HOGS = 3,
	CGROUP = 7
};

/* One thread on CPU 0, and the sums that it should come out with. */
static struct {
	struct tracks tracks;
	struct host host;
	int64_t now, next_tick;
	int64_t by_cause[CAUSE_COUNT], behind[HOGS];
	size_t most_spans, most_uses;
	uint64_t seed;
} world;

static void emit(struct event event)
{
	event.time_ns = world.now;
	if (event.type == EVENT_CPU_USE || event.type == EVENT_THROTTLE)
		host_event(&world.host, &event);
	else
		tracks_event(&world.tracks, &event);
}

static void tick(void)
{
	const struct cpu_use *uses;

	if (world.now < world.next_tick)
		return;
	world.next_tick = world.now + TICK_NS;
	world.most_spans = MAX(world.most_spans, tracks_get(&world.tracks, THREAD)->spans.count);
	world.most_uses = MAX(world.most_uses, host_uses(&world.host, 0, 0, world.now, &uses));
	condense(&world.tracks, &world.host);
	host_forget_before(&world.host, 0);
}

static int64_t up_to(int64_t most)
{
	return 1 + (int64_t)(next_random(&world.seed) % most);
}

static void pass(int64_t ns, enum cause cause, int32_t cpu_holder)
{
	world.now += ns;
	world.by_cause[cause] += ns;
	emit((struct event){EVENT_CPU_USE, .cpu_use = {0, cpu_holder, cpu_holder, world.now - ns,
						       .name = "name"}});
}

static void run_for(int64_t ns, int64_t reclaiming_ns, enum sleep_kind then)
{
	emit((struct event){EVENT_SWITCH_IN, .switch_in = {.tid = THREAD, .cgroup = CGROUP}});
	pass(ns, CAUSE_RUNNING, THREAD);
	if (reclaiming_ns) {
		pass(reclaiming_ns, CAUSE_RECLAIM, THREAD);
		emit((struct event){EVENT_RECLAIM,
				    .reclaim = {THREAD, .begin_ns = world.now - reclaiming_ns}});
	}
	emit((struct event){EVENT_SWITCH_OUT,
			    .switch_out = {THREAD, .sleep.kind = then, .ran_ns = NS_UNKNOWN}});
	tick();
}

static void wait_behind(int hog, int64_t ns)
{
	pass(ns, CAUSE_RUNQUEUE, FIRST_HOG + hog);
	world.behind[hog] += ns;
	tick();
}

/* The last hog has the CPU meanwhile, and holds nobody up. */
static void sleep_for(int64_t ns)
{
	pass(ns, CAUSE_IO, FIRST_HOG + HOGS - 1);
	emit((struct event){EVENT_WAKE, .wake = {THREAD, .sleep.kind = SLEEP_IO}});
}

static void be_throttled(int64_t ns)
{
	pass(ns, CAUSE_THROTTLED, FIRST_HOG + HOGS - 1);
	emit((struct event){EVENT_THROTTLE,
			    .throttle = {CGROUP, 0, world.now - ns, world.now, .path = "/pod"}});
}

static int start(void **state UNUSED)
{
	memset(&world, 0, sizeof(world));
	world.seed = 1;
	return 0;
}

static int stop(void **state UNUSED)
{
	tracks_free(&world.tracks);
	host_free(&world.host);
	return 0;
}

static void expect_exact_sums(int64_t begin, int64_t end, const int64_t *true_by_cause,
			      const int64_t *true_behind)
{
	const struct evidence evidence = {.tracks = &world.tracks, .host = &world.host};
	int64_t by_cause[CAUSE_COUNT] = {0}, behind[HOGS] = {0};
	piece_list pieces = {0};

	blame_alone(&evidence, THREAD, begin, end, &pieces);
	vec_each(piece, &pieces) {
		const struct cpu_use *uses;
		size_t count =
			piece->cause == CAUSE_RUNQUEUE ? piece_uses(&evidence, piece, &uses) : 0;

		by_cause[piece->cause] += piece_ns(piece);
		if (piece->throttle)
			assert_string_equal(piece->throttle->path, "/pod");
		for (size_t i = 0; i < count; i++) {
			assert_in_range(uses[i].pid, FIRST_HOG, FIRST_HOG + HOGS - 1);
			behind[uses[i].pid - FIRST_HOG] +=
				overlap(uses[i].begin, uses[i].end, piece->begin, piece->end);
		}
	}
	vec_free(&pieces);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		assert_int_equal(by_cause[cause], true_by_cause[cause]);
	for (int hog = 0; hog < HOGS; hog++)
		assert_int_equal(behind[hog], true_behind[hog]);
}

static void live_through(int turns)
{
	for (int turn = 0; turn < turns; turn++) {
		bool sleeps = up_to(4) == 1;

		run_for(up_to(US(300)), up_to(3) == 1 ? up_to(US(50)) : 0,
			sleeps ? SLEEP_IO : SLEEP_NONE);
		if (sleeps)
			sleep_for(up_to(US(900)));
		if (up_to(2) == 1)
			be_throttled(up_to(US(500)));
		wait_behind(0, up_to(US(400)));
		wait_behind(1, up_to(US(100)));
	}
}

TEST(every_cause_keeps_its_time_and_every_neighbour_its_share)
{
	live_through(20000);
	run_for(1, 0, SLEEP_NONE);
	expect_exact_sums(0, world.now, world.by_cause, world.behind);
	assert_in_range(world.most_spans, 2048, 4096);
	assert_in_range(world.most_uses, 4096, 8192);
}

TEST(no_time_crosses_the_instant_at_which_a_thread_stopped)
{
	int64_t by_cause[CAUSE_COUNT], behind[HOGS];

	live_through(3000);

	int64_t blocked = world.now;

	memcpy(by_cause, world.by_cause, sizeof(by_cause));
	memcpy(behind, world.behind, sizeof(behind));
	emit((struct event){EVENT_SWITCH_IN, .switch_in = {.tid = THREAD, .cgroup = CGROUP}});
	emit((struct event){EVENT_BLOCK, .block.tid = THREAD});
	pass(US(5), CAUSE_RUNNING, THREAD);
	emit((struct event){EVENT_SWITCH_OUT, .switch_out = {THREAD, .ran_ns = NS_UNKNOWN}});
	live_through(3000);
	expect_exact_sums(0, blocked, by_cause, behind);
}

TEST(one_long_wait_keeps_the_neighbour_of_its_first_seconds)
{
	for (int turn = 0; turn < 40000; turn++) {
		wait_behind(turn < 30000 ? 0 : 2, US(400));
		wait_behind(1, US(200));
	}
	run_for(1, 0, SLEEP_NONE);
	expect_exact_sums(0, world.now, world.by_cause, world.behind);
	assert_in_range(world.most_uses, 4096, 8192);
}

/* Each of the crowd has one turn on the CPU, beside an episode that waits for its first. */
static void take_turns(int32_t crowd, const open_episode_list *episodes)
{
	for (int32_t tid = THREAD; tid < THREAD + crowd; tid++) {
		emit((struct event){EVENT_SWITCH_IN, .switch_in = {.tid = tid, .cgroup = CGROUP}});
		pass(US(200), CAUSE_RUNNING, tid);
		emit((struct event){EVENT_SWITCH_OUT, .switch_out = {tid, .ran_ns = NS_UNKNOWN}});
		if (world.now >= world.next_tick)
			forget_bystanders(&world.tracks, episodes, 0);
		tick();
	}
}

TEST(a_crowd_takes_little_memory_and_its_straggler_keeps_its_history)
{
	const struct evidence evidence = {.tracks = &world.tracks, .host = &world.host};
	struct open_episode *handshake =
		episode_open(1, &(struct event_begin){.kind = KIND_HANDSHAKE});
	const open_episode_list episodes = {&handshake, 1, 1};
	int64_t by_cause[CAUSE_COUNT] = {0};
	piece_list pieces = {0};
	size_t items = 0;

	episode_party(handshake, THREAD)->awaited = true;
	for (int round = 0; round < 40; round++)
		take_turns(2000, &episodes);
	vec_each(track, &world.tracks.with_history)
		items += (*track)->spans.count + (*track)->rivals.count;
	assert_in_range(items, 2000, 100000);
	blame_alone(&evidence, THREAD, 0, world.now, &pieces);
	vec_each(piece, &pieces)
		by_cause[piece->cause] += piece_ns(piece);
	assert_int_equal(by_cause[CAUSE_RUNNING], 40 * US(200));
	assert_int_equal(by_cause[CAUSE_RUNQUEUE], world.now - 40 * US(200));
	vec_free(&pieces);
	episode_free(handshake);
}

int main(void)
{
#define CASE(name) cmocka_unit_test_setup_teardown(name, start, stop)
	const struct CMUnitTest tests[] = {
		CASE(every_cause_keeps_its_time_and_every_neighbour_its_share),
		CASE(no_time_crosses_the_instant_at_which_a_thread_stopped),
		CASE(one_long_wait_keeps_the_neighbour_of_its_first_seconds),
		CASE(a_crowd_takes_little_memory_and_its_straggler_keeps_its_history),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
