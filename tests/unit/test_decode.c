/* From records to events: each test gives the decoder records, and reads a transcript of events. */
#include <linux/magic.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/text.h"
#include "canned_lookups.h"
#include "capture/decode/decode.h"
#include "capture/decode/sleeps.h"
#include "capture/decode/thread_names.h"
#include "unit.h"

#define JVM 7
#define SAFEPOINT(id) ((uint64_t)PROBED_SAFEPOINT << EPISODE_ID_BITS | (id))
#define HANDSHAKE(id) ((uint64_t)PROBED_HANDSHAKE << EPISODE_ID_BITS | (id))
#define HEAD(record_type, thread) .head = {.time = ++now, .tid = (thread), .type = (record_type)}
#define GIVE(kind, ...) decode_record(&decoder, &(&(struct kind){__VA_ARGS__})->head)

static struct record_decoder decoder;
static struct text transcript;
static uint64_t now;
static bool with_names;

static void transcribe_episode(const struct event *event)
{
	if (event->type == EVENT_BEGIN)
		text_addf(&transcript, "begin %s %d %s; ", kinds[event->begin.kind].name,
			  (int)event->begin.id, event->begin.operation ?: "-");
	if (event->type == EVENT_END)
		text_addf(&transcript, "end %s %d at %ld; ", kinds[event->end.kind].name,
			  (int)event->end.id, event->end.end_ns);
	if (event->type != EVENT_CHECK)
		return;
	text_addf(&transcript, "%d checks", event->check.tid);
	for (size_t i = 0; i < event->check.count; i++)
		text_addf(&transcript, " %d", event->check.tids[i]);
	text_add(&transcript, "; ");
}

static void transcribe(struct event_sink *sink UNUSED, const struct event *event)
{
	assert_int_equal(event->jvm, event->type == EVENT_CPU_USE ? 0 : JVM);
	if (event->type == EVENT_CPU_USE)
		text_addf(&transcript, "%s from %ld to %ld us; ", event->cpu_use.name,
			  event->cpu_use.begin_ns / NS_PER_US, event->time_ns / NS_PER_US);
	transcribe_episode(event);
	if (event->type == EVENT_WINDOW)
		text_add(&transcript, event->window.open ? "open; " : "close; ");
	if (event->type == EVENT_LOSS)
		text_addf(&transcript, "lost %ld; ", event->loss.events);
	if (event->type == EVENT_THREAD && with_names)
		text_addf(&transcript, "%d is %s; ", event->thread.tid, event->thread.name);
	if (event->type == EVENT_THREAD_GONE)
		text_addf(&transcript, "%d gone; ", event->thread_gone.tid);
	if (event->type == EVENT_WAKE)
		text_addf(&transcript, "%d woken by %d; ", event->wake.tid, event->wake.waker_tid);
	if (event->type == EVENT_RECLAIM)
		text_addf(&transcript, "reclaim in %s; ", event->reclaim.cgroup);
	for (size_t i = 0; event->type == EVENT_SAMPLE && i < event->sample.depth; i++)
		text_addf(&transcript, "in %s; ", event->sample.frames[i].name);
}

static int start(void **state UNUSED)
{
	static struct event_sink sink = {transcribe};
	static struct cpu_uses no_cpus;

	decoder = (struct record_decoder){
		.out = &sink, .lookups = &canned_lookups, .cpus = &no_cpus, .id = JVM};
	now = 0;
	with_names = false;
	return 0;
}

static int finish(void **state UNUSED)
{
	record_decoder_free(&decoder);
	text_free(&transcript);
	return 0;
}

static void expect(const char *events)
{
	assert_string_equal(text_str(&transcript), events);
	text_clear(&transcript);
}

static void begin(uint64_t episode, uint32_t runner)
{
	GIVE(record_begin, HEAD(RECORD_BEGIN, runner), .episode = episode);
}

static void end(uint64_t episode, uint64_t stamp)
{
	GIVE(record_end, HEAD(RECORD_END, 0), .episode = episode, .stamps.end = stamp);
}

static void await(uint64_t episode, uint32_t tid)
{
	GIVE(record_thread, HEAD(RECORD_AWAITED, tid), .episode = episode, .awaited = true);
}

static void mark(uint64_t episode, uint8_t type, uint32_t tid)
{
	GIVE(record_mark, HEAD(type, tid), .episode = episode);
}

TEST(episodes_whose_records_interleave_keep_their_own_threads)
{
	begin(HANDSHAKE(10), 10);
	begin(HANDSHAKE(11), 11);
	begin(SAFEPOINT(10), 2);
	text_clear(&transcript);
	await(HANDSHAKE(10), 20);
	await(SAFEPOINT(10), 22);
	await(HANDSHAKE(11), 21);
	mark(HANDSHAKE(11), RECORD_CHECKED, 11);
	mark(HANDSHAKE(10), RECORD_CHECKED, 10);
	mark(SAFEPOINT(10), RECORD_CHECKED, 2);
	expect("11 checks 21; 10 checks 20; 2 checks 22; ");
}

TEST(a_thread_that_arrives_is_no_longer_awaited)
{
	begin(SAFEPOINT(1), 2);
	await(SAFEPOINT(1), 20);
	await(SAFEPOINT(1), 21);
	mark(SAFEPOINT(1), RECORD_CHECKED, 2);
	mark(SAFEPOINT(1), RECORD_ARRIVED, 20);
	mark(SAFEPOINT(1), RECORD_CHECKED, 2);
	expect("begin safepoint 1 -; 2 checks 20 21; 2 checks -20; ");

	const struct underway *open = open_episodes_find(&decoder.open, KIND_SAFEPOINT, 1);

	assert_true(open && open->awaited.count == 1 && open->awaited.items[0] == 21);
}

TEST(a_window_opens_before_its_record_and_closes_after_it)
{
	GIVE(record_begin, HEAD(RECORD_BEGIN, 5), .head.flags = OPENS_WINDOW,
	     .episode = HANDSHAKE(5), .operation = {OPERATION_TEXT, 1});
	GIVE(record_end, HEAD(RECORD_END, 5), .head.flags = CLOSES_WINDOW, .episode = HANDSHAKE(5),
	     .stamps.end = 9);
	expect("open; begin handshake 5 GetStackTrace; end handshake 5 at 9; close; ");
	assert_int_equal(decoder.open.all.count, 0);
}

TEST(an_end_is_told_once_and_never_for_a_safepoint_before_the_trace)
{
	end(SAFEPOINT(0), 5);
	begin(SAFEPOINT(1), 2);
	end(SAFEPOINT(1), 6);
	end(SAFEPOINT(1), 6);
	end(SAFEPOINT(3), UINT64_MAX);
	expect("begin safepoint 1 -; end safepoint 1 at 6; end safepoint 3 at 0; ");
}

TEST(a_safepoint_whose_end_was_lost_gives_way_to_the_next)
{
	begin(SAFEPOINT(1), 2);
	begin(SAFEPOINT(2), 2);
	assert_int_equal(decoder.open.all.count, 1);
	assert_non_null(open_episodes_find(&decoder.open, KIND_SAFEPOINT, 2));
}

/* Left open, it would be ended later from the JVM's stamps, and be counted twice. */
TEST(a_safepoint_whose_end_was_lost_is_over_once_a_later_one_ends)
{
	begin(SAFEPOINT(1), 2);
	end(SAFEPOINT(5), 6);
	assert_int_equal(decoder.open.all.count, 0);
}

TEST(a_loss_is_told_once_and_leaves_only_the_safepoint_open)
{
	begin(HANDSHAKE(10), 10);
	begin(SAFEPOINT(1), 2);
	text_clear(&transcript);
	decode_losses(&decoder, 3, 0);
	decode_losses(&decoder, 2, 0);
	decode_losses(&decoder, 3, 0);
	decoder.lost = UINT32_MAX;
	decode_losses(&decoder, 1, 0);
	expect("lost 3; lost 2; ");
	assert_int_equal(decoder.open.all.count, 1);
	assert_true(open_episodes_find(&decoder.open, KIND_SAFEPOINT, 1)->may_have_ended);
}

static void switch_out(uint32_t tid, struct identity who, uint32_t flags)
{
	GIVE(record_switch_out, HEAD(RECORD_SWITCH_OUT, tid), .who = who, .wait = {.flags = flags});
}

TEST(a_thread_is_named_once_and_again_when_its_tid_is_reused)
{
	with_names = true;
	switch_out(20, (struct identity){20, 1, "short"}, 0);
	switch_out(20, (struct identity){20, 1, "short"}, 0);
	switch_out(20, (struct identity){20, 2, "http-nio-8080-e"}, 0);
	switch_out(20, (struct identity){0}, WAIT_ASLEEP | WAIT_DEAD);
	expect("20 is short; 20 is http-nio-8080-exec-17; 20 gone; ");
}

TEST(a_thread_that_exits_unseen_expires)
{
	switch_out(20, (struct identity){20, 1, "lives"}, 0);
	switch_out(21, (struct identity){21, 1, "exits"}, 0);
	thread_names_expire(&decoder, 60 * NS_PER_S);
	expect("21 gone; ");
}

TEST(only_a_call_on_the_same_futex_is_a_waker)
{
	struct wait asleep = {CANNED_LOCK, SYS_futex, WAIT_ASLEEP};
	struct wait calls[] = {
		{CANNED_LOCK, SYS_futex, 0}, {8, SYS_futex, 0}, {CANNED_LOCK, -1, 0}};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		GIVE(record_wake, HEAD(RECORD_WAKE, 20), .wait = asleep, .waker = calls[i],
		     .waker_tid = 30);
	expect("20 woken by 30; 20 woken by 0; 20 woken by 0; ");
}

static void switch_in_at(int64_t microseconds, uint32_t tid)
{
	now = microseconds * NS_PER_US;
	GIVE(record_switch_in, HEAD(RECORD_SWITCH_IN, tid));
}

TEST(who_had_the_cpu_is_told_only_for_a_wait_in_a_late_window)
{
	static const struct cpu_log log = {.recent_count = 1, .recent = {{NS_PER_S, 1, 1, "hog"}}};
	struct cpu_uses cpus = {.logs = &log, .count = 1};

	decoder.cpus = &cpus;
	now = 5000 * NS_PER_US;
	GIVE(record_wake, HEAD(RECORD_WAKE, 2), .head.flags = OPENS_WINDOW);
	switch_in_at(5900, 2);
	expect("open; 2 woken by 0; ");
	now = 6000 * NS_PER_US;
	switch_out(2, (struct identity){0}, 0);
	switch_in_at(6050, 2);
	expect("");
	/* With no record before, it has waited since the window opened. */
	switch_in_at(8000, 20);
	expect("hog from 5000 to 8000 us; ");
	cpu_uses_forget(&cpus);
}

TEST(a_cgroup_is_named_from_its_root_down)
{
	GIVE(record_reclaim, HEAD(RECORD_RECLAIM, 20), .kind = RECLAIM_CGROUP,
	     .path = {"app\0pod\0"});
	GIVE(record_reclaim, HEAD(RECORD_RECLAIM, 20), .kind = RECLAIM_CGROUP);
	expect("reclaim in /pod/app; reclaim in /; ");
}

TEST(a_thread_on_its_way_out_of_the_vm_keeps_only_its_java_frames)
{
	GIVE(record_sample, HEAD(RECORD_SAMPLE, 20), .pc = 3, .kind = SAMPLE_LEAVING_VM);
	expect("in (the VM); in Cache.evict; ");
}

#define ASLEEP(call, argument, more)                 \
	{                                            \
		argument, call, WAIT_ASLEEP | (more) \
	}
#define DISK (WAIT_UNINTERRUPTIBLE | WAIT_FOR_DISK)
#define OPEN(file_name, file_mode)                                                         \
	{                                                                                  \
		.use = FILE_DESCRIPTOR, .inode = 9, .mode = (file_mode), .name = file_name \
	}
#define MAPPED(file_name, system)                                                               \
	{                                                                                       \
		.use = FILE_MAPPED, .mode = S_IFREG, .file_system = (system), .name = file_name \
	}

static const struct sleep_case {
	struct wait wait;
	uint8_t kind, role;
	const char *subject;
	const char *path; /* with one, a record of the file comes first */
	struct record_file file;
} sleep_cases[] = {
	{.wait = {0, -1, 0}, SLEEP_NONE},
	{.wait = ASLEEP(SYS_futex, CANNED_LOCK, 0), SLEEP_FUTEX, .subject = "Threads_lock"},
	{.wait = ASLEEP(SYS_clock_nanosleep, 0, 0), SLEEP_TIMER},
	{.wait = ASLEEP(SYS_futex, 0, WAIT_TRACED), SLEEP_DEBUGGER, .subject = "gdb"},
	{.wait = ASLEEP(SYS_futex, 0, WAIT_FROZEN), SLEEP_FREEZER, .subject = "/pod"},
	{.wait = ASLEEP(SYS_munmap, 0, WAIT_UNINTERRUPTIBLE), SLEEP_KERNEL_LOCK},
	{.wait = ASLEEP(SYS_write, 0, WAIT_MEMORY_STALL), SLEEP_RECLAIM},
	{.wait = ASLEEP(SYS_ppoll, 0, 0), SLEEP_OTHER},
	{ASLEEP(SYS_write, 5, DISK), SLEEP_IO, ROLE_LOG, CANNED_LOG, CANNED_LOG,
	 OPEN("gc.log", S_IFREG)},
	{ASLEEP(SYS_write, 1, 0), SLEEP_IO, ROLE_OUTPUT, "pipe:[9]", "pipe:[9]", OPEN("", S_IFIFO)},
	/* The descriptor has been reused since. */
	{ASLEEP(SYS_read, 6, DISK), SLEEP_IO, ROLE_NONE, "index.db", CANNED_LOG,
	 OPEN("index.db", S_IFREG)},
	{ASLEEP(-1, 0, DISK), SLEEP_FILE_FAULT, ROLE_PERF_DATA, "/tmp/hsperfdata_a/1",
	 "/tmp/hsperfdata_a/1", MAPPED("1", EXT4_SUPER_MAGIC)},
	{ASLEEP(-1, 0, 0), SLEEP_FILE_FAULT, ROLE_IN_MEMORY, "/dev/shm/a", "/dev/shm/a",
	 MAPPED("a", TMPFS_MAGIC)},
	{ASLEEP(-1, 0, DISK),
	 SLEEP_SWAP_FAULT,
	 ROLE_NONE,
	 NULL,
	 "",
	 {.use = FILE_ANONYMOUS, .page_entry = 0x4000}},
};

TEST(each_sleep_gets_its_kind_its_role_and_its_subject)
{
	for (const struct sleep_case *c = sleep_cases; c < sleep_cases + ARRAY_SIZE(sleep_cases);
	     c++) {
		canned_path = c->path;
		if (c->path)
			sleeps_note_file(&decoder, &c->file);

		struct sleep_reason reason = sleeps_explain(&decoder, 0, &c->wait);

		assert_int_equal(reason.kind, c->kind);
		assert_int_equal(reason.role, c->role);
		assert_string_equal(reason.subject ?: "none", c->subject ?: "none");
	}
}

TEST(a_kill_does_not_take_the_place_of_the_stop_before_it)
{
	GIVE(record_signal, HEAD(RECORD_SIGNAL, 0), .signal = SIGSTOP, .sender = 40,
	     .comm = "gcore");
	GIVE(record_signal, HEAD(RECORD_SIGNAL, 0), .signal = SIGKILL, .comm = "java");

	struct sleep_reason stop =
		sleeps_explain(&decoder, 20, &(struct wait)ASLEEP(0, 0, WAIT_STOPPED));
	struct sleep_reason kill = sleeps_of_signal(&decoder.kill);

	assert_true(stop.signal == SIGSTOP && stop.pid == 40 && same_text(stop.subject, "gcore"));
	/* From the kernel, so the task that happened to be running is not its sender. */
	assert_true(kill.signal == SIGKILL && !kill.subject);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(episodes_whose_records_interleave_keep_their_own_threads),
		CASE(a_thread_that_arrives_is_no_longer_awaited),
		CASE(a_window_opens_before_its_record_and_closes_after_it),
		CASE(an_end_is_told_once_and_never_for_a_safepoint_before_the_trace),
		CASE(a_safepoint_whose_end_was_lost_gives_way_to_the_next),
		CASE(a_safepoint_whose_end_was_lost_is_over_once_a_later_one_ends),
		CASE(a_loss_is_told_once_and_leaves_only_the_safepoint_open),
		CASE(a_thread_is_named_once_and_again_when_its_tid_is_reused),
		CASE(a_thread_that_exits_unseen_expires),
		CASE(only_a_call_on_the_same_futex_is_a_waker),
		CASE(who_had_the_cpu_is_told_only_for_a_wait_in_a_late_window),
		CASE(a_cgroup_is_named_from_its_root_down),
		CASE(a_thread_on_its_way_out_of_the_vm_keeps_only_its_java_frames),
		CASE(each_sleep_gets_its_kind_its_role_and_its_subject),
		CASE(a_kill_does_not_take_the_place_of_the_stop_before_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
