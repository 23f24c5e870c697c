/*
 * Reads of the current process's memory. They all land on the BPF stack first. From 5.19 until
 * "mm: Fix copy_from_user_nofault()", a hardened kernel took vmap_area_lock for any other target,
 * which under a run queue's lock can hang the host.
 */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

#define USER_BLOCK_WORDS 16
#define USER_BLOCK_BYTES (USER_BLOCK_WORDS * sizeof(u64))

/* A word, or 0. */
#define READ_USER(type, address)                                               \
	({                                                                     \
		type word_;                                                    \
		bpf_probe_read_user(&word_, sizeof(word_), (void *)(address)); \
		word_;                                                         \
	})

/* Fills all of `block`, from `size` bytes at `address` and zeros. Returns whether it could. */
static __noinline __attribute__((unused)) bool read_user_block(void *block, u64 address, u64 size)
{
	u64 words[USER_BLOCK_WORDS] = {0};
	bool was_read = size <= sizeof(words) && !bpf_probe_read_user(words, size, (void *)address);

	__builtin_memcpy(__builtin_assume_aligned(block, sizeof(u64)), words, sizeof(words));
	return was_read;
}

/* These two skip the stack. They are for uprobes, which run under no lock. */
static __always_inline bool uprobe_read(void *buffer, u64 size, u64 address)
{
	return !bpf_probe_read_user(buffer, size, (void *)address);
}

static __always_inline void uprobe_read_text(char *buffer, u64 size, u64 address)
{
	bpf_probe_read_user_str(buffer, size, (void *)address);
}

#define READ_JVM(memory, type, address) READ_USER(type, address)

#pragma GCC poison bpf_probe_read_user bpf_probe_read_user_str
