/* Whether the cost of unloading one class loader grows with the number that die together. */
#pragma once

#include "analysis/findings/finder.h"

struct loader_batch {
	int64_t loaders, per_loader_ns;
};

/* Zero-initialise one. */
struct loader_costs {
	struct loader_batch smallest, largest;
};

/* One round of unloading. */
void loader_costs_add(struct loader_costs *costs, int64_t loaders, int64_t class_ns);
/* Given the totals, adds the cost of each loader, and its growth. Nothing if none died. */
void draft_loaders(struct draft *draft, const struct loader_costs *costs, int64_t loaders,
		   int64_t class_ns);
