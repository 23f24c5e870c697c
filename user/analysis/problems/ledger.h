/* All that one JVM has lost so far. Zero-initialise one, and call ledger_open(). */
#pragma once

#include "analysis/problems/accounts.h"
#include "analysis/problems/heap.h"
#include "model/event.h"
#include "model/sink.h"

struct ledger {
	struct diagnosis totals; /* all but its state and problems */
	int64_t begin_ns, end_ns;
	int64_t cut_off_ns; /* what was open as a recording ended has been charged until then */
	struct accounts accounts;
	struct heap_watch heap;
	/* Collections that are the full heap's if the next ones leave as little room. */
	episode_list undecided;

	VEC(struct claim) claims; /* one for each problem and operation */
	struct {
		const struct finding *finding;
		struct arena arena;
	} latest[PROBLEM_COUNT];
};

/* Instants are since the trace's start. */
void ledger_open(struct ledger *ledger, const struct jvm_info *jvm, int64_t now_ns,
		 int64_t start_wall_ns);
/* A log's span reaches at least from the one to the other. */
void ledger_cover(struct ledger *ledger, int64_t begin_ns, int64_t end_ns);
/* Each episode once: when it has ended or, if it never does, as the JVM goes. */
void ledger_episode(struct ledger *ledger, const struct episode *episode);
void ledger_cycle(struct ledger *ledger, const struct collection *cycle);
void ledger_blind_spots(struct ledger *ledger, const struct event_blind_spots *spots);
void ledger_claim(struct ledger *ledger, const struct claim *claim);
void ledger_finding(struct ledger *ledger, const struct finding *finding);
/* Forgets what was lost, and keeps its blind spots and what is known of the heap. */
void ledger_start_afresh(struct ledger *ledger, int64_t now_ns);
void ledger_close(struct ledger *ledger, int64_t now_ns, const struct event_jvm_gone *gone);
void ledger_free(struct ledger *ledger);
