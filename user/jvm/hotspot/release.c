/* What the strings in libjvm.so say about its release. They need no running VM. */
#include "jvm/internal.h"

/* Up to JDK 8 HotSpot had numbers of its own: 25.472-b08 is 8u472. */
#define LAST_OLD_MAJOR 25
#define OLD_MAJOR_MINUS_FEATURE 17

/* "OpenJDK 64-Bit Server VM (17.0.15+6) for linux-amd64 JRE ..." */
static void read_version(struct jvm *jvm)
{
	const struct elf_file *elf = &jvm->library->elf;
	uint64_t end = elf_file_find_text(elf, ") for linux-");
	char before[96] = "", *rest;

	if (!end || !elf_file_read(elf, end - (sizeof(before) - 1), before, sizeof(before) - 1))
		return;

	const char *version = memrchr(before, '(', sizeof(before));

	if (!version)
		return;
	version++;

	long major = strtol(version, &rest, 10);
	long minor = *rest == '.' ? strtol(rest + 1, &rest, 10) : 0;

	if (major <= 0 || major > INT16_MAX)
		return;
	if (major > OLD_MAJOR_MINUS_FEATURE && major <= LAST_OLD_MAJOR && minor && *rest == '-') {
		jvm->info.feature = (int32_t)major - OLD_MAJOR_MINUS_FEATURE;
		jvm->info.version = arena_printf(&jvm->arena, "%du%ld", jvm->info.feature, minor);
	} else {
		jvm->info.feature = (int32_t)major;
		jvm->info.version =
			arena_printf(&jvm->arena, "%.*s", (int)strcspn(version, "+"), version);
	}
}

/* The fields change within an update line, so the format itself is the only sure source. */
static void read_log_format(struct jvm *jvm)
{
	const struct elf_file *elf = &jvm->library->elf;
	uint64_t address = elf_file_find_text(elf, "Reaching safepoint: %");
	char format[256] = "";

	if (!address) {
		jvm->info.stops_by_lock = true;
		return;
	}
	elf_file_read(elf, address, format, sizeof(format) - 1);
	jvm->info.logs_cleanup = strstr(format, "Cleanup:");
	jvm->info.logs_leave = strstr(format, "Leaving safepoint:");
	jvm->info.cleanup_in_reach = !jvm->info.logs_cleanup && jvm->layout.cleanup_stamp;
}

void jvm_read_release(struct jvm *jvm)
{
	read_version(jvm);
	read_log_format(jvm);
}
