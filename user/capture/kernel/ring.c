#include "capture/kernel/ring.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

/* Room is given back in this many steps for each lap. */
#define RELEASES_PER_LAP 32

int ring_open(struct ring *ring, int map, size_t size, size_t longest)
{
	size_t page = sysconf(_SC_PAGESIZE);
	/* The kernel repeats the data after its end, so that a record never wraps. */
	size_t mapped = page + size + MIN(roundup(longest + BPF_RINGBUF_HDR_SZ, page), size);
	void *consumed = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
	void *produced = mmap(NULL, mapped, PROT_READ, MAP_SHARED, map, (off_t)page);

	if (consumed == MAP_FAILED || produced == MAP_FAILED)
		return -errno;
	*ring = (struct ring){consumed, produced, (const char *)produced + page, size, mapped};
	return 0;
}

size_t ring_backlog(const struct ring *ring)
{
	return __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE) - *ring->consumed;
}

bool ring_drain(struct ring *ring, void (*deliver)(void *context, const void *record),
		void *context)
{
	uint64_t position = *ring->consumed, released = position;
	uint64_t end = position + ring_backlog(ring);

	while (position < end) {
		const char *header = ring->data + (position & (ring->size - 1));
		uint32_t length = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);

		if (length & BPF_RINGBUF_BUSY_BIT)
			break;
		if (!(length & BPF_RINGBUF_DISCARD_BIT))
			deliver(context, header + BPF_RINGBUF_HDR_SZ);
		length &= ~(uint32_t)BPF_RINGBUF_DISCARD_BIT;
		position += roundup(length + BPF_RINGBUF_HDR_SZ, 8);
		if (position - released >= ring->size / RELEASES_PER_LAP)
			__atomic_store_n(ring->consumed, released = position, __ATOMIC_RELEASE);
	}
	__atomic_store_n(ring->consumed, position, __ATOMIC_RELEASE);
	return position >= end;
}

void ring_close(struct ring *ring)
{
	if (!ring->mapped)
		return;
	munmap(ring->consumed, sysconf(_SC_PAGESIZE));
	munmap((void *)ring->produced, ring->mapped);
}
