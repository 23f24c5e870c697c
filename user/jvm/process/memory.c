#include "jvm/process/memory.h"

#include <string.h>
#include <unistd.h>

/* A field of a null pointer lies below this. */
#define LOWEST_ADDRESS 4096

#define PAGE_BYTES 4096
/* Few enough that the cache comes from the heap: fresh pages would cost what it saves. */
#define CACHED_PAGES 29

struct page_cache {
	struct page {
		uint64_t number;
		ssize_t length;
	} pages[CACHED_PAGES];
	uint8_t bytes[CACHED_PAGES][PAGE_BYTES]; /* apart, so that only those in use are touched */
};

struct memory memory_cached(struct memory memory)
{
	struct page_cache *cache = xreallocarray(NULL, 1, sizeof(*cache));

	memset(cache->pages, 0, sizeof(cache->pages));
	return (struct memory){memory.fd, cache};
}

static ssize_t read_through_cache(struct memory memory, uint64_t address, uint8_t *buffer,
				  size_t size)
{
	size_t done = 0;

	while (done < size) {
		uint64_t number = (address + done) / PAGE_BYTES;
		ssize_t offset = (ssize_t)((address + done) % PAGE_BYTES);
		struct page *page = &memory.cache->pages[number % CACHED_PAGES];
		uint8_t *bytes = memory.cache->bytes[number % CACHED_PAGES];

		if (page->number != number)
			page->length =
				pread(memory.fd, bytes, PAGE_BYTES, (off_t)(number * PAGE_BYTES));
		page->number = number;
		if (page->length <= offset)
			break;

		size_t length = MIN(size - done, (size_t)(page->length - offset));

		memcpy(buffer + done, bytes + offset, length);
		done += length;
	}
	return (ssize_t)done;
}

static ssize_t read_some(struct memory memory, uint64_t address, void *buffer, size_t size)
{
	if (address < LOWEST_ADDRESS || address >= MEMORY_LIMIT)
		return -1;
	if (memory.cache)
		return read_through_cache(memory, address, buffer, size);
	return pread(memory.fd, buffer, size, (off_t)address);
}

bool memory_read(struct memory memory, uint64_t address, void *buffer, size_t size)
{
	return read_some(memory, address, buffer, size) == (ssize_t)size;
}

uint64_t memory_uint(struct memory memory, uint64_t address, size_t size)
{
	uint64_t value = 0;

	return size <= sizeof(value) && memory_read(memory, address, &value, size) ? value : 0;
}

bool memory_string(struct memory memory, uint64_t address, char *buffer, size_t size)
{
	ssize_t length = read_some(memory, address, buffer, size - 1);

	buffer[MAX(length, 0)] = '\0';
	return length > 0;
}

bool excerpt_read(struct excerpt *excerpt, struct memory memory, uint64_t address, uint64_t size)
{
	ssize_t length =
		read_some(memory, address, excerpt->bytes, MIN(size, sizeof(excerpt->bytes)));

	excerpt->size = MAX(length, 0);
	return length > 0;
}

uint64_t excerpt_uint(const struct excerpt *excerpt, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	if (offset < excerpt->size && size <= excerpt->size - offset)
		memcpy(&value, excerpt->bytes + offset, size);
	return value;
}
