/* All that the analysis has of one JVM: what follows its events, and what they have added up to. */
#pragma once

#include "analysis/engine/traced_jvm.h"
#include "analysis/problems/ledger.h"

struct known_jvm {
	struct jvm_info info;
	struct arena arena;
	struct traced_jvm *traced;  /* NULL for one known from its log alone */
	struct stall_watch *stalls; /* NULL unless its stalls are traced */
	struct ledger ledger;
	struct jvm_summary summary;
	bool is_away, was_unconfirmed; /* between two recordings */
	bool was_reviewed;	       /* so its ledger has only the time since */
	int64_t left_ns;
};

static inline struct known_jvm *known(const struct jvm_info *info)
{
	return container_of(info, struct known_jvm, info);
}

/* From its EVENT_JVM. The caller opens the ledger. */
struct known_jvm *known_jvm_new(const struct event *event, struct traced_context *context);
/* Its episodes of that kind go to `out`. */
void known_jvm_watch_stalls(struct known_jvm *jvm, const struct event *event, int64_t start_ns,
			    struct sink *out);
/* To the engine, and then to its stalls. */
void known_jvm_tell(struct known_jvm *jvm, const struct event *event);
/* The episodes that the figures stand for go to `out`. */
void known_jvm_replay(struct known_jvm *jvm, const struct event_figures *figures, int64_t start_ns,
		      struct sink *out);
/* Those of the list that are its own will not be reported again. */
void known_jvm_charge_open(struct known_jvm *jvm, const episode_list *open);

/* Its recording ends, and a later one may have it again. Instants are since the trace's start. */
void known_jvm_leave(struct known_jvm *jvm, const struct event *gone, int64_t now_ns,
		     struct traced_context *context);
void known_jvm_return(struct known_jvm *jvm, int64_t now_ns);

/* Frees all but its results. */
void known_jvm_stop_following(struct known_jvm *jvm);
void known_jvm_free(void *pointer);
