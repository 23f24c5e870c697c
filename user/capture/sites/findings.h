/* Where the probes of bpf/findings/ go in libjvm.so, and what they read. */
#pragma once

#include "capture/target.h"

void finding_sites_configure(struct jvm *jvm, struct finding_config *config);
int finding_sites_attach(struct target *target);
