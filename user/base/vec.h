/* A growing array of any type. Zero-initialise one to start. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

#define VEC(type)                       \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

static inline void *vec_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (items && count < *capacity)
		return items;
	*capacity = MAX(2 * count, 8);
	return xreallocarray(items, *capacity, item_size);
}

/* Appends an item that is not initialised, and evaluates to its address. Moves the others. */
#define vec_push(vec)                                                          \
	((vec)->items = vec_room((vec)->items, (vec)->count, &(vec)->capacity, \
				 sizeof(__typeof__((vec)->items[0]))),         \
	 &(vec)->items[(vec)->count++])

/* Gives back its spare room. It must not be empty. */
#define vec_shrink(vec)                                                             \
	((vec)->items = xreallocarray((vec)->items, (vec)->capacity = (vec)->count, \
				      sizeof(__typeof__((vec)->items[0]))))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_each(item, vec)                                    \
	for (__typeof__((vec)->items[0]) *item = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_sort(vec, compare)                                                                 \
	do {                                                                                   \
		if ((vec)->count > 1)                                                          \
			qsort((vec)->items, (vec)->count, sizeof(__typeof__((vec)->items[0])), \
			      compare);                                                        \
	} while (0)

#define vec_drop_first(vec, dropped)                                                 \
	do {                                                                         \
		(vec)->count -= (dropped);                                           \
		if (dropped)                                                         \
			memmove((vec)->items, (vec)->items + (dropped),              \
				(vec)->count * sizeof(__typeof__((vec)->items[0]))); \
	} while (0)

/*
 * Sets `index` to the number of leading items for which `holds` is true. No later one may satisfy
 * it.
 */
#define vec_partition(index, vec, item, holds)                                      \
	do {                                                                        \
		size_t limit_ = (vec)->count;                                       \
		for ((index) = 0; (index) < limit_;) {                              \
			size_t middle_ = ((index) + limit_) / 2;                    \
			__typeof__((vec)->items[0]) *item = &(vec)->items[middle_]; \
			if (holds)                                                  \
				(index) = middle_ + 1;                              \
			else                                                        \
				limit_ = middle_;                                   \
		}                                                                   \
	} while (0)

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* For comparison functions: -1, 0 or 1 without overflow. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
