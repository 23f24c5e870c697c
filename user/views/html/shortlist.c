#include "views/html/shortlist.h"

#include "views/json/json_writer.h"

static struct shelf *shelf_for(struct shortlist *list, const struct point *point)
{
	size_t kind = point->flags & POINT_ABNORMAL ? point->verdict : VERDICT_KINDS;

	return &list->shelves[2 * kind + !!(point->flags & POINT_OVERLAPS)];
}

bool shortlist_wants(struct shortlist *list, const struct point *point)
{
	return point->flags & POINT_OPEN || point_rank(point) >= shelf_for(list, point)->least_rank;
}

static void drop_mildest(struct shortlist *list, struct shelf *shelf)
{
	struct kept *mildest = &shelf->kept.items[--shelf->kept.count];

	shelf->least_rank = add_saturating(MAX(mildest->rank, 0), 1);
	shelf->bytes -= mildest->bytes;
	list->bytes -= mildest->bytes;
	free(mildest->json);
}

static struct shelf *fullest_shelf(struct shortlist *list)
{
	struct shelf *fullest = list->shelves;

	for (size_t i = 1; i < ARRAY_SIZE(list->shelves); i++)
		if (list->shelves[i].bytes > fullest->bytes)
			fullest = &list->shelves[i];
	return fullest;
}

void shortlist_add(struct shortlist *list, const struct point *point, const struct text *json)
{
	const struct kept added = {point->flags & POINT_OPEN ? INT64_MAX : point_rank(point),
				   xstrdup(json->data), json->length};
	struct shelf *shelf = shelf_for(list, point);
	struct kept *place = vec_push(&shelf->kept);

	for (; place > shelf->kept.items && place[-1].rank < added.rank; place--)
		place[0] = place[-1];
	*place = added;
	shelf->bytes += added.bytes;
	list->bytes += added.bytes;
	if (!(point->flags & POINT_ABNORMAL) && shelf->kept.count > SHORTLIST_ORDINARY)
		drop_mildest(list, shelf);
	while (list->bytes > SHORTLIST_BYTES)
		drop_mildest(list, fullest_shelf(list));
}

void shortlist_write(const struct shortlist *list, struct text *out, const char *key)
{
	const char *separator = "";

	json_open(out, key, '[');
	for (size_t i = 0; i < ARRAY_SIZE(list->shelves); i++) {
		vec_each(kept, &list->shelves[i].kept) {
			text_add(out, separator);
			text_add_bytes(out, kept->json, kept->bytes);
			separator = ",\n";
		}
	}
	json_close(out, ']');
}

void shortlist_free(struct shortlist *list)
{
	for (size_t i = 0; i < ARRAY_SIZE(list->shelves); i++) {
		vec_each(kept, &list->shelves[i].kept)
			free(kept->json);
		vec_free(&list->shelves[i].kept);
	}
}
