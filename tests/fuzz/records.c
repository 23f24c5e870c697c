/*
 * The programs' records, decoded with no JVM behind them. An input is a series of records, each
 * after its length in two bytes and without its trailing zeros.
 */
#include "../unit/canned_lookups.h"
#include "capture/decode/decode.h"
#include "capture/decode/thread_names.h"

/* The kernel gives these, so they cannot be just anything. */
#define MOST_TIDS (1 << 22)
#define LONGEST_STEP_NS (UINT64_C(1) << 33)

/* Reads each text that an event points to, which is where the sanitizers would object. */
static void read_texts(struct event_sink *sink UNUSED, const struct event *event)
{
	static volatile uint64_t digest;
	const char *text = NULL;

	if (event->type == EVENT_THREAD)
		text = event->thread.name;
	else if (event->type == EVENT_SWITCH_OUT)
		text = event->switch_out.sleep.subject;
	else if (event->type == EVENT_WAKE)
		text = event->wake.sleep.subject;
	else if (event->type == EVENT_STATUS)
		text = event->status.sleep.subject;
	else if (event->type == EVENT_THROTTLE)
		text = event->throttle.path;
	else if (event->type == EVENT_RECLAIM)
		text = event->reclaim.cgroup;
	else if (event->type == EVENT_CPU_USE)
		text = event->cpu_use.name;
	digest = table_key(text, digest);
	for (size_t i = 0; event->type == EVENT_SAMPLE && i < event->sample.depth; i++)
		digest = table_key(event->sample.frames[i].name, digest);
}

static bool is_idle(struct cpu_uses *uses UNUSED, uint32_t cpu UNUSED, struct turn *turn)
{
	*turn = (struct turn){.end = INT64_MAX};
	return true;
}

static void check_one_safepoint_at_a_time(const struct open_episodes *open)
{
	size_t count = 0;

	vec_each(episode, &open->all)
		count += kinds[episode->kind].stops_the_world;
	if (count > 1)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const paths[] = {NULL, "/", CANNED_LOG, "pipe:[0]"};
	static union {
		struct record head;
		struct record_sample longest;
	} record;
	static const struct cpu_log logs[2] = {
		{.recent_count = 1, .recent = {{NS_PER_S, 1, 1, "hog"}}}};
	struct cpu_uses cpus = {.logs = logs, .count = ARRAY_SIZE(logs), .present_turn = is_idle};
	struct event_sink sink = {read_texts};
	struct record_decoder decoder = {
		.out = &sink, .lookups = &canned_lookups, .cpus = &cpus, .id = 1};
	uint64_t now = 0;

	canned_path = paths[size % ARRAY_SIZE(paths)];
	for (size_t at = 2, length; at <= size; at += length + 2) {
		length = MIN((size_t)(data[at - 2] | data[at - 1] << 8), size - at);
		memset(&record, 0, sizeof(record));
		memcpy(&record, data + at, MIN(length, sizeof(record)));
		record.head.time = now += record.head.time % LONGEST_STEP_NS;
		record.head.tid %= MOST_TIDS;
		decode_record(&decoder, &record.head);
		thread_names_expire(&decoder, (int64_t)now);
		check_one_safepoint_at_a_time(&decoder.open);
	}
	cpu_uses_forget(&cpus);
	record_decoder_free(&decoder);
	return 0;
}
