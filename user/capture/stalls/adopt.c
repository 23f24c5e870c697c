#include "capture/stalls/adopt.h"

#include "capture/kernel/now.h"

/* Where a C library keeps the values of pthread keys, on either side of the thread pointer. */
#define TLS_REACH 4096
#define TLS_WITNESSES 3
/* Reading the list of threads may take this part of the time. */
#define ADOPTING_SHARE 200

static const uint8_t doing_of_wait[] = {
	[JVM_WAITS_FOR_WORK] = DOING_IDLE,
	[JVM_WAITS_FOR_MONITOR] = DOING_MONITOR,
	[JVM_WAITS_FOR_LOCK] = DOING_LOCK,
	[JVM_WAITS_FOR_CLASS] = DOING_CLASS_INIT,
};

/*
 * The JVM keeps each thread's JavaThread under a pthread key. Where that is depends on the C
 * library, but not on the thread: so it is the nearest place at which several threads have theirs.
 */
static bool find_current_thread(struct stalls *stalls, const jvm_thread_list *threads,
				int32_t *offset)
{
	uint64_t bases[TLS_WITNESSES], addresses[TLS_WITNESSES];
	size_t count = 0;

	vec_each(thread, threads) {
		struct stall_request request = {.kind = STALL_FIND_TLS, .tid = thread->ns_tid};

		if (count < TLS_WITNESSES && stalls_ask(stalls, &request)) {
			bases[count] = request.address;
			addresses[count++] = thread->address;
		}
	}
	for (int32_t step = 0; count > 1 && step < 2 * TLS_REACH / 8; step++) {
		size_t agreeing = 0;

		*offset = (step % 2 ? -step / 2 - 1 : step / 2) * 8;
		while (agreeing < count && target_read(stalls->target, bases[agreeing] + *offset,
						       8) == addresses[agreeing])
			agreeing++;
		if (agreeing == count)
			return true;
	}
	return false;
}

bool adopt_jvm(struct stalls *stalls)
{
	struct target *target = stalls->target;
	volatile struct followed_jvm *jvm = followed_jvm(stalls->followed, target->config.id);
	jvm_thread_list threads = {0};
	int32_t offset = 0;

	stalls->waits = jvm_waits_open(target->jvm);
	if (stalls->waits && (jvm_threads(target->jvm, &threads) ||
			      !find_current_thread(stalls, &threads, &offset))) {
		jvm_waits_close(stalls->waits);
		stalls->waits = NULL;
	}
	vec_free(&threads);
	if (!stalls->waits)
		return false;
	*jvm = (struct followed_jvm){.pid = target->pid,
				     .current_thread = offset,
				     .layout = *jvm_wait_layout(stalls->waits)};
	jvm->id = target->config.id;
	return true;
}

static struct joined_wait wait_of(struct stalls *stalls, uint64_t thread)
{
	struct jvm_wait wait = jvm_wait_of(stalls->waits, thread);
	uint64_t mounted = jvm_mounted_thread(stalls->waits, thread);

	return (struct joined_wait){
		.doing = mounted && wait.kind == JVM_WAITS_FOR_WORK ? DOING_PINNED
								    : doing_of_wait[wait.kind],
		.before_trace = !stalls->adopted_at,
		.lock = wait.lock & (wait.lock_class ? OBJECT_ID_MASK : UINT64_MAX),
		.lock_class = wait.lock_class,
		.mounted = mounted,
	};
}

static void adopt_thread(struct stalls *stalls, const struct jvm_thread *thread)
{
	stalls_ask(stalls, &(struct stall_request){.kind = STALL_ADOPT,
						   .tid = thread->ns_tid,
						   .address = thread->address,
						   .wait = wait_of(stalls, thread->address)});
}

void sort_park(struct stalls *stalls, const struct known_thread *thread)
{
	uint64_t since = thread->entry->since;
	struct stall_request request = {.kind = STALL_SORT,
					.slot = thread->slot,
					.wait = wait_of(stalls, thread->entry->java_thread)};

	request.wait.begin = since;
	if (request.wait.doing != DOING_LOCK)
		request.wait.doing = DOING_IDLE;
	stalls_ask(stalls, &request);
}

bool adopt_threads(struct stalls *stalls, int64_t now)
{
	jvm_thread_list threads = {0};
	struct table known = {0};

	if (now - stalls->adopted_at < stalls->adopting_ns * ADOPTING_SHARE)
		return false;

	int64_t began = trace_now();

	vec_each(thread, stalls_threads(stalls, now))
		if ((*thread)->entry->java_thread)
			table_put(&known, (*thread)->entry->java_thread, *thread);
	jvm_threads(stalls->target->jvm, &threads);
	vec_each(thread, &threads)
		if (!table_get(&known, thread->address) &&
		    jvm_runs_java(stalls->waits, thread->address))
			adopt_thread(stalls, thread);
	table_free(&known, NULL);
	vec_free(&threads);
	/* The first time, which has the most to do, says nothing of the others. */
	stalls->adopting_ns = stalls->adopted_at ? trace_now() - began : 0;
	stalls->adopted_at = now;
	return true;
}

/* No longer than the kernel's name for a thread, so that they fit either that or the JVM's. */
static const struct {
	const char *prefix;
	enum thread_role role;
} jdk_threads[] = {
	{"ZWorker", THREAD_COLLECTOR},
	{"ZDriver", THREAD_COLLECTOR},
	{"XWorker", THREAD_COLLECTOR},
	{"XDriver", THREAD_COLLECTOR},
	{"Shenandoah", THREAD_COLLECTOR},
	{"Reference Handl", THREAD_OF_VM},
	{"Finalizer", THREAD_OF_VM},
	{"Signal Dispatch", THREAD_OF_VM},
	{"Attach Listener", THREAD_OF_VM},
	{"Common-Cleaner", THREAD_OF_VM},
	{"DestroyJavaVM", THREAD_OF_VM},
	{"Surrogate Locke", THREAD_OF_VM},
	{"JFR ", THREAD_OF_VM},
};

static void sort_by_name(volatile struct followed_thread *entry, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(jdk_threads); i++)
		if (starts_with(name, jdk_threads[i].prefix) &&
		    (jdk_threads[i].role == THREAD_COLLECTOR) == (entry->role == THREAD_OF_VM))
			entry->role = jdk_threads[i].role;
}

void sort_thread(struct stalls *stalls, struct known_thread *thread)
{
	struct record_decoder *decoder = &stalls->target->decoder;
	volatile struct followed_thread *entry = thread->entry;
	char name[JVM_NAME_BYTES];
	struct identity who;

	if (thread->is_sorted || entry->role == THREAD_UNKNOWN)
		return;

	bool runs_java = entry->role != THREAD_OF_VM;
	bool has_name = runs_java && jvm_thread_name(stalls->target->jvm, entry->java_thread, NULL,
						     name, sizeof(name));

	/* A collection may be moving the name. The kernel's does meanwhile, but JDK 8 sets none. */
	thread->is_sorted = has_name || !runs_java;
	if (has_name)
		sort_by_name(entry, name);
	else if (decoder->lookups->identity(decoder, (pid_t)entry->visible_tid, &who))
		sort_by_name(entry, who.comm);
}
