/* What a page-table entry says of a page that a thread sleeps for. */
#pragma once

#include "base/util.h"

#ifdef __aarch64__
#define IS_AARCH64 true
#else
#define IS_AARCH64 false
#endif

enum page_whereabouts {
	PAGE_UNREMARKABLE, /* never touched, or present */
	PAGE_SWAPPED,
	PAGE_BEING_MOVED, /* by compaction or NUMA balancing */
};

#define ENTRY_BIT(entry, bit) ((entry) >> (bit)&1)

/*
 * A page that is being moved has a swap entry too, of a type from 24 on where the devices count
 * from 0; or an ordinary entry with no access.
 */
static inline enum page_whereabouts page_whereabouts(uint64_t entry, bool is_aarch64)
{
	/* The type is in the top five bits, and bit 8 means no access. */
	bool is_moving = ENTRY_BIT(entry, 63) || ENTRY_BIT(entry, 8);

	/*
	 * The type starts at bit 2, from 5.19 at bit 3, and from 6.10 at bit 6. For a writable page
	 * and the first two devices, this holds in all three. Bit 7 is also set where there is no
	 * access.
	 */
	if (is_aarch64)
		is_moving = ENTRY_BIT(entry, 7) || (ENTRY_BIT(entry, 6) && ENTRY_BIT(entry, 5));
	if (!entry || ENTRY_BIT(entry, 0))
		return PAGE_UNREMARKABLE;
	return is_moving ? PAGE_BEING_MOVED : PAGE_SWAPPED;
}
