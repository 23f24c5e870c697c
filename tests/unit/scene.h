/* Builds a traced JVM's events by hand, and runs them through the analysis. Times are in us. */
#pragma once

#include "analysis/analysis.h"

#define ORIGIN_NS (1000 * NS_PER_S)
#define US(us) ((int64_t)(us)*NS_PER_US)

enum {
	JVM_PID = 100,
	VM = 101,
	REQUESTER,
	WORKER,
	OTHER,
	GC_WORKER,
	HOG_PID = 900,
};

struct scene {
	struct sink sink;
	struct analysis *analysis;
	struct arena arena;
	VEC(const struct episode *) seen;
	int64_t safepoints, incomplete;
	struct diagnosis diagnosis;
	struct event_jvm_gone gone; /* how the JVM goes, but for its last serial */
	uint64_t serial;
	int64_t begin_us;
};

/* A JDK 25 with the serial collector's flags, unless `info` says otherwise. */
void scene_start(struct scene *scene, const struct jvm_info *info);
/* The same, but the results go to the view, and the scene keeps none. */
void scene_start_with_view(struct scene *scene, const struct jvm_info *info, struct sink *view);
void scene_event(struct scene *scene, int64_t us, struct event event);
/* Ends the trace, and returns the first safepoint that came out. */
const struct episode *scene_finish(struct scene *scene, int64_t us);
void scene_free(struct scene *scene);
/* A test of a file that has a `struct scene scene`, which starts with the defaults. */
#define SCENE_TEST(name) \
	cmocka_unit_test_prestate_setup_teardown(name, scene_set_up, scene_tear_down, &scene)
int scene_set_up(void **scene);
int scene_tear_down(void **scene);
/* The words for a verdict of one of its episodes; "" for none. They last as long as the scene. */
const char *advice_of(struct scene *scene, const struct verdict *verdict);
const char *detail_of(struct scene *scene, const struct verdict *verdict);

/* The requester wakes the VM thread at `woken`, which is on CPU 0 from `begin`, and begins. */
void request(struct scene *scene, int64_t woken, int64_t begin);
#define AWAITS(...) ((const int32_t[]){__VA_ARGS__, 0})
/* The VM thread sleeps on its timer, having checked; `changes` is NULL or an AWAITS(). */
void back_off(struct scene *scene, int64_t from, int64_t until, const int32_t *changes);
/* Its stamps. It then goes back to sleep, which closes the window. */
void conclude(struct scene *scene, int64_t sync, int64_t leave, int64_t end);
void stamp_end(struct scene *scene, int64_t sync, int64_t leave, int64_t end);

void run(struct scene *scene, int64_t us, int32_t tid, int32_t cpu);
void preempt(struct scene *scene, int64_t us, int32_t tid, int32_t cpu);
void fall_asleep(struct scene *scene, int64_t us, int32_t tid, enum sleep_kind kind,
		 const char *subject);
void wake(struct scene *scene, int64_t us, int32_t tid, int32_t waker, enum sleep_kind kind,
	  const char *subject);
/* Reaches the barrier, and sleeps there. */
void block(struct scene *scene, int64_t us, int32_t tid, bool awaited);
void use_cpu(struct scene *scene, int64_t from, int64_t until, int32_t cpu, int32_t pid,
	     const char *name);
void sample(struct scene *scene, int64_t us, int32_t tid, const char *name, enum frame_kind kind);
