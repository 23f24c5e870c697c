#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cli/parse.h"

/*
 * A file that took the place of a closed stream would get all that is meant for that stream. The
 * stand-in fails as the closed one does, and a launched program does not inherit it.
 */
static void occupy_closed_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	struct options options;
	int status;

	occupy_closed_streams();

	const struct command *command = parse_command_line(argc, argv, &options, &status);

	/* A closed pipe and a full quota are errors of a write, to be handled like any other. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (command)
		status = command->run(&options);
	vec_each(choice, &options.selection.choices)
		free(*choice);
	vec_free(&options.selection.choices);
	vec_free(&options.pids);
	vec_free(&options.files);
	return status;
}
