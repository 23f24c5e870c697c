#include <signal.h>

#include "cli/parse.h"

int main(int argc, char **argv)
{
	struct options options;
	int status;
	const struct command *command = parse_command_line(argc, argv, &options, &status);

	/* A closed pipe and a full quota are errors of a write, to be handled like any other. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (command)
		status = command->run(&options);
	vec_free(&options.pids);
	vec_free(&options.files);
	return status;
}
