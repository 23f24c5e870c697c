#include "jvm/memory.h"

#include <string.h>
#include <unistd.h>

/* A field of a null pointer lies below this. */
#define LOWEST_ADDRESS 4096

static ssize_t read_some(struct memory memory, uint64_t address, void *buffer, size_t size)
{
	if (address < LOWEST_ADDRESS || address >= MEMORY_LIMIT)
		return -1;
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
