/* Small, harmless attempts at what tracing takes. Each returns 0 or a negative errno, quietly. */
#pragma once

/* Creates a map and loads a program. */
int trial_load(void);
/*
 * Puts a probe on a function of whystw's own, and calls it. -ENOMSG: it went in, but did not fire.
 */
int trial_probe(void);
