#pragma once

#include "cli/commands.h"

/* Returns the command to run, or NULL with the exit status: after --help, or after an error. */
const struct command *parse_command_line(int argc, char **argv, struct options *options,
					 int *status);
