/* An explained episode as lanes, for the views that draw. */
#pragma once

#include "analysis/engine/critical_path.h"

/* Its instants count from `start_ns`. */
const struct timeline *timeline_draw(struct arena *arena, const struct evidence *evidence,
				     const struct open_episode *episode,
				     const struct critical_path *path, int64_t start_ns);
