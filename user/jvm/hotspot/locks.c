/* Names the VM's lock that a futex word belongs to. */
#include <pthread.h>
#include <semaphore.h>

#include "jvm/internal.h"

#define GC_SUSPENSION "GC thread suspension"
#define MAX_NAMES 512
#define MAX_FUTEXES 16384
/* A Mutex is its owner, a pthread mutex, a condition, and then a pointer to its name. */
#define NAME_DISTANCE (sizeof(pthread_mutex_t) + sizeof(pthread_cond_t))

static bool is_lock_name(const char *name)
{
	size_t length = strlen(name);

	for (size_t i = 0; i < length; i++)
		if (name[i] < ' ' || name[i] > '~')
			return false;
	return length > 5 &&
	       (!strcmp(name + length - 5, "_lock") || !strcmp(name + length - 5, " lock") ||
		!strcmp(name, "_wait_monitor")); /* JDK 17's name for Shenandoah's pacer's */
}

static const char *intern(struct jvm *jvm, const char *name)
{
	uint64_t key = table_key(name, 0);

	if (!table_get(&jvm->lock_names, key) && jvm->lock_names.count < MAX_NAMES)
		table_put(&jvm->lock_names, key, (void *)arena_strdup(&jvm->arena, name));
	return table_get(&jvm->lock_names, key);
}

static const char *read_lock_name(struct jvm *jvm, uint64_t futex)
{
	uint64_t semaphore = memory_word(jvm->memory, jvm->suspension_semaphore);
	struct excerpt rest;
	char name[64];

	if (semaphore && futex - semaphore < sizeof(sem_t))
		return GC_SUSPENSION;
	/* On JDK 8 and 11 a thread sleeps on a futex of its own, whichever lock it waits for. */
	if (jvm->info.stops_by_lock ||
	    !excerpt_read(&rest, jvm->memory, futex & ~UINT64_C(7), NAME_DISTANCE + 8))
		return NULL;
	for (size_t at = 8; at <= NAME_DISTANCE; at += 8)
		if (memory_string(jvm->memory, excerpt_uint(&rest, at, 8), name, sizeof(name)) &&
		    is_lock_name(name))
			return strcmp(name, "STS_lock") ? intern(jvm, name) : GC_SUSPENSION;
	return NULL;
}

/* Every futex sleep asks, and reading the answer takes a dozen system calls. */
const char *jvm_lock_name(struct jvm *jvm, uint64_t futex)
{
	const char *name = table_get(&jvm->futex_names, futex);

	if (!name) {
		if (jvm->futex_names.count >= MAX_FUTEXES)
			table_free(&jvm->futex_names, NULL);
		name = read_lock_name(jvm, futex) ?: "";
		table_put(&jvm->futex_names, futex, (void *)name);
	}
	return *name ? name : NULL;
}
