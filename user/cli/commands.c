#include "cli/commands.h"

#include <stdio.h>

const struct command commands[] = {
	{"list", LIST, command_list, "", "the JVMs here, and what can be traced in each",
	 "  sudo whystw list\n"},
	{"check", CHECK, command_check, "", "what this kernel and these privileges allow",
	 "  sudo whystw check\n"},
	{"top", TOP, command_top, "", "the JVMs here, worst first, live", "  sudo whystw top\n"},
	{"stat", STAT, command_stat, "SOURCE",
	 "a diagnosis: the time lost, to what, and what to change",
	 "  sudo whystw stat -p 4100 -d 30s\n"
	 "  sudo whystw stat -- java -jar app.jar\n"
	 "  whystw stat gc.log gc.log.0.gz\n"
	 "  whystw stat /var/lib/whystw --since 03:10 --until 03:15\n"
	 "  sudo whystw stat --budget longest=50ms,lost=1% -- java -jar load-test.jar\n"},
	{"diff", DIFF, command_diff, "BEFORE AFTER", "two recordings or logs, problem by problem",
	 "  whystw diff before.stw after.stw\n"},
	{"trace", TRACE, command_trace, "SOURCE", "a line for each pause or stall, as it happens",
	 "  sudo whystw trace --all --min 5ms\n"},
	{"hist", HIST, command_hist, "SOURCE", "a histogram for each thread",
	 "  sudo whystw hist -p 4100 --metric runqueue -I 1s\n"},
	{"record", RECORD, command_record, "SOURCE -o FILE",
	 "save a recording, to read anywhere without root",
	 "  sudo whystw record -p 4100 -d 10m -o night.stw\n"
	 "  sudo whystw record --all -o /var/lib/whystw --keep 200m\n"},
	{"report", REPORT, command_report, "SOURCE -o FILE",
	 "by FILE's ending: .html, .json (Trace Event), .folded, .hlog",
	 "  whystw report night.stw -o night.html\n"
	 "  ssh HOST sudo whystw report -p 4100 -d 30s --format html -o - > host.html\n"},
	{"serve", SERVE, command_serve, "SOURCE",
	 "Prometheus metrics at /metrics, and a line when a JVM loses time",
	 "  sudo whystw serve --all\n"},
	{0},
};

const struct option_spec option_specs[] = {
	{"pid", 'p', WITH_SOURCE | TOP | DIFF, "JVM[,JVM...]",
	 "only these JVMs: each a PID, a main class or a pod's name"},
	{"all", OPTION_ALL, WITH_SOURCE | TOP, NULL,
	 "trace every JVM, also those that start later"},
	{"namespace", OPTION_NAMESPACE, WITH_SOURCE | TOP | LIST, "NAME[,...]",
	 "as --all, but only in these Kubernetes namespaces"},
	{"cgroup", OPTION_CGROUP, WITH_SOURCE | TOP | LIST, "PATH[,...]",
	 "as --all, but only below these cgroups or systemd units"},
	{"duration", 'd', WITH_SOURCE | TOP, "TIME",
	 "stop after 10s, 5m, ...; else at Ctrl-C or the JVM's exit"},
	{"since", OPTION_SINCE, WITH_SOURCE | DIFF, "WHEN",
	 "in files, from 03:10, 2027-01-02T03:10, +90s or -5m on"},
	{"until", OPTION_UNTIL, WITH_SOURCE | DIFF, "WHEN", "in files, up to such a moment"},
	{"json", OPTION_JSON, EVERY, NULL, "print JSON Lines; record and report print nothing"},
	{"output", 'o', EVERY, "FILE", "write the result there"},
	{"log", OPTION_LOG, WITH_SOURCE, "FILE",
	 "the JVM's safepoint or GC log, if its options do not name it"},
	{"record", OPTION_RECORD, WITH_SOURCE, "FILE", "also save a recording"},
	{"keep", OPTION_KEEP, WITH_SOURCE, "SIZE",
	 "record into a folder, and keep the latest 200m, 2g, ..."},
	{"buffer", OPTION_BUFFER, WITH_SOURCE | TOP, "SIZE",
	 "the ring buffer, such as 16m; for when events are lost"},
	{"stalls", OPTION_STALLS, WITH_SOURCE | TOP, "TIME|off",
	 "trace waits outside safepoints from this long (10ms)"},
	{"top", OPTION_TOP, STAT, "N", "show the N slowest of each kind (5)"},
	{"by", OPTION_BY, STAT, "total|reach|delay", "what makes one the slowest (total)"},
	{"budget", OPTION_BUDGET, STAT, "LIMIT[,...]",
	 "exit with 4 when over longest=50ms, p99=9ms or lost=1%"},
	{"format", OPTION_FORMAT, REPORT, "FORMAT", "html, json, folded or hlog; needed with -o -"},
	{"min", OPTION_MIN, TRACE | SERVE, "TIME",
	 "only those with this much pause or delay, such as 5ms"},
	{"metric", OPTION_METRIC, HIST, "METRIC",
	 "arrive (the default), resume, stopped, runqueue or stall"},
	{"tid", 't', HIST, "TID", "only this thread"},
	{"interval", 'I', HIST | TOP, "TIME", "print this often; hist then starts afresh"},
	{"listen", OPTION_LISTEN, SERVE, "ADDR:PORT", "where to listen (127.0.0.1:9747)"},
	{"tiers", OPTION_TIERS, SERVE, NULL,
	 "also sample for tier3-contention, as other commands do"},
	{"verbose", 'v', EVERY, NULL, "explain what it does, on stderr"},
	{"help", 'h', EVERY, NULL, "print this help"},
	{"version", OPTION_VERSION, EVERY, NULL, "print the version"},
	{0},
};

static void print_option(const struct option_spec *spec, bool name_commands)
{
	char letter[8] = "    ", flags[64];

	if (spec->key < OPTION_ALL)
		snprintf(letter, sizeof(letter), "-%c, ", spec->key);
	snprintf(flags, sizeof(flags), "%s--%s %s", letter, spec->name, spec->value ?: "");
	printf("  %-28s", flags);
	for (const struct command *command = commands; name_commands && command->name; command++)
		if (spec->commands == command->bit)
			printf("%s: ", command->name);
	printf("%s\n", spec->purpose);
}

void print_help(const struct command *only)
{
	unsigned shown = only ? only->bit : EVERY;

	if (!only)
		printf("Says why a JVM paused: the time lost, who held it up, and what to change.\n\n");
	printf("Usage:\n");
	for (const struct command *command = commands; command->name; command++)
		if (command->bit & shown)
			printf("  whystw %-6s %-15s %s\n", command->name, command->arguments,
			       command->purpose);
	if (shown & WITH_SOURCE)
		printf("\nSOURCE is one of:\n"
		       "  -p JVM[,JVM...]   running JVMs; needs root\n"
		       "  --all             every JVM; needs root\n"
		       "  -- java ARGS...   a JVM to start; needs root, and runs it as the user behind sudo\n"
		       "  FILE...           JVM logs, recordings or a flight recorder's folder; - is stdin\n");
	printf("\nOptions:\n");
	for (const struct option_spec *spec = option_specs; spec->name; spec++)
		if (spec->commands & shown)
			print_option(spec, !only);
	printf("\nExamples:\n");
	for (const struct command *command = commands; command->name; command++)
		if (command->bit & shown)
			printf("%s", command->examples);
}
