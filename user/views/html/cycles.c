#include "views/html/cycles.h"

#include "views/json/json_writer.h"

#define MAX_POINTS 4096

void cycles_add(struct cycles *cycles, uint32_t jvm, int64_t end_ns, const struct collection *cycle)
{
	int64_t live_bytes = collection_live_bytes(cycle);

	if (live_bytes < 0 || cycles->seen++ % (INT64_C(1) << cycles->halvings))
		return;
	if (cycles->points.count == MAX_POINTS) {
		cycles->points.count /= 2;
		for (size_t i = 0; i < cycles->points.count; i++)
			cycles->points.items[i] = cycles->points.items[2 * i];
		cycles->halvings++;
	}
	*vec_push(&cycles->points) = (struct cycle_point){end_ns, live_bytes, jvm};
}

void cycles_write(const struct cycles *cycles, struct text *out)
{
	json_open(out, "cycles", '[');
	vec_each(point, &cycles->points) {
		json_open(out, NULL, '[');
		json_int(out, NULL, point->end_ns / NS_PER_US);
		json_int(out, NULL, point->live_bytes >> 20);
		json_int(out, NULL, point->jvm);
		json_close(out, ']');
	}
	json_close(out, ']');
}
