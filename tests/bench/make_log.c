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

static double ms(long long ns)
{
	return (double)ns / 1e6;
}

static void put_heap(const char *before, const char *after)
{
	put("%s%lldM->%lldM(1024M)%s", before, 500 + below(400), 100 + below(100), after);
}

static void write_gc_brief(const struct pause *pause)
{
	uptime_ns += pause->total_ns;
	decorate("gc");
	put("GC(%lld) Pause Young (Normal) (G1 Evacuation Pause)", pause->number);
	put_heap(" ", " ");
	put("%.3fms\n", ms(pause->total_ns));
}

static void write_gc_usual(const struct pause *pause)
{
	static const char *const phases[] = {"Pre Evacuate Collection Set", "Merge Heap Roots",
					     "Evacuate Collection Set",
					     "Post Evacuate Collection Set", "Other"};
	static const char *const regions[] = {"Eden", "Survivor", "Old", "Archive", "Humongous"};

	decorate("gc,start");
	put("GC(%lld) Pause Young (Normal) (G1 Evacuation Pause)\n", pause->number);
	decorate("gc,task");
	put("GC(%lld) Using 8 workers of 8 for evacuation\n", pause->number);
	for (int i = 0; i < 5; i++) {
		decorate("gc,phases");
		put("GC(%lld)   %s: %.1fms\n", pause->number, phases[i], ms(pause->total_ns) / 5);
	}
	for (int i = 0; i < 5; i++) {
		decorate("gc,heap");
		put("GC(%lld) %s regions: %lld->%lld\n", pause->number, regions[i], below(900),
		    below(90));
	}
	decorate("gc,metaspace");
	put("GC(%lld) Metaspace: 44852K(45440K)->44852K(45440K) NonClass: 39652K(40000K)->"
	    "39652K(40000K) Class: 5200K(5440K)->5200K(5440K)\n",
	    pause->number);
	write_gc_brief(pause);
	decorate("gc,cpu");
	put("GC(%lld) User=%.2fs Sys=0.00s Real=%.2fs\n", pause->number, ms(pause->total_ns) / 125,
	    ms(pause->total_ns) / 1000);
}

static void write_gc(const struct pause *pause)
{
	write_gc_usual(pause);
	decorate("safepoint");
	put_summary(pause);
}

static void write_zgc(const struct pause *pause)
{
	static const char *const titles[] = {"Mark Start", "Mark End", "Relocate Start"};
	long long cycle = pause->number / 3;

	uptime_ns += pause->total_ns;
	decorate("gc,phases");
	put("GC(%lld) y: Pause %s %.3fms\n", cycle, titles[pause->number % 3], ms(pause->total_ns));
	for (int i = 0; i < 8; i++) {
		decorate("gc,heap");
		put("GC(%lld) y:      Used: %10lldM (50%%) %10lldM (50%%) %10lldM (50%%)\n", cycle,
		    below(900), below(900), below(900));
	}
	if (pause->number % 3 != 2)
		return;
	decorate("gc");
	put("Allocation Stall (worker-%lld) %.3fms\n", below(THREADS), ms(below(20000000)));
	decorate("gc");
	put("GC(%lld) Minor Collection (Allocation Rate) 512M(50%%)->102M(10%%) 0.100s\n", cycle);
}

static void put_old_stamp(void)
{
	put("%s+0000: %.3f: ", date(), (double)uptime_ns / 1e9);
}

static void put_times(const struct pause *pause)
{
	uptime_ns += pause->total_ns;
	put(" [Times: user=%.2f sys=0.00, real=%.2f secs] \n", ms(pause->total_ns) / 125,
	    ms(pause->total_ns) / 1000);
}

static void write_cms(const struct pause *pause)
{
	put_old_stamp();
	put("[GC (Allocation Failure) ");
	put_old_stamp();
	put("[ParNew: %lldK->%lldK(306688K), %.7f secs] %lldK->%lldK(1014528K), %.7f secs]",
	    272640 + below(30000), below(34048), ms(pause->at_ns) / 1000, 400000 + below(99999),
	    100000 + below(99999), ms(pause->total_ns) / 1000);
	put_times(pause);
}

static void write_old_g1(const struct pause *pause)
{
	static const char *const by_workers[] = {
		"GC Worker Start",    "Ext Root Scanning", "Update RS",	  "Scan RS",
		"Code Root Scanning", "Object Copy",	   "Termination", "GC Worker Other",
		"GC Worker Total",    "GC Worker End"};
	static const char *const alone[] = {
		"Code Root Fixup",   "Code Root Purge", "Clear CT", "Other",
		"Choose CSet",	     "Ref Proc",	"Ref Enq",  "Redirty Cards",
		"Humongous Reclaim", "Free CSet"};
	double part_ms = ms(pause->total_ns) / 8;

	put_old_stamp();
	put("[GC pause (G1 Evacuation Pause) (young), %.7f secs]\n"
	    "   [Parallel Time: %.1f ms, GC Workers: 8]\n",
	    ms(pause->total_ns) / 1000, 6 * part_ms);
	for (int i = 0; i < 10; i++)
		put("      [%s (ms): Min: 0.0, Avg: %.1f, Max: %.1f, Diff: 0.1, Sum: %.1f]\n",
		    by_workers[i], part_ms, part_ms, 8 * part_ms);
	for (int i = 0; i < 10; i++)
		put("      [%s: %.1f ms]\n", alone[i], part_ms / 5);
	put("   [Eden: 600.0M(600.0M)->0.0B(600.0M) Survivors: 14.0M->14.0M "
	    "Heap: %lld.0M(1024.0M)->%lld.5M(1024.0M)]\n",
	    700 + below(99), 100 + below(99));
	put_times(pause);
}

static void write_graal(const struct pause *pause)
{
	uptime_ns += pause->total_ns;
	put("[%.3fs] GC(%lld) Pause Incremental GC (Collect on allocation) %lld.50M->15.00M %.3fms\n",
	    (double)uptime_ns / 1e9, pause->number, 20 + below(20), ms(pause->total_ns));
}

static void write_jdk8(const struct pause *pause)
{
	put("%s+0000: %.3f: Application time: %.7f seconds\n", date(), (double)uptime_ns / 1e9,
	    (double)pause->idle_ns / 1e9);
	uptime_ns += pause->total_ns;
	put_old_stamp();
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
		put("<gc-%s id=\"%lld\" type=\"scavenge\" contextid=\"7\" ", end ? "end" : "start",
		    ++id);
		if (end)
			put("durationms=\"%.3f\" usertimems=\"%.3f\" systemtimems=\"0.000\" ",
			    at_ms, 8 * at_ms);
		put("timestamp=\"%s\">\n  <mem-info id=\"%lld\" free=\"%lld\" total=\"1073741824\" "
		    "percent=\"50\">\n",
		    date(), id, (1 << 29) + below(1 << 29));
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
	{"unified", write_unified, 1},	      {"trace", write_trace, 1},
	{"jdk11", write_jdk11, 100},	      {"jdk8", write_jdk8, 100},
	{"gc-brief", write_gc_brief, 1000},   {"gc-usual", write_gc_usual, 1000},
	{"gc-and-safepoint", write_gc, 1000}, {"zgc", write_zgc, 1000},
	{"jdk8-cms", write_cms, 100},	      {"jdk8-g1", write_old_g1, 100},
	{"graal", write_graal, 1000},	      {"openj9", write_openj9, 1000},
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
	fprintf(stderr, "usage: make_log FORMAT MEGABYTES\n");
	return 2;
}
