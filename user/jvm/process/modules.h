/* The native code in a JVM's process: libjvm.so, libc and the rest. */
#pragma once

#include "base/arena.h"
#include "jvm/hotspot/library.h"

struct module {
	struct mapping mapping;
	bool was_tried;
	struct library *library; /* NULL where it cannot be read */
	uint64_t bias;
};

struct modules {
	VEC(struct module) all;
	struct arena paths;
	int64_t listed_ns;
	size_t opened;
};

/* Valid until the next call. NULL for an address that is in no executable file mapping. */
struct module *modules_find(struct modules *modules, int process, uint64_t pc);
/* "Class::method" or a C function's name; failing that, the library's. */
const char *module_name_at(struct module *module, uint64_t pc, struct arena *arena);
void modules_free(struct modules *modules);
