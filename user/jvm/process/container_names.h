/*
 * The names of a pod and a container, with no API and no socket: from what the kubelet, Docker and
 * Podman leave on the host.
 */
#pragma once

#include <sys/types.h>

#include "model/jvm_info.h"

/* After container_identify(): sets `namespace`, `pod_name` and `container_name`. */
void container_name(int process, struct arena *arena, struct jvm_info *info);
/* All that these two tell, of any process. */
struct jvm_info container_of_process(pid_t pid, struct arena *arena);
