/* From the choices of -p to running processes. */
#pragma once

#include "cli/choice.h"
#include "jvm/jvm.h"

/* A name stands for every JVM that has it now. Fails, and says why, if one stands for none. */
int find_running(const choice_list *choices, pid_list *pids);
