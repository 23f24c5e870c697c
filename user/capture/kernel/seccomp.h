#pragma once

#include "base/util.h"

/* Whether a seccomp filter refuses this system call, with an error or by killing the caller. */
bool seccomp_forbids(long call);
