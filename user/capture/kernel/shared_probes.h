/*
 * The probes that serve every process which maps their library, and how many JVMs use each.
 *
 * A program must never be attached twice at one place: it would see each event twice. So a probe
 * counts as attached until the kernel has finished closing it.
 */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

/* Descriptors that keep programs attached. Only links_detach() may close them. */
typedef VEC(int) link_list;

struct probe_place {
	int program;
	const char *path; /* of the library */
	const uint64_t *offsets;
	size_t count;
};

typedef int attach_function(const struct probe_place *place, link_list *links);

/* Adds that probe's links to `links`, and calls `attach` for them if it is the first to ask. */
int shared_probe_use(const struct probe_place *place, attach_function *attach, link_list *links);
/* The kernel takes a tenth of a second for each: they go side by side, and this returns at once. */
void links_detach(link_list *links);
