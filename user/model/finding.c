#include "model/finding.h"

struct finding *finding_copy(struct arena *arena, const struct finding *finding)
{
	struct finding *copy = arena_copy(arena, finding, 1, sizeof(*copy));
	struct figure *figures =
		arena_copy(arena, finding->figures, finding->figure_count, sizeof(*figures));

	for (size_t i = 0; i < finding->figure_count; i++) {
		figures[i].name = arena_strdup(arena, figures[i].name);
		figures[i].text = arena_strdup(arena, figures[i].text);
	}
	copy->figures = figures;
	copy->kind = arena_strdup(arena, finding->kind);
	copy->text = arena_strdup(arena, finding->text);
	copy->advice = arena_strdup(arena, finding->advice);
	return copy;
}
