#include "jvm/process/command_line.h"

#include <stdlib.h>

#include "jvm/process/process.h"

#define COMMAND_LINE_SIZE (256 << 10)
#define MAX_MAIN_LENGTH 4096

static bool takes_next_argument(const char *option)
{
	static const char *const options[] = {
		"-cp",
		"-classpath",
		"--class-path",
		"-p",
		"--module-path",
		"--add-modules",
		"--add-opens",
		"--add-exports",
		"--add-reads",
		"--patch-module",
		"--limit-modules",
		"--upgrade-module-path",
		"--source",
		"--enable-native-access",
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (!strcmp(option, options[i]))
			return true;
	return false;
}

const char *command_line_main(int process, bool may_guess, struct arena *arena)
{
	char *line = xreallocarray(NULL, COMMAND_LINE_SIZE, 1);
	ssize_t length = process_read(process, "cmdline", line, COMMAND_LINE_SIZE);
	const char *found = strcmp(basename(line), "java") ? line : NULL;

	for (const char *last = line, *next; !found; last = next) {
		next = last + strlen(last) + 1;
		if (next - line >= length || (*next == '@' && !may_guess))
			break;
		if (*next != '-' && *next != '@' && !takes_next_argument(last))
			found = next;
	}
	found = found && *found ? arena_printf(arena, "%.*s", MAX_MAIN_LENGTH, found) : NULL;
	free(line);
	return found;
}
