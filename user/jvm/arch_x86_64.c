#include "jvm/arch.h"

#include <string.h>

#define INT3 0xcc

static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
static const uint8_t nop5[] = {0x0f, 0x1f, 0x44, 0x00, 0x00};

#define STARTS_WITH(code, bytes) (!memcmp(code, bytes, sizeof(bytes)))

/*
 * The kernel emulates a push, but single-steps endbr64, which costs ten times as much. For a probe
 * on a 5-byte nop, Linux 6.18 and later map a trampoline into the process.
 */
static int probe_point(const uint8_t code[ARCH_ENTRY_BYTES])
{
	int at = 0;

	if (STARTS_WITH(code, endbr64))
		at += sizeof(endbr64);
	if (STARTS_WITH(code + at, nop5))
		at += sizeof(nop5);
	return code[at] == INT3 || STARTS_WITH(code + at, nop5) ? -1 : at;
}

const struct arch arch_x86_64 = {
	.probe_point = probe_point,
};
