#include "capture/target.h"

#include <stdarg.h>
#include <stdio.h>

#define NOTE_BYTES 512

int target_probe(struct target *target, const char *program, const uint64_t *offsets, size_t count)
{
	return uprobe_attach(programs_find(target->programs, program),
			     jvm_living_thread(target->jvm), jvm_library_path(target->jvm), offsets,
			     count, &target->links);
}

int target_probe_function(struct target *target, const char *program, const char *mangled)
{
	uint64_t offset = jvm_probe_offset(target->jvm, mangled);

	return offset ? target_probe(target, program, &offset, 1) : 0;
}

int target_request(struct target *target, struct request *request)
{
	request->key = target->key;
	return programs_request(target->programs, request);
}

uint64_t target_read(struct target *target, uint64_t address, size_t size)
{
	uint64_t word = 0;

	return address && !jvm_read(target->jvm, address, &word, size) ? word : 0;
}

void target_note(struct target *target, int64_t time, const char *format, ...)
{
	char text[NOTE_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	EMIT(&target->decoder, time, EVENT_NOTE, note, .text = text);
}
