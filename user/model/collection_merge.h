/* Two accounts of what was collected in one safepoint, made into one. */
#pragma once

#include "model/collection.h"

/* `later` ran after `gc`. It keeps its cause, which led to both, and its phases and workers. */
void collection_append(struct collection *gc, const struct collection *later);
/* `logged` is the same collection. What `gc` knows stays; it may then point into `logged`. */
void collection_complete(struct collection *gc, const struct collection *logged);
