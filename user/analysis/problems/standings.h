/* The diagnoses of JVMs that are still being traced. Zero-initialise a table to start. */
#pragma once

#include "analysis/problems/ledger.h"

struct standings_table {
	VEC(struct jvm_summary *) jvms;
	VEC(struct ledger *) unsettled;
	struct arena arena;
};

/* `open` has the last reports of open episodes, of any JVM. The ledger does not change. */
void standings_add(struct standings_table *table, const struct jvm_summary *jvm,
		   const struct ledger *ledger, const episode_list *open, int64_t now_ns);
/* And frees the table. */
void standings_give(struct standings_table *table, struct sink *view);
