/*
 * Holds a new program as it creates its first thread. A Java launcher has loaded libjvm.so by then
 * and has not begun the VM, so probes that go in now see its first safepoint.
 *
 * Only ptrace can stop it there, and a tracee waits for as long as its tracer likes. So the tracer
 * is a process of its own, the usher, whose death lets the program go. It dies when it is
 * dismissed, when the program forks or gets a signal, as a wrapper does, and in any case after
 * USHER_SECONDS: a timer in the kernel kills it then, even if it is stopped.
 */
#pragma once

#include <sys/types.h>

#include "base/util.h"

#define USHER_SECONDS 2

/*
 * `program` waits for `gate` to be closed, which this sees to. Returns true once it is held, and
 * false once it will not be, as where ptrace is forbidden. Dismiss `usher` either way.
 */
bool usher_hold(pid_t program, int gate, pid_t *usher);
void usher_dismiss(pid_t usher);
