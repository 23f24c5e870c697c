#include "views/html/shortlist.h"

#include "views/json/json_writer.h"

#define ORDINARY VERDICT_KINDS

#define each_shelf(shelf, list)                                  \
	for (int kind = 0; kind < KIND_COUNT; kind++)            \
		for (__auto_type(shelf) = (list)->shelves[kind]; \
		     (shelf) <= &(list)->shelves[kind][ORDINARY]; (shelf)++)

static struct shelf *shelf_for(struct shortlist *list, const struct point *point)
{
	return &list->shelves[point->kind]
			     [point->flags & POINT_ABNORMAL ? point->verdict : ORDINARY];
}

static int64_t rank_of(const struct point *point)
{
	return point->flags & POINT_OPEN ? INT64_MAX : MAX(point_rank(point), 0);
}

bool shortlist_wants(struct shortlist *list, const struct point *point, enum detail_part part)
{
	return rank_of(point) >= shelf_for(list, point)->least_rank[part];
}

/* The mildest that has this part loses it, and the parts after it. */
static void trim(struct shortlist *list, struct shelf *shelf, enum detail_part first)
{
	struct kept *mildest = vec_last(&shelf->kept);

	while (!mildest->bytes[first])
		mildest--;
	for (enum detail_part part = first; part < DETAIL_PARTS; part++) {
		shelf->least_rank[part] =
			MAX(shelf->least_rank[part], add_saturating(mildest->rank, 1));
		shelf->bytes[part] -= mildest->bytes[part];
		list->bytes[part] -= mildest->bytes[part];
		mildest->bytes[part] = 0;
	}
	if (first == DETAIL_WORDS)
		free(shelf->kept.items[--shelf->kept.count].json);
	else
		mildest->json = xreallocarray(mildest->json, mildest->bytes[DETAIL_WORDS], 1);
}

static void make_room(struct shortlist *list)
{
	enum detail_part part = list->bytes[DETAIL_DRAWING] > SHORTLIST_DRAWING_BYTES
					? DETAIL_DRAWING
					: DETAIL_WORDS;
	struct shelf *fullest = list->shelves[0];

	for (int kind = 0; kind < KIND_COUNT; kind++)
		if (list->shelves[kind][ORDINARY].kept.count)
			return trim(list, &list->shelves[kind][ORDINARY], DETAIL_WORDS);
	each_shelf(shelf, list)
		if (shelf->bytes[part] > fullest->bytes[part])
			fullest = shelf;
	trim(list, fullest, part);
}

void shortlist_add(struct shortlist *list, const struct point *point, const struct text *json,
		   size_t word_bytes)
{
	const struct kept added = {
		rank_of(point), xstrdup(json->data), {word_bytes, json->length - word_bytes}};
	struct shelf *shelf = shelf_for(list, point);
	struct kept *place = vec_push(&shelf->kept);

	for (; place > shelf->kept.items && place[-1].rank < added.rank; place--)
		place[0] = place[-1];
	*place = added;
	for (enum detail_part part = 0; part < DETAIL_PARTS; part++) {
		shelf->bytes[part] += added.bytes[part];
		list->bytes[part] += added.bytes[part];
	}
	if (!(point->flags & POINT_ABNORMAL) && shelf->kept.count > SHORTLIST_ORDINARY)
		trim(list, shelf, DETAIL_WORDS);
	while (list->bytes[DETAIL_WORDS] + list->bytes[DETAIL_DRAWING] > SHORTLIST_BYTES)
		make_room(list);
}

void shortlist_write(const struct shortlist *list, struct text *out, const char *key)
{
	const char *separator = "";

	json_open(out, key, '[');
	each_shelf(shelf, list) {
		vec_each(kept, &shelf->kept) {
			text_add(out, separator);
			text_add_bytes(out, kept->json,
				       kept->bytes[DETAIL_WORDS] + kept->bytes[DETAIL_DRAWING]);
			text_add(out, "}");
			separator = ",\n";
		}
	}
	json_close(out, ']');
}

void shortlist_free(struct shortlist *list)
{
	each_shelf(shelf, list) {
		vec_each(kept, &shelf->kept)
			free(kept->json);
		vec_free(&shelf->kept);
	}
}
