/*
 * Where results go: a view, or a later stage of the analysis. Embed it, and set the calls needed.
 * What a call is given lasts until it returns, except a jvm_info, which lasts until end() has
 * returned. A sink that is `endless` keeps nothing of a JVM past its jvm_gone().
 */
#pragma once

#include "model/summary.h"

struct trace_start {
	int64_t wall_ns; /* since the epoch; NS_UNKNOWN from a log without dates */
	bool live;
	const char *obstacle; /* why nothing can be traced; NULL if it can */
};

/* A finding's share of the time that episodes of one operation have lost. */
struct claim {
	const struct jvm_info *jvm;
	enum problem_kind problem;
	enum episode_kind kind;
	const char *operation; /* may be NULL */
	/* It gets no more than the operation's own time, whatever `ns` says. */
	int64_t ns, count, longest_ns;
};

/* What the analysis should keep for this sink. All else is skipped, and takes no memory. */
struct wishes {
	bool timelines; /* of every episode: keep the ones needed */
	bool threads;
	bool endless; /* no summary beyond the counts: memory must not grow with time */
	size_t slowest;
	enum ranking ranking;
	/* A logged wait that is shorter is no stall. 0: the default. */
	int64_t logged_stall_ns;
	int64_t interval_ns; /* between calls of interval(); 0: none */
	int64_t review_ns;   /* between calls of review(); 0: none */
};

struct sink {
	struct wishes wishes;

	void (*start)(struct sink *sink, const struct trace_start *start);
	void (*jvm)(struct sink *sink, const struct jvm_info *jvm);
	void (*jvm_gone)(struct sink *sink, const struct jvm_summary *jvm);
	/* One that cannot be traced. Its info lasts only for the call, and ends as just an id. */
	void (*untraced)(struct sink *sink, const struct jvm_info *jvm);
	void (*untraced_gone)(struct sink *sink, uint32_t id);
	/*
	 * Of any kind. One that stays open is reported with `open_ns` at attach or after a
	 * second, again at twice the age, and once more, without it, when it has ended.
	 */
	void (*episode)(struct sink *sink, const struct episode *episode);
	/* A concurrent collector's cycle has ended. It is no episode, but tells of the heap. */
	void (*cycle)(struct sink *sink, const struct jvm_info *jvm, int64_t now_ns,
		      const struct collection *cycle);
	void (*finding)(struct sink *sink, const struct finding *finding);
	/* Only within the analysis, for the diagnosis. */
	void (*claim)(struct sink *sink, const struct claim *claim);
	/* Live and in replay, many times a second: the counts so far, with no list sorted yet. */
	void (*tick)(struct sink *sink, int64_t now_ns, const struct summary *so_far);
	/*
	 * If that says yes at a tick: the JVMs that are there, as diagnosed so far, the worst
	 * first.
	 */
	bool (*wants_standings)(struct sink *sink, int64_t now_ns);
	void (*standings)(struct sink *sink, struct jvm_summary *const *jvms, size_t count);
	/*
	 * Live and in replay: one JVM's diagnosis since the last such call. Its next one, the one
	 * in jvm_gone() too, starts afresh.
	 */
	void (*review)(struct sink *sink, const struct diagnosis *diagnosis);
	/* The threads' histograms since the last such call; they then start afresh. */
	void (*interval)(struct sink *sink, int64_t now_ns, const struct summary *so_far);
	/* 0, or a negative errno after saying what is missing. */
	int (*end)(struct sink *sink, const struct summary *summary);
};

/* Makes a call that the sink may not have. */
#define sink_call(sink, call, ...) ((sink)->call ? (void)(sink)->call(sink, __VA_ARGS__) : (void)0)
