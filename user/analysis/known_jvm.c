#include "analysis/known_jvm.h"

#include "analysis/figures.h"
#include "analysis/kinds/stalls/stalls.h"

struct known_jvm *known_jvm_new(const struct event *event, struct traced_context *context)
{
	struct known_jvm *jvm = xcalloc(1, sizeof(*jvm));

	jvm->info = *jvm_info_copy(&jvm->arena, &event->info);
	jvm->info.id = event->jvm;
	jvm->summary.info = &jvm->info;
	if (!jvm->info.from_log)
		jvm->traced = traced_jvm_new(context, &jvm->info);
	return jvm;
}

void known_jvm_watch_stalls(struct known_jvm *jvm, const struct event *event, int64_t start_ns,
			    struct sink *out)
{
	if (!jvm->traced || jvm->stalls)
		return;
	jvm->stalls = stall_watch_new(traced_jvm_evidence(jvm->traced), out, start_ns,
				      event->stalls_watched.threshold_ns);
	jvm->ledger.totals.queued_ns = MAX(jvm->ledger.totals.queued_ns, 0);
}

void known_jvm_tell(struct known_jvm *jvm, const struct event *event)
{
	if (jvm->traced)
		traced_jvm_event(jvm->traced, event);
	if (!jvm->stalls)
		return;

	int64_t resumed = jvm->traced ? traced_jvm_resumed(jvm->traced) : 0;

	if (resumed)
		stall_watch_resumed(jvm->stalls, resumed);
	stall_watch_event(jvm->stalls, event);
}

struct replayer {
	struct sink sink, *out;
	int64_t start_ns;
};

/* A stall leaves out the time that its threads spent in pauses. */
static void on_replayed(struct sink *sink, const struct episode *episode)
{
	const struct replayer *replayer = container_of(sink, struct replayer, sink);
	struct stall_watch *stalls = known(episode->jvm)->stalls;
	int64_t begin_ns = replayer->start_ns + episode->begin_ns;

	if (stalls && kinds[episode->kind].stops_the_world)
		stall_watch_pause(stalls, begin_ns, begin_ns + episode->total_ns);
	sink_call(replayer->out, episode, episode);
}

void known_jvm_replay(struct known_jvm *jvm, const struct event_figures *figures, int64_t start_ns,
		      struct sink *out)
{
	struct replayer replayer = {{.episode = on_replayed}, out, start_ns};

	figures_replay(figures, &jvm->info, start_ns, &replayer.sink);
}

void known_jvm_charge_open(struct known_jvm *jvm, const episode_list *open)
{
	int64_t until_ns = jvm->ledger.cut_off_ns;

	vec_each(episode, open) {
		if ((*episode)->jvm != &jvm->info)
			continue;
		ledger_episode(&jvm->ledger, *episode);
		until_ns = MAX(until_ns,
			       add_saturating((*episode)->begin_ns, episode_length(*episode)));
	}
	jvm->ledger.cut_off_ns = until_ns;
}

/* What was open is cut off. Only the ledger waits for the JVM to come back. */
void known_jvm_leave(struct known_jvm *jvm, const struct event *gone, int64_t now_ns,
		     struct traced_context *context)
{
	if (jvm->traced) {
		known_jvm_tell(jvm, gone);
		known_jvm_stop_following(jvm);
		jvm->traced = traced_jvm_new(context, &jvm->info);
	}
	jvm->is_away = true;
	jvm->was_unconfirmed |= gone->gone.unconfirmed || jvm->ledger.totals.unconfirmed;
	jvm->left_ns = now_ns;
}

/* The time in which nobody watched is no part of its span. */
void known_jvm_return(struct known_jvm *jvm, int64_t now_ns)
{
	if (jvm->is_away && jvm->traced)
		jvm->ledger.begin_ns =
			add_saturating(jvm->ledger.begin_ns, MAX(now_ns - jvm->left_ns, 0));
	jvm->is_away = false;
}

void known_jvm_stop_following(struct known_jvm *jvm)
{
	stall_watch_free(jvm->stalls);
	traced_jvm_free(jvm->traced);
	jvm->stalls = NULL;
	jvm->traced = NULL;
}

void known_jvm_free(void *pointer)
{
	struct known_jvm *jvm = pointer;

	known_jvm_stop_following(jvm);
	ledger_free(&jvm->ledger);
	histogram_free(&jvm->summary.pauses);
	arena_free(&jvm->arena);
	free(jvm);
}
