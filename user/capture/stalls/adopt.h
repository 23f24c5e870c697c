/* How a JVM's threads come to be followed, and who among them is what. */
#pragma once

#include "capture/stalls/stalls.h"

/* Tells the programs how to read the JVM. False if that cannot be found out. */
bool adopt_jvm(struct stalls *stalls);
/* Gives an entry to each Java thread that has not left a CPU yet. False: not so soon again. */
bool adopt_threads(struct stalls *stalls, int64_t now);
/* Tells the JDK's service threads from the application's, and the collector's from the VM's. */
void sort_thread(struct stalls *stalls, struct known_thread *thread);
/* For a thread whose park the programs have not looked into. */
void sort_park(struct stalls *stalls, const struct known_thread *thread);
