/* The metrics that follow the diagnosis: what a JVM lost, to what, and whether it is stuck. */
#pragma once

#include "views/prometheus/samples.h"

/* It ends with one that has no name. */
extern const struct family loss_families[];
