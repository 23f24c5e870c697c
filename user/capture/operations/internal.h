/* What the programs copy of VM operations becomes EVENT_COLLECTED and EVENT_REQUESTED here. */
#pragma once

#include "capture/target.h"
#include "jvm/gc/collector.h"

#define MAX_SAMPLED_WORKERS 256

/* The samples of one safepoint's workers. Those of one tick share that tick's weight. */
struct worker_samples {
	uint64_t episode;
	double ticks[GC_PHASE_COUNT];
	int64_t tick_ns; /* when the latest was */
	uint32_t in_tick[GC_PHASE_COUNT];
	uint32_t of_workers, idle;
	int32_t worker_count;
	pid_t workers[MAX_SAMPLED_WORKERS];
};

struct operations {
	struct target *target;
	struct collector *collector;
	uint64_t numbers[MANAGER_COUNT]; /* of each manager's last collection that was dealt with */
	size_t quiet_count;

	struct record_operation record; /* until its safepoint's end follows */
	bool has_record;
	struct worker_samples samples;

	/* A concurrent collector's: of each manager's latest cycle, and which began last. */
	char cycle_causes[MANAGER_COUNT][CAUSE_BYTES];
	enum manager latest_cycle;
};

/* A collection, and the room for what it points to. */
struct described {
	struct collection gc;
	struct gc_phase_time phases[GC_PHASE_COUNT];
};

/* collections.c. The kind stays COLLECTION_NONE for a safepoint that held no collection. */
void collection_describe(struct operations *operations, const struct event_end *end,
			 struct described *described);
void cycles_report(struct operations *operations, const struct collected *collected, int64_t time);

/* phases.c */
void phases_note_sample(struct operations *operations, const struct record_worker *record);
/* `numbers` are those of the collections in this safepoint; 0: none. */
void phases_describe(struct operations *operations, const struct event_end *end,
		     const uint64_t numbers[MANAGER_COUNT], struct described *described);

/* requester.c */
void requester_report(struct operations *operations, const struct event_end *end,
		      const struct collection *gc, int64_t time);
