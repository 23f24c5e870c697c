/* An explained episode as lanes, for the views that draw. */
#pragma once

#include "analysis/engine/explain.h"

/* In the explainer's arena, from the critical path that it has just found. */
const struct timeline *timeline_draw(struct explainer *explainer, const struct evidence *evidence,
				     const struct open_episode *episode);
