/* The symbols of libjvm.so that more than one file names. */
#pragma once

#define DEPENDENCIES_RECORDED "_ZN11JvmtiExport30_all_dependencies_are_recordedE"
#define SAFEPOINT_COUNTER "_ZN20SafepointSynchronize18_safepoint_counterE"

/*
 * The rest are looked for in its code when it has been stripped of them. The first three take no
 * argument on JDK 8 and 11, and a long later.
 */
#define RECORD_BEGIN "_ZN14RuntimeService22record_safepoint_beginE*"
#define RECORD_SYNC "_ZN14RuntimeService29record_safepoint_synchronizedE*"
#define RECORD_END "_ZN14RuntimeService20record_safepoint_endE*"
#define SAFEPOINT_BLOCK "_ZN20SafepointSynchronize5blockEP10JavaThread"
#define SAFEPOINT_STATE "_ZN20SafepointSynchronize6_stateE"
#define CURRENT_OPERATION "_ZN8VMThread17_cur_vm_operationE"
#define OPERATION_NAMES "_ZN12VM_Operation6_namesE"
#define VM_THREAD "_ZN8VMThread10_vm_threadE"
