/* The collections in GC logs of every family, and the safepoints that they are joined to. */
#include <errno.h>
#include <unistd.h>

#include "cli/files.h"
#include "log_results.h"
#include "unit.h"

/* What the reader emits, as "KIND(CAUSE) LENGTH HEAP FACTS...;" for each pause and cycle. */
static struct text told;
static int jvms;

static void tell_size(const char *before, int64_t bytes)
{
	if (bytes != NS_UNKNOWN)
		text_addf(&told, "%s%ld", before, (long)(bytes >> 20));
}

static void tell_collection(const struct collection *gc)
{
	tell_size(" ", gc->heap_before_bytes);
	tell_size(">", gc->heap_after_bytes);
	tell_size("/", gc->heap_max_bytes);
	tell_size(" live=", gc->live_bytes ?: NS_UNKNOWN);
	if (gc->user_ns != NS_UNKNOWN)
		text_addf(&told, " cpu=%ld+%ld", (long)(gc->user_ns / NS_PER_MS),
			  (long)(gc->sys_ns / NS_PER_MS));
	if (gc->workers)
		text_addf(&told, " workers=%d", gc->workers);
	if (gc->evacuation_failed)
		text_add(&told, " failed");
	for (size_t i = 0; i < gc->phase_count; i++)
		text_addf(&told, " %s=%ld", gc_phase_names[gc->phases[i].phase],
			  (long)(gc->phases[i].ns / NS_PER_MS));
	text_add(&told, ";");
}

static void tell_kind(const struct collection *gc)
{
	text_add(&told, collection_kind_names[gc->kind] ?: "none");
	if (gc->cause)
		text_addf(&told, "(%s)", gc->cause);
}

static void tell_event(struct event_sink *sink UNUSED, const struct event *event)
{
	const struct event_logged *logged = &event->logged;

	jvms += event->type == EVENT_JVM;
	if (event->type == EVENT_LOSS) {
		text_addf(&told, "damaged=%ld;", (long)event->loss.damaged_lines);
	} else if (event->type == EVENT_COLLECTED) {
		tell_kind(&event->collected.gc);
		tell_collection(&event->collected.gc);
	} else if (event->type == EVENT_LOGGED) {
		text_add(&told, logged->gc_only ? "" : "safepoint:");
		tell_kind(&logged->gc);
		text_addf(&told, logged->complete ? " %gms" : " open",
			  (double)logged->total_ns / NS_PER_MS);
		tell_collection(&logged->gc);
	}
}

static void assert_logs(const char *const *texts, size_t count, const char *expected)
{
	struct memory_file files[4];
	const char *paths[4] = {0};

	text_clear(&told);
	jvms = 0;
	for (size_t i = 0; i < count; i++) {
		files[i] = memory_file(texts[i], strlen(texts[i]));
		paths[i] = files[i].path;
	}
	assert_int_equal(files_read(paths, count, NULL, &(struct event_sink){tell_event}), 0);
	for (size_t i = 0; i < count; i++)
		close(files[i].fd);
	assert_string_equal(text_str(&told), expected);
}

static void assert_log(const char *text, const char *expected)
{
	assert_logs(&text, 1, expected);
}

TEST(unified_pauses_have_their_kinds_and_causes)
{
	assert_log(
		"GC(0) Pause Young (Concurrent Start) (G1 Humongous Allocation) 9M->8M(64M) 1.5ms\n"
		"GC(1) Concurrent Mark Cycle 99.000ms\n"
		"GC(2) Pause Young (Mixed) (G1 Evacuation Pause) (Evacuation Failure: Allocation) 9M->9M(64M) 2ms\n"
		"GC(1) Pause Remark 9M->7M(64M) 3,25ms\n"
		"GC(1) Pause Cleanup 7M->7M(64M) 0.1ms\n"
		"GC(3) Pause Young (Prepare Mixed) (G1 Evacuation Pause) (Evacuation Failure: Pinned) 9M->9M(64M) 2ms\n"
		"GC(4) Pause Full (System.gc()) 9M->2M(16M) 40ms\n"
		"GC(5) Pause Initial Mark (G1 Evacuation Pause) 9M->2M(16M) 4ms\n"
		"GC(6) Pause Initial Mark 9M->9M(16M) 4ms\n"
		"{\"log\":\"GC(7) Pause Mixed (G1 Evacuation Pause) 9M-\\u003e2M(16M) 4ms\\n\"}\n",
		"young(G1 Humongous Allocation) 1.5ms 9>8/64;mixed(G1 Evacuation Pause) 2ms 9>9/64 failed;"
		"remark 3.25ms 9>7/64;cleanup 0.1ms 7>7/64;young(G1 Evacuation Pause) 2ms 9>9/64;"
		"full(System.gc()) 40ms 9>2/64;young(G1 Evacuation Pause) 4ms 9>2/64;phase 4ms 9>9/64;"
		"mixed(G1 Evacuation Pause) 4ms 9>2/64;");
}

TEST(details_go_to_their_own_pause)
{
	assert_log(
		"Heap Max Capacity: 1G\nSoft Max Capacity: 9M\n"
		"GC(7) Pause Young (Normal) (G1 Evacuation Pause)\n"
		"GC(7) Using 4 workers of 8 for evacuation\n"
		"GC(6) Using 2 workers of 2 for marking\n"
		"GC(7) To-space exhausted\n"
		"GC(7)   Evacuate Collection Set: 95.0ms\n"
		"GC(7)     Ext Root Scanning (ms):   Min:  1.0, Avg: 70.0, Max: 99.0, Diff: 9\n"
		"GC(7)       Thread Roots (ms):      Min:  1.0, Avg: 60.0, Max: 99.0, Diff: 9\n"
		"GC(7)     Object Copy (ms):         Min:  1.0, Avg: 25.0, Max: 99.0, Diff: 9\n"
		"GC(7) Pause Young (Normal) (G1 Evacuation Pause) 60M->50M(64M) 100.0ms\n"
		"GC(6) User=9.00s Sys=0.00s Real=9.00s\n"
		"GC(7) User=0.30s Sys=0.02s Real=0.10s\n"
		"GC(8) Phase 1: Mark live objects\n"
		"GC(8) Reference Processing: 40.0ms\n"
		"GC(8) Reference Processing 41.0ms\n"
		"GC(8) Phase 1: Mark live objects 61.0ms\n"
		"GC(8) Phase 4: Compact heap 30.0ms\n"
		"GC(8) Pause Full (G1 Compaction Pause) 50M->9M(64M) 100.0ms\n"
		"GC(9)   Merge Heap Roots: 2.0ms\n"
		"GC(9) Pause Young (Normal) (G1 Evacuation Pause) 60M->50M(64M) 100.0ms\n"
		"GC(10) Pause Full (G1 Compaction Pause)\n",
		"young(G1 Evacuation Pause) 100ms 60>50/1024 cpu=300+20 workers=4 failed "
		"thread-stacks=60 copy=25 roots=10 other=5;"
		"full(G1 Compaction Pause) 100ms 50>9/1024 references=41 compact=30 mark=20 other=9;"
		"young(G1 Evacuation Pause) 100ms 60>50/1024;full(G1 Compaction Pause) open;");
}

TEST(a_pause_inside_another_counts_once)
{
	assert_log("GC(4) Pause Full (Allocation Failure) 11M->8M(15M) 5ms\n"
		   "GC(3) Pause Young (Allocation Failure) 13M->8M(20M) 11ms\n"
		   "GC(6) Pause Young (CMS Final Remark) 13M->9M(20M) 2ms\n"
		   "GC(6) User=0.01s Sys=0.00s Real=0.00s\n"
		   "GC(5) Pause Remark 13M->9M(20M) 7ms\n"
		   "GC(5) User=0.02s Sys=0.00s Real=0.01s\n",
		   "full(Allocation Failure) 11ms 13>8/20;remark 7ms 13>9/20 cpu=20+0;");
	assert_log(
		"1.000: [GC (CMS Final Remark) [YG occupancy: 9 K (9 K)]"
		"1.000: [GC (CMS Final Remark) 1.000: [ParNew: 9M->1M(9M), 0.1 secs] 19M->11M(64M), "
		"0.1 secs] [Times: user=0.20 sys=0.00, real=0.10 secs]\n"
		"1.100: [Rescan (parallel) , 0.2 secs][1 CMS-remark: 9M(55M)] 11M(64M), 0.3 secs] "
		"[Times: user=0.50 sys=0.01, real=0.30 secs]\n",
		"remark(CMS Final Remark) 300ms 11>11/64 cpu=500+10 mark=200 other=100;");
}

TEST(concurrent_collectors_give_cycles_and_short_pauses)
{
	assert_log("GC(1) Major Collection (System.gc())\n"
		   "GC(1) Y: Pause Mark Start (Major) 0.02ms\n"
		   "GC(2) Minor Collection (Allocation Rate)\n"
		   "GC(2) y: Pause Mark End 0.03ms\n"
		   "GC(2) Pause Roots Threads (ZWorker#0) 0.01ms\n"
		   "GC(2) y:      Live:         -       9M (9%)   5M (5%)   4M (4%)\n"
		   "GC(2) Minor Collection (Allocation Rate) 100M(50%)->60M(30%) 0.1s\n"
		   "GC(1) O: Concurrent Mark 500.0ms\n"
		   "GC(1) O: Pause Relocate Start 0.04ms\n"
		   "GC(1) O:      Live:         -      30M (15%) 30M (15%) 30M (15%)\n"
		   "GC(1) Major Collection (System.gc()) 21M(10%)->40M(20%) 0.6s\n",
		   "phase(System.gc()) 0.02ms;phase(Allocation Rate) 0.03ms;"
		   "cycle(Allocation Rate) 100>60/200;phase(System.gc()) 0.04ms;"
		   "cycle(System.gc()) 21>40/200 live=34;");
	assert_log("Trigger: Free (9M) is below minimum threshold (10M)\n"
		   "GC(0) Pause Init Mark (unload classes) 0.1ms\n"
		   "GC(0) Concurrent cleanup 40M->37M(41M) 0.110ms\n"
		   "GC(0) Concurrent cleanup 45M->38M(49M) 0.292ms\n"
		   "Pause Init Mark (G)      102 us\n"
		   "Trigger (Young): Handle Allocation Failure\n"
		   "GC(1) Pause Degenerated GC (Young) (Mark) 76M->44M(80M) 28ms\n"
		   "Trigger: Explicit GC request (System.gc())\n"
		   "GC(2) Concurrent cleanup 45M->38M(49M) 0.292ms\n",
		   "phase(Concurrent GC) 0.1ms;cycle(Concurrent GC) 45>38;"
		   "degenerated(Allocation Failure) 28ms 76>44/80;cycle(System.gc()) 45>38/80;");
	assert_log("0.427: [Pause Init Mark (process weakrefs), start]\n"
		   "0.428: [Pause Init Mark (process weakrefs), 0.5 ms]\n"
		   "0.430: [Concurrent marking 12M->13M(18M), 42.990 ms]\n"
		   "0.480: [Pause Final Mark 13M->9M(18M), 2.25 ms]\n",
		   "phase 0.5ms;phase 2.25ms 13>9/18;");
}

TEST(old_logs_are_read_whatever_breaks_into_them)
{
	assert_log(
		"CommandLine flags: -XX:MaxHeapSize=134217728 -XX:+PrintGC\n"
		"1.000: [GC (Allocation Failure) 1.000: [ParNew (promotion failed): 9M->9M(9M), 0.5 secs]"
		"1.500: [CMS2.000: [CMS-concurrent-mark: 0.4/0.9 secs] [Times: user=8.00 sys=0.10, real=9.00 secs]\n"
		" (concurrent mode failure): 50M->20M(55M), 2.0 secs] 59M->20M(64M), "
		"[Metaspace: 3M->3M(9M)], 2.5 secs] [Times: user=2.40 sys=0.05, real=2.50 secs]\n"
		"4.000: [GC [1 CMS-initial-mark: 20M(55M)] 22M(64M), 0.002 secs]\n"
		"5.000: [GC-- [PSYoungGen: 9M->9M(9M)] 50M->60M(64M), 0,25 secs]\n"
		"6.000: [Full GC 6.000: [Class Histogram:\n   1:  100  2400  [Ljava.lang.Object;\n"
		", 0.5 secs]\n6.500: [CMS: 50M->20M(55M), 1.0 secs] 59M->20M(64M)After GC:\n"
		"Tree Height: 1\n, 1.5 secs]\n"
		"[GC Daemon] waits, [GC] and [GC-monitor] too; [retried, 30 secs]\n",
		"full(Allocation Failure) 2500ms 59>20/128 cpu=2400+50 failed;phase 2ms 22>22/128;"
		"young 250ms 50>60/128 failed;full 1500ms 59>20/128;");
	assert_log(
		"1.000: #3: [GC pause (G1 Evacuation Pause) (mixed)1.001: [GC concurrent-mark-end, 7.0 secs]\n"
		" 1.002: [G1Ergonomics (CSet Construction) start, predicted base time: 10.00 ms]\n"
		" (to-space exhausted), 0.1 secs]\n"
		"   [Parallel Time: 90.0 ms, GC Workers: 8]\n"
		"      [Object Copy (ms): Min: 1.0, Avg: 20.0, Max: 30.0, Diff: 29.0, Sum: 160.0]\n"
		"      [Evacuation Failure: 70.0 ms]\n"
		"   [Eden: 8192.0K(8192.0K)->0.0B(8192.0K) Survivors: 0.0B->0.0B Heap: 1.5G(2.0G)->1024.0M(2.0G)]\n"
		" [Times: user=0.70 sys=0.00, real=0.10 secs]\n"
		"2.000: [GC remark 2.000: [GC ref-proc, 0.03 secs] 2.030: [Unloading, 0.01 secs], 0.05 secs]\n"
		"3.000: [GC cleanup 1G->1G(2G), 0.001 secs]\n",
		"mixed(G1 Evacuation Pause) 100ms 1536>1024/2048 cpu=700+0 workers=8 failed "
		"evacuation-failure=70 copy=20 other=10;"
		"remark 50ms references=30 class-unloading=10 other=10;cleanup 1ms 1024>1024/2048;");
}

TEST(a_collection_that_is_cut_is_reported)
{
	assert_log("9M(9M), 0.1 secs] 19M->11M(64M), 0.1 secs]\n"
		   "1.000: [GC 1.000: [ParNew: 9M->1M(9M), 0.5 secs]1.500: [CMS\n"
		   "9.000: [GC 19M->11M(64M), 0.1 secs]\n10.000: [Full GC ",
		   "young 100ms 19>11/64;full open;damaged=3;");
	assert_log("GC(1) Pause Young (Normal) 9M->8M(64M) 1.\nGC(2) Pause Full 9M->8M(64M) 2ms\n",
		   "full 2ms 9>8/64;damaged=1;");
}

TEST(native_images_and_openj9_have_collections_too)
{
	assert_log(
		"[1.0s] GC(9) Incremental GC (Collect on allocation) 29.50M->15.00M 0.9ms\n"
		"[1.1s] GC(10) Pause Full GC (java.lang.System.gc()) 29.50M->15.00M 8ms\n",
		"young(Collect on allocation) 0.9ms 29>15;full(java.lang.System.gc()) 8ms 29>15;");
	assert_log("[Incremental GC (CollectOnAllocation) 286720K->24576K, 0.001 secs]\n"
		   "[1500 msec: Full GC (CollectOnAllocation) 286720K->24576K, 0.5 secs]\n",
		   "young(CollectOnAllocation) 1ms 280>24;full(CollectOnAllocation) 500ms 280>24;");
	assert_log(
		"<attribute name=\"maxHeapSize\" value=\"0x10000000\" />\n"
		"<exclusive-start id=\"1\" timestamp=\"2024-01-01T00:00:00.000\">\n"
		"<response-info timems=\"1.0\" />\n<sys-start reason=\"explicit\" id=\"2\" />\n"
		"<gc-start id=\"3\" type=\"global\" timestamp=\"2024-01-01T00:00:00.000\">\n"
		"<mem-info free=\"1048576\" total=\"67108864\">\n"
		"<gc-op id=\"4\" type=\"mark\" timems=\"80.0\">\n"
		"<gc-end durationms=\"99.0\" usertimems=\"300.0\" systemtimems=\"2.0\" activeThreads=\"4\">\n"
		"<mem-info free=\"33554432\" total=\"67108864\">\n"
		"<exclusive-end timestamp=\"2024-01-01T00:00:00.100\" durationms=\"100.0\" />\n",
		"safepoint:full(explicit) 101ms 63>32/256 cpu=300+2 workers=4 mark=80 other=19;");
}

#define SAFEPOINT(name, ms)                                                             \
	" Safepoint \"" name "\", Time since last: 1 ns, Reaching safepoint: 0 ns, At " \
	"safepoint: " #ms "000000 ns, Total: " #ms "000000 ns\n"
#define STOPPED(seconds) \
	" Total time for which application threads were stopped: " seconds " seconds\n"

TEST(a_collection_and_its_safepoint_are_one_pause)
{
	assert_log("[1.010s] GC(0) Pause Young (System.gc()) 30M->20M(64M) 9ms\n"
		   "[1.010s] GC(0) User=0.01s Sys=0.00s Real=0.01s\n"
		   "[1.050s] GC(1) Pause Full (Ergonomics) 20M->10M(64M) 40ms\n"
		   "[1.050s] GC(1) User=0.07s Sys=0.01s Real=0.04s\n"
		   "[1.050s]" SAFEPOINT("ParallelGCSystemGC", 50) "[1.500s]" SAFEPOINT("ThreadDump",
										       70),
		   "safepoint:full(System.gc()) 50ms 30>10/64 cpu=80+10;safepoint:none 70ms;");
	/*
	 * Neither a safepoint that is too short, nor one that is much later, is the collection's.
	 */
	assert_log(
		"1.000: [GC 19M->11M(64M), 0.1 secs]\n1.200:" STOPPED("0.001") "2.000: [GC 19M->11M(64M), 0.1 secs]\n9.000:" STOPPED(
			"0.2") "10.000: [GC 19M->11M(64M), 0.1 secs]\n10.200:" STOPPED("0.2"),
		"young 100ms 19>11/64;safepoint:none 1ms;young 100ms 19>11/64;safepoint:none 200ms;"
		"safepoint:young 200ms 19>11/64;");
}

#define ROW(uptime, name, ms)                                                \
	uptime ": " name "   [      10          0              0    ]      " \
	       "[     0     0     0     0   " ms "    ]  0\n"

TEST(rows_of_statistics_do_not_count_a_collection_again)
{
	assert_log(
		"1.000: [GC 19M->11M(64M), 0.1 secs]\n" ROW(
			"1.000", "ParallelGCFailedAllocation",
			"100") "5.000: [GC 19M->11M(64M), 0.2 secs]\n9.000: [GC 19M->11M(64M), 0.3 secs]\n" ROW("5.000",
														"ParallelGCFailedAllocation",
														"200")
			ROW("7.000", "ThreadDump", "500")
				ROW("9.000", "ParallelGCFailedAllocation", "300"),
		"safepoint:young 100ms 19>11/64;young 200ms 19>11/64;young 300ms 19>11/64;"
		"safepoint:none 500ms;");
}

static const char gc_log[] = "[0.500s] GC(0) Pause Young (A) 30M->20M(64M) 9ms\n"
			     "[1.010s] GC(1) Pause Young (B) 30M->20M(64M) 9ms\n"
			     "[1.011s] GC(1) User=0.01s Sys=0.00s Real=0.01s\n"
			     "[2.001s] GC(2) Pause Young (C) 30M->20M(64M) 19ms\n";
static const char later_gc_log[] = "[3.000s] GC(3) Pause Full (D) 30M->20M(64M) 29ms\n"
				   "[4.000s] GC(4) Pause Young (E) 30M->20M(64M) 9ms\n";

TEST(a_gc_log_is_joined_to_the_safepoint_log_beside_it)
{
	const char *safepoints =
		"[1010400000ns]" SAFEPOINT("G1CollectForAllocation", 10) "[1500000000ns]" SAFEPOINT(
			"ThreadDump",
			70) "[2000600000ns]" SAFEPOINT("G1CollectForAllocation",
						       20) "[3000000000ns]" SAFEPOINT("G1CollectFull",
										      30);

	assert_logs((const char *[]){later_gc_log, safepoints, gc_log}, 3,
		    "young(A) 9ms 30>20/64;safepoint:young(B) 10ms 30>20/64 cpu=10+0;"
		    "safepoint:none 70ms;safepoint:young(C) 20ms 30>20/64;"
		    "safepoint:full(D) 30ms 30>20/64;young(E) 9ms 30>20/64;");
	assert_int_equal(jvms, 1);
}

TEST(the_logs_of_two_jvms_are_not_joined)
{
	const char *safepoints =
		"[0.700s]" SAFEPOINT("G1CollectForAllocation", 10) "[1.300s]" SAFEPOINT(
			"G1CollectForAllocation", 10) "[2.500s]" SAFEPOINT("G1CollectForAllocation",
									   20);

	assert_logs((const char *[]){safepoints, gc_log}, 2,
		    "young(A) 9ms 30>20/64;young(B) 9ms 30>20/64 cpu=10+0;young(C) 19ms 30>20/64;"
		    "safepoint:none 10ms;safepoint:none 10ms;safepoint:none 20ms;");
	assert_int_equal(jvms, 2);
}

TEST(a_copy_of_a_gc_log_counts_once)
{
	assert_logs((const char *[]){later_gc_log, later_gc_log}, 2,
		    "full(D) 29ms 30>20/64;young(E) 9ms 30>20/64;");
}

static struct log_results results;

static void assert_stall(size_t index, enum holdup_kind kind, int64_t total_ms, int64_t lost_ms,
			 int64_t threads, const char *worst)
{
	assert_true(index < results.safepoints.count);

	const struct episode *episode = results.safepoints.items[index];

	assert_non_null(episode->holdup);
	assert_int_equal(episode->holdup->kind, kind);
	assert_int_equal(episode->total_ns, total_ms * NS_PER_MS);
	assert_int_equal(episode->lost_ns, lost_ms * NS_PER_MS);
	assert_int_equal(episode->holdup->thread_count, threads);
	assert_string_equal(episode->holdup->victims->name, worst);
}

TEST(spaces_may_end_a_line)
{
	log_results_of(&results,
		       "[0.1s] Using G1  \n[1.0s] GC(0) Pause Full (System.gc()) 1.5ms \n");
	assert_true(jvm_info_flag_is_set(results.jvms.items[0], "UseG1GC"));
}

TEST(the_pacing_in_a_cycle_is_one_stall)
{
	log_results_of(&results, "[1.000s] Allocation pacing accrued:\n"
				 "[1.000s]      53 of   100 ms ( 53.2%): main\n"
				 "[1.000s]      20 of   100 ms ( 20,0%): pool 1\n"
				 "[1.000s]      73 of   100 ms ( 73.2%): <total>\n"
				 "[2.000s] copied 90 in 100 ms (90.0%): files\n");
	assert_int_equal(results.safepoints.count, 1);
	assert_stall(0, STALL_ALLOCATION, 53, 53, 2, "main");
}

TEST(waits_that_overlap_are_one_stall)
{
	log_results_of(&results,
		       "[1.000s] Allocation Stall (main)\n"
		       "[1.100s] Allocation Stall (main) 100.000ms\n"
		       "[1.100s] Allocation Stall (pool (1) 5ms) 150.000ms\n"
		       "[1.100s] Allocation Stall (C2 CompilerThread0) 900.000ms\n"
		       "[1.110s] Allocation Stall (brief) 9.000ms\n"
		       "[1.120s] Allocation Stall (main) 20.000ms\n"
		       "[1.130s] GC(1) Garbage Collection (Allocation Stall) 8M(80%)->1M(10%)\n"
		       "[1.150s] Allocation Stall (late) 50.000ms\n"
		       "[2.000s] Relocation Stall (main) 2.000ms\n"
		       "[3.000s] JNI Critical Stall (zip) 30.000ms\n");
	assert_int_equal(results.safepoints.count, 3);
	assert_stall(0, STALL_ALLOCATION, 170, 170, 2, "pool (1) 5ms");
	assert_int_equal(results.safepoints.items[0]->holdup->thread_ns, 270 * NS_PER_MS);
	assert_stall(1, STALL_ALLOCATION, 50, 30, 1, "late");
	assert_stall(2, STALL_JNI_CRITICAL, 30, 30, 1, "zip");
	assert_int_equal(results.count + results.damaged, 0);
}

TEST(waits_for_jni_critical_regions_are_stalls)
{
	static const char *const logs[] = {
		"1.000: Allocation failed. Thread \"a\" is stalled by JNI critical section, 1 locked.\n"
		"1.100: Allocation failed. Thread \"b\" is stalled by JNI critical section, 1 locked.\n"
		"1.300: Thread \"zip\" is performing GC after exiting critical section, 0 locked\n"
		"1.301: Allocation failed. Thread \"c\" is stalled by JNI critical section, 0 locked.\n"
		"9.000: Thread \"zip\" is performing GC after exiting critical section, 0 locked\n",
		"[1.0s] Allocation failed. Thread stalled by JNI critical section. Thread \"a\" 1 locked.\n"
		"[1.1s] Allocation failed. Thread stalled by JNI critical section. Thread \"b\" 1 locked.\n"
		"[1.3s] Performing GC after exiting critical section. Thread \"zip\" 0 locked.\n",
		("[1.3s] Thread blocked to start GC. Resumed after 300ms. Thread \"a\".\n"
		 "[1.3s] Thread blocked to start GC. Resumed after 200ms. Thread \"b\".\n"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(logs); i++) {
		log_results_of(&results, logs[i]);
		assert_int_equal(results.safepoints.count, 1);
		assert_stall(0, STALL_JNI_CRITICAL, 300, 300, 2, "a");
		if (i < 2)
			assert_string_equal(results.safepoints.items[0]->holdup->holders->name,
					    "zip");
	}
}

TEST(dates_with_no_zone_are_local)
{
	setenv("TZ", "CET-1", true);
	log_results_of(
		&results,
		"<exclusive-start id=\"1\" timestamp=\"2001-09-09T02:46:40.000\">\n"
		"<response-info timems=\"0.0\" />\n"
		"<exclusive-end timestamp=\"2001-09-09T02:46:40.000\" durationms=\"0.0\" />\n");
	unsetenv("TZ");
	assert_int_equal(results.wall_ns, 1000000000 * NS_PER_S);
	assert_true(results.jvms.items[0]->zone_is_unknown);
}

static void assert_named(const void *bytes, size_t size, const char *name)
{
	log_results_of_bytes(&results, bytes, size);
	assert_int_equal(results.status, -ENODATA);
	assert_non_null(strstr(results.errors, name));
}

#define ASSERT_NAMED(literal, name) assert_named(literal, sizeof(literal) - 1, name)

TEST(other_files_are_named_for_what_they_are)
{
	ASSERT_NAMED("FLR\0\0\2\0\1 GC(1) Pause Full 9M->8M(64M) 2ms\n", "is a JFR recording");
	ASSERT_NAMED("JAVA PROFILE 1.0.2\0 GC(1) Pause Full 9M->8M(64M) 2ms\n", "is a heap dump");
	ASSERT_NAMED("2024-01-01\nFull thread dump OpenJDK 64-Bit Server VM:\n",
		     "is a thread dump");
	ASSERT_NAMED("#\n# A fatal error has been detected by the Java Runtime Environment:\n",
		     "(hs_err)");
	ASSERT_NAMED(
		"<AF[1]: Allocation Failure. need 528 bytes>\n<GC(1): freed 9 bytes, in 7 ms>\n",
		"old IBM");
	ASSERT_NAMED("<verbosegc version=\"200811_07\">\n<af type=\"tenured\" id=\"1\">\n",
		     "old IBM");
	ASSERT_NAMED("[INFO ][memory ] 4.817-4.857: GC 1641728K->148365K (3145728K), 40.2 ms\n",
		     "JRockit");
	assert_log("Full thread dump OpenJDK\nGC(1) Pause Full 9M->8M(64M) 2ms\n",
		   "full 2ms 9>8/64;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unified_pauses_have_their_kinds_and_causes),
		cmocka_unit_test(details_go_to_their_own_pause),
		cmocka_unit_test(a_pause_inside_another_counts_once),
		cmocka_unit_test(concurrent_collectors_give_cycles_and_short_pauses),
		cmocka_unit_test(old_logs_are_read_whatever_breaks_into_them),
		cmocka_unit_test(a_collection_that_is_cut_is_reported),
		cmocka_unit_test(native_images_and_openj9_have_collections_too),
		cmocka_unit_test(a_collection_and_its_safepoint_are_one_pause),
		cmocka_unit_test(rows_of_statistics_do_not_count_a_collection_again),
		cmocka_unit_test(a_gc_log_is_joined_to_the_safepoint_log_beside_it),
		cmocka_unit_test(the_logs_of_two_jvms_are_not_joined),
		cmocka_unit_test(a_copy_of_a_gc_log_counts_once),
		cmocka_unit_test(spaces_may_end_a_line),
		cmocka_unit_test(the_pacing_in_a_cycle_is_one_stall),
		cmocka_unit_test(waits_that_overlap_are_one_stall),
		cmocka_unit_test(waits_for_jni_critical_regions_are_stalls),
		cmocka_unit_test(dates_with_no_zone_are_local),
		cmocka_unit_test(other_files_are_named_for_what_they_are),
	};

	return cmocka_run_group_tests_name("log collections", tests, NULL, NULL);
}
