/* How the JVM was started: its options and its main class. */
#include "jvm/internal.h"
#include "jvm/process/command_line.h"

#define MAX_OPTIONS 1024
/* Only class paths and the like are longer, and they are cut. */
#define OPTION_SIZE 4096
#define MAX_OPTION_BYTES (256 << 10)

/* The command is the main class or jar and then its arguments, which may hold secrets. */
static const char *main_from_memory(struct jvm *jvm)
{
	char command[OPTION_SIZE];

	memory_string(jvm->memory, memory_word(jvm->memory, jvm->vm.java_command), command,
		      sizeof(command));

	size_t length = strcspn(command, " ");

	/* A jar's path may have spaces. It is the class path too. */
	vec_each(option, &jvm->options) {
		if (!*option || !starts_with(*option, "-Djava.class.path="))
			continue;

		const char *path = strchr(*option, '=') + 1;

		if (strlen(path) > length && starts_with(command, path) &&
		    strchr(" ", command[strlen(path)]))
			length = strlen(path);
	}
	return length ? arena_printf(&jvm->arena, "%.*s", (int)length, command) : NULL;
}

static void read_arguments(struct jvm *jvm)
{
	uint64_t array = memory_word(jvm->memory, jvm->vm.arguments);
	int32_t count = memory_int(jvm->memory, jvm->vm.argument_count);
	char option[OPTION_SIZE];
	size_t bytes = 0;

	for (int64_t i = 0; i < MIN(count, MAX_OPTIONS) && bytes < MAX_OPTION_BYTES; i++) {
		if (!memory_string(jvm->memory, memory_word(jvm->memory, array + i * 8), option,
				   sizeof(option)))
			continue;
		bytes += strlen(option);
		*vec_push(&jvm->options) = arena_strdup(&jvm->arena, option);
	}
	*vec_push(&jvm->options) = NULL;
	jvm->maps_every_pc = jvm_option(jvm, "-XX:+DebugNonSafepoints") &&
			     jvm_info_flag_is_set(&jvm->info, "DebugNonSafepoints");
	jvm->info.log_is_async = jvm_option(jvm, "-Xlog:async");
}

void jvm_read_options(struct jvm *jvm)
{
	if (jvm->is_up && !jvm->options.count) {
		read_arguments(jvm);

		const char *name = main_from_memory(jvm);

		if (name)
			jvm->info.main = name;
	}
	if (!jvm->info.main)
		jvm->info.main = command_line_main(jvm->process, true, &jvm->arena);
}

const char *const *jvm_options(struct jvm *jvm)
{
	static const char *const none[] = {NULL};

	return jvm->options.count ? jvm->options.items : none;
}

const char *jvm_option(struct jvm *jvm, const char *prefix)
{
	const char *const *option = jvm_options(jvm);

	while (*option && !starts_with(*option, prefix))
		option++;
	return *option;
}
