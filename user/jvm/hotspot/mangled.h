/* The symbols of libjvm.so, as the compiler mangles them. A trailing '*' matches any rest. */
#pragma once

/* Safepoints. */
#define SAFEPOINT_BEGIN "_ZN20SafepointSynchronize5beginEv"
#define SAFEPOINT_BLOCK "_ZN20SafepointSynchronize5blockEP10JavaThread"
#define SAFEPOINT_COUNTER "_ZN20SafepointSynchronize18_safepoint_counterE"
#define SAFEPOINT_STATE "_ZN20SafepointSynchronize6_stateE"
#define SAFEPOINT_TRACING "_ZN16SafepointTracing" /* the class that has the stamps */
#define SAFEPOINT_TIMER "_ZN14RuntimeService16_safepoint_timerE"
/* Where the JVM takes its times. They have no argument on JDK 8 and 11, and a long later. */
#define TIME_THE_BEGIN "_ZN14RuntimeService22record_safepoint_beginE*"
#define TIME_THE_SYNC "_ZN14RuntimeService29record_safepoint_synchronizedE*"
#define TIME_THE_END "_ZN14RuntimeService20record_safepoint_endE*"
#define CURRENT_OPERATION "_ZN8VMThread17_cur_vm_operationE"
#define OPERATION_NAMES "_ZN12VM_Operation6_namesE"
#define VM_THREAD "_ZN8VMThread10_vm_threadE"
#define SUSPENSION_SEMAPHORE "_ZL19_synchronize_wakeup"

/* Handshakes. */
#define HANDSHAKE_ALL "_ZN22VM_HandshakeAllThreads4doitEv"
#define HANDSHAKE_ONE "_ZN9Handshake7executeEP16HandshakeClosureP10JavaThread"
#define HANDSHAKE_LISTED \
	"_ZN9Handshake7executeEP16HandshakeClosureP17ThreadsListHandleP10JavaThread"
#define HANDSHAKE_POLL "_ZN14HandshakeState15process_by_selfEb*"

/* Compiled code. */
#define STUB_LIST "_ZN12StubCodeDesc5_listE"
#define SHOULD_COMPILE "_ZN13CompileBroker24_should_compile_new_jobsE"
#define DEPENDENCIES_RECORDED "_ZN11JvmtiExport30_all_dependencies_are_recordedE"
#define NOT_ENTRANT "_ZN7nmethod16make_not_entrantE*"
#define NOT_ENTRANT_OR_ZOMBIE "_ZN7nmethod26make_not_entrant_or_zombieE" /* and its argument */

/* Class unloading. */
#define CLASS_COUNT "_ZN20ClassLoaderDataGraph21_num_instance_classesE"
#define ARENA_DEATHS "_ZN9metaspace13InternalStats17_num_arena_deathsE"
#define UNLINK_CLASSES "_ZN16SystemDictionary12do_unloadingEP7GCTimer*"
#define PURGE "_ZN20ClassLoaderDataGraph5purgeE*"
#define RETURN_METASPACE "_ZN9Metaspace5purgeEv"
/* From JDK 12 the purge calls this when it has freed the loaders and returned their memory. */
#define AFTER_PURGE "_ZN17DependencyContext25purge_dependency_contextsEv"
/* Only in builds with JFR, where a GC's stamps are the pairs that the probes expect. */
#define TIMED_BY_PAIRS "_ZN7GCTimer21register_gc_phase_endERK11TimeInstantI30Composite*"

/* Performance counters, and the clock. */
#define COUNTERS_START "_ZN10PerfMemory6_startE"
#define COUNTERS_TOP "_ZN10PerfMemory4_topE"
#define COUNTERS_EXIT "_Z15perfMemory_exitv"
#define UPTIME_ORIGIN "_ZL18initial_time_count"

/* Collectors. */
#define X_AT_MARK_END "_ZN9XStatHeap12_at_mark_endE"
#define Z_AT_MARK_END "_ZN9ZStatHeap12_at_mark_endE"
#define Z_YOUNG_GENERATION "_ZN11ZGeneration6_youngE"
#define Z_OLD_GENERATION "_ZN11ZGeneration4_oldE"
#define MEMORY_MANAGERS "_ZN13MemoryService14_managers_listE"
#define VM_THREAD_RUN "_ZN8VMThread3runEv"

/* Whether a collection waits for JNI critical regions. */
#define NEEDS_GC "_ZN8GCLocker9_needs_gcE"
#define NEEDS_GC_8 "_ZN9GC_locker9_needs_gcE"
#define GC_REQUEST_PENDING "_ZN8GCLocker22_is_gc_request_pendingE"
#define Z_CRITICAL_COUNT "_ZN12ZJNICritical6_countE"
