/*
 * make_log FORMAT MEGABYTES: writes a log of about that size to stdout, the same each time, and its
 * number of safepoints and their total in nanoseconds to stderr.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define EPOCH_S 1700000000
#define THREADS 8

struct pause {
	const char *operation;
	long long idle_ns, reach_ns, at_ns, leave_ns, total_ns;
	long long number;
};

static long long uptime_ns, written;

#define put(...) (written += printf(__VA_ARGS__))

static long long below(long long limit)
{
	static uint64_t state = 88172645463325252;

	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return (long long)(state % (uint64_t)limit);
}

static const char *date(void)
{
	static char text[48];
	time_t seconds = EPOCH_S + uptime_ns / 1000000000;
	size_t length = strftime(text, sizeof(text), "%FT%T", gmtime(&seconds));

	snprintf(text + length, sizeof(text) - length, ".%03lld", uptime_ns / 1000000 % 1000);
	return text;
}

static void decorate(const char *tags)
{
	put("[%s+0000][%.3fs][info][%-12s] ", date(), (double)uptime_ns / 1e9, tags);
}

static void put_summary(const struct pause *pause)
{
	put("Safepoint \"%s\", Time since last: %lld ns, Reaching safepoint: %lld ns, "
	    "At safepoint: %lld ns, Leaving safepoint: %lld ns, Total: %lld ns, "
	    "Threads: %d runnable, 64 total\n",
	    pause->operation, pause->idle_ns, pause->reach_ns, pause->at_ns, pause->leave_ns,
	    pause->total_ns, THREADS);
}

static void put_stopped(const struct pause *pause)
{
	put("Total time for which application threads were stopped: %.7f seconds, "
	    "Stopping threads took: %.7f seconds\n",
	    (double)pause->total_ns / 1e9, (double)pause->reach_ns / 1e9);
}

static void write_unified(const struct pause *pause)
{
	uptime_ns += pause->total_ns;
	decorate("safepoint");
	put_summary(pause);
}

static void write_gc(const struct pause *pause)
{
	static const char *const phases[] = {"Pre Evacuate Collection Set", "Merge Heap Roots",
					     "Evacuate Collection Set", "Other"};
	static const char *const regions[] = {"Eden", "Survivor", "Old", "Humongous"};

	decorate("gc,start");
	put("GC(%lld) Pause Young (Normal) (G1 Evacuation Pause)\n", pause->number);
	for (int i = 0; i < 4; i++) {
		decorate("gc,phases");
		put("GC(%lld)   %s: %.1fms\n", pause->number, phases[i], (double)below(90) / 10);
		decorate("gc,heap");
		put("GC(%lld) %s regions: %lld->%lld\n", pause->number, regions[i], below(900),
		    below(90));
	}
	write_unified(pause);
}

static void write_jdk8(const struct pause *pause)
{
	put("%s+0000: %.3f: Application time: %.7f seconds\n", date(), (double)uptime_ns / 1e9,
	    (double)pause->idle_ns / 1e9);
	uptime_ns += pause->total_ns;
	put("%s+0000: %.3f: ", date(), (double)uptime_ns / 1e9);
	put_stopped(pause);
}

static void write_jdk11(const struct pause *pause)
{
	decorate("safepoint");
	put("Application time: %.7f seconds\n", (double)pause->idle_ns / 1e9);
	uptime_ns += pause->reach_ns;
	decorate("safepoint");
	put("Entering safepoint region: %s\n", pause->operation);
	uptime_ns += pause->total_ns - pause->reach_ns;
	decorate("safepoint");
	put("Leaving safepoint region\n");
	decorate("safepoint");
	put_stopped(pause);
}

static void put_each_thread(const char *before, const char *after, long long from_ns,
			    long long length_ns)
{
	for (int i = 0; i < THREADS; i++)
		put("[%lldns] %s 0x00007f3a5c%06x [%d]%s\n", from_ns + length_ns * i / THREADS,
		    before, i << 12, 4000 + i, after);
}

static void write_trace(const struct pause *pause)
{
	long long begin_ns = uptime_ns, quarter_ns = pause->reach_ns / 4;

	uptime_ns += pause->total_ns;
	put("[%lldns] Safepoint synchronization initiated\n", begin_ns);
	put("[%lldns] Checking thread status\n", begin_ns);
	put_each_thread("Thread", " is still running", begin_ns, quarter_ns);
	put_each_thread("Blocking thread", "", begin_ns + quarter_ns, 2 * quarter_ns);
	put("[%lldns] Checking thread status\n", begin_ns + 3 * quarter_ns);
	put_each_thread("Thread", " is now blocked", begin_ns + 3 * quarter_ns, quarter_ns);
	put("[%lldns] Safepoint synchronization complete\n", begin_ns + pause->reach_ns);
	put("[%lldns] Disarming safepoint\n[%lldns] ", uptime_ns - pause->leave_ns, uptime_ns);
	put_summary(pause);
	put_each_thread("Unblocking thread", "", uptime_ns, 8000);
}

static void write_openj9(const struct pause *pause)
{
	double at_ms = (double)(pause->total_ns - pause->reach_ns) / 1e6;
	long long id = 8 * pause->number;

	uptime_ns += pause->reach_ns;
	put("<exclusive-start id=\"%lld\" timestamp=\"%s\" intervalms=\"%.3f\">\n"
	    "  <response-info timems=\"%.3f\" idlems=\"0.010\" threads=\"3\" "
	    "lastid=\"0000000001528F00\" lastname=\"worker-%lld\" />\n</exclusive-start>\n",
	    id, date(), (double)pause->idle_ns / 1e6, (double)pause->reach_ns / 1e6,
	    below(THREADS));
	for (int end = 0; end < 2; end++) {
		put("<gc-%s id=\"%lld\" type=\"scavenge\" timestamp=\"%s\">\n  <mem-info>\n",
		    end ? "end" : "start", ++id, date());
		for (int i = 0; i < 8; i++)
			put("    <mem type=\"nursery\" free=\"%lld\" total=\"1073741824\" "
			    "percent=\"%lld\" />\n",
			    below(1 << 30), below(100));
		put("  </mem-info>\n</gc-%s>\n", end ? "end" : "start");
	}
	uptime_ns += pause->total_ns - pause->reach_ns;
	put("<exclusive-end id=\"%lld\" timestamp=\"%s\" durationms=\"%.3f\" />\n\n", ++id, date(),
	    at_ms);
}

static const struct format {
	const char *name;
	void (*write)(const struct pause *pause);
	long long unit_ns; /* of its durations */
} formats[] = {
	{"unified", write_unified, 1}, {"gc", write_gc, 1},	  {"jdk8", write_jdk8, 100},
	{"jdk11", write_jdk11, 100},   {"trace", write_trace, 1}, {"openj9", write_openj9, 1000},
};

static void write_log(const struct format *format, long long size)
{
	static const char *const operations[] = {"G1CollectForAllocation", "G1PauseRemark",
						 "G1PauseCleanup", "ThreadDump", "Cleanup"};
	long long count = 0, total_ns = 0, unit_ns = format->unit_ns;

	while (written < size) {
		long long kind = below(5);
		struct pause pause = {
			.operation = operations[kind],
			.number = ++count,
			.idle_ns = 10000 + below(400000000),
			.reach_ns =
				(2000 + below(below(100) ? 200000 : 50000000)) / unit_ns * unit_ns,
			.at_ns = (1000 + below(kind < 2 ? 30000000 : 100000)) / unit_ns * unit_ns,
			.leave_ns = (1000 + below(30000)) / unit_ns * unit_ns,
		};

		pause.total_ns = pause.reach_ns + pause.at_ns + pause.leave_ns;
		total_ns += pause.total_ns;
		uptime_ns += pause.idle_ns;
		format->write(&pause);
	}
	fprintf(stderr, "%lld %lld\n", count, total_ns);
}

int main(int count, char **arguments)
{
	for (size_t i = 0; count == 3 && i < sizeof(formats) / sizeof(formats[0]); i++) {
		if (!strcmp(arguments[1], formats[i].name)) {
			write_log(&formats[i], strtoll(arguments[2], NULL, 10) * 1000000);
			return fclose(stdout) ? 1 : 0;
		}
	}
	fprintf(stderr, "usage: make_log unified|gc|jdk8|jdk11|trace|openj9 MEGABYTES\n");
	return 2;
}
