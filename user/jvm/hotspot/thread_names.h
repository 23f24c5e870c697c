/* A thread's java.lang.Thread, and the name in it. */
#pragma once

#include "jvm/hotspot/heap.h"

uint64_t thread_object(struct heap *heap, uint64_t thread);
/* As UTF-8. False for an empty one. Nothing confirms that the object has not moved. */
bool thread_object_name(struct jvm *jvm, uint64_t object, char *name, size_t size);
