/*
 * A small library with the shapes that are looked for in libjvm.so. The unit tests strip it in
 * various ways, and the seeds of the probe_sites fuzzer are builds of it.
 */

#define EXTERNAL __attribute__((visibility("default")))
#define FUNCTION __attribute__((noinline, used)) static

EXTERNAL long *allocate(const char *name);
EXTERNAL void report(const char *text, const void *detail);
EXTERNAL extern int use_perf_data;

static long *sync_time, *count, *total_time, *application_time;
static volatile int state;
static const void *volatile operation;
static const char *volatile names[] = {"None", "PrintThreads"};

FUNCTION long *create_counter(const char *name)
{
	return allocate(name);
}

FUNCTION void init(void)
{
	if (__builtin_expect(!use_perf_data, 1))
		return;
	sync_time = create_counter("safepointSyncTime");
	count = create_counter("safepoints");
	total_time = create_counter("safepointTime");
	application_time = create_counter("applicationTime");
}

FUNCTION long ticks_to_ms(long ticks)
{
	return ticks / 1000000;
}

FUNCTION long application_time_ms(void)
{
	return ticks_to_ms(*application_time);
}

FUNCTION void record_begin(long ticks)
{
	++*count;
	*application_time += ticks;
}

FUNCTION void record_sync(long ticks)
{
	*sync_time += ticks;
}

FUNCTION void record_end(long ticks)
{
	*total_time += ticks;
}

FUNCTION void begin(long ticks)
{
	state = 2;
	record_sync(ticks);
}

FUNCTION void execute(const void *nested, long type)
{
	const void *outer = operation;

	operation = nested;
	report("Nested VM operation %s requested by operation %s", names[type]);
	operation = outer;
}

static void block(const void *thread) __asm__("_ZN20SafepointSynchronize5blockEP10JavaThread");

FUNCTION void block(const void *thread)
{
	report("Deadlock in safepoint code.", thread);
}

/* Copy<Array<int>>::fill(long) */
static void fill(const void *array) __asm__("_ZN4CopyI5ArrayIiEE4fillEl");

FUNCTION void fill(const void *array)
{
	report("fill", array);
}
