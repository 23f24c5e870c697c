/* Reads of a process's memory. A read that fails gives 0, and a read at 0 fails. */
#pragma once

#include "base/util.h"

/* No read at or past this succeeds. AArch64's kernel would ignore the top byte of the address. */
#define MEMORY_LIMIT (UINT64_C(1) << 60)

struct memory {
	int fd; /* /proc/PID/mem, which stays with that address space whatever becomes of the PID */
	struct page_cache *cache;
};

/*
 * For one walk over tables that stand still: a page is read once, which spares thousands of system
 * calls, each of which takes the process's mmap_lock. Free the result's `cache` afterwards.
 */
struct memory memory_cached(struct memory memory);

static inline struct memory memory_uncached(struct memory memory)
{
	return (struct memory){memory.fd, NULL};
}

bool memory_read(struct memory memory, uint64_t address, void *buffer, size_t size);
/* An unsigned little-endian number of up to 8 bytes. */
uint64_t memory_uint(struct memory memory, uint64_t address, size_t size);
/* Cut to fit. Returns false, and an empty string, where nothing can be read. */
bool memory_string(struct memory memory, uint64_t address, char *buffer, size_t size);

static inline uint64_t memory_word(struct memory memory, uint64_t address)
{
	return memory_uint(memory, address, sizeof(uint64_t));
}

static inline int32_t memory_int(struct memory memory, uint64_t address)
{
	return (int32_t)memory_uint(memory, address, sizeof(int32_t));
}

/* A copy of the start of an object, so that its fields cost one read and belong together. */
struct excerpt {
	size_t size;
	uint8_t bytes[512];
};

bool excerpt_read(struct excerpt *excerpt, struct memory memory, uint64_t address, uint64_t size);
/* 0 for a field that lies outside it. */
uint64_t excerpt_uint(const struct excerpt *excerpt, uint64_t offset, size_t size);
