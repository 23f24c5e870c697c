#include "analysis/findings/loader_costs.h"

#include <inttypes.h>

/* With fewer loaders, the cost of each is mostly noise. */
#define GROWTH_MIN_LOADERS 1000
#define GROWTH_LOADERS_FACTOR 2
#define GROWTH_COST_FACTOR 1.5

void loader_costs_add(struct loader_costs *costs, int64_t loaders, int64_t class_ns)
{
	struct loader_batch batch = {loaders, class_ns / MAX(loaders, 1)};

	if (loaders < GROWTH_MIN_LOADERS)
		return;
	if (!costs->smallest.loaders || loaders < costs->smallest.loaders)
		costs->smallest = batch;
	if (loaders > costs->largest.loaders)
		costs->largest = batch;
}

void draft_loaders(struct draft *draft, const struct loader_costs *costs, int64_t loaders,
		   int64_t class_ns)
{
	const struct loader_batch *few = &costs->smallest, *many = &costs->largest;

	if (loaders <= 0)
		return;
	text_addf(&draft->text, " %" PRId64 " class loader%s died, at %s each.", loaders,
		  PLURAL(loaders), DURATION(class_ns / loaders));
	draft_number(draft, "loaders", loaders);
	draft_number(draft, "per_loader_ns", class_ns / loaders);
	if (few->per_loader_ns <= 0 || many->loaders / GROWTH_LOADERS_FACTOR < few->loaders ||
	    (double)many->per_loader_ns < GROWTH_COST_FACTOR * (double)few->per_loader_ns)
		return;
	text_addf(&draft->text,
		  " That cost grows with their number: %s each for %" PRId64
		  ", %s each for %" PRId64 ".",
		  DURATION(few->per_loader_ns), few->loaders, DURATION(many->per_loader_ns),
		  many->loaders);
	draft_text(draft, "growth", "superlinear");
}
