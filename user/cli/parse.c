#include "cli/parse.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/diag.h"
#include "cli/amounts.h"
#include "cli/running.h"
#include "flight/recorder.h"

#define DEFAULT_TOP 5
#define MAX_TOP 1000000
#define MAX_OPTIONS 32
#define MAX_BUFFER_BYTES (1 << 30)
#define HANDLED 1

static int bad_value(const struct option_spec *spec, const char *value, const char *wanted)
{
	return diag_fail(EINVAL, "--%s takes %s, not '%s'", spec->name, wanted, value);
}

static int parse_time(const struct option_spec *spec, const char *value, int64_t *ns)
{
	/* "--min 5" could mean either of two things; "-d 5" only one. */
	*ns = spec->key == OPTION_MIN ? parse_duration_with_unit(value) : parse_duration(value);
	if (*ns < (spec->key != OPTION_MIN))
		return bad_value(spec, value, "a time with its unit, such as 5ms, 10s or 2m");
	return 0;
}

static int parse_stalls(const struct option_spec *spec, const char *value, int64_t *ns)
{
	bool is_off = !strcmp(value, "off");

	*ns = is_off ? 0 : parse_duration_with_unit(value);
	if (!is_off && (*ns < NS_PER_MS || *ns > NS_PER_S))
		return bad_value(spec, value, "off, or a time from 1ms to 1s");
	return 0;
}

static int parse_moment(const struct option_spec *spec, const char *value, struct moment *moment)
{
	if (moment_parse(value, moment))
		return 0;
	return bad_value(
		spec, value,
		"a time of day (03:10), a date and time (2027-01-02T03:10), or a time from the start (+90s) or the end (-5m)");
}

static bool take_choice(const char *item, struct options *options)
{
	bool is_number = strspn(item, "+-0123456789") == strlen(item);

	if (is_number && parse_number(item, INT_MAX) <= 0)
		return false;
	*vec_push(&options->selection.choices) = xstrdup(item);
	return true;
}

static bool take_limit(const char *item, struct options *options)
{
	return budget_parse(item, &options->budget);
}

static bool take_namespace(const char *item, struct options *options)
{
	*vec_push(&options->scope.namespaces) = xstrdup(item);
	return *item;
}

static bool take_cgroup(const char *item, struct options *options)
{
	*vec_push(&options->scope.cgroups) = xstrdup(item);
	return *item;
}

/* Returns whether it took each of the items between commas. */
static bool take_list(const char *value, bool (*take)(const char *item, struct options *options),
		      struct options *options)
{
	char *copy = xstrdup(value);
	bool took_all = true;

	for (char *rest = copy; rest && took_all;)
		took_all = take(strsep(&rest, ","), options);
	free(copy);
	return took_all;
}

static int parse_choice(const char *value, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(value, names[i]))
			return (int)i;
	return -1;
}

static int take_value(const struct option_spec *spec, const char *value, struct options *options)
{
	static const char *const rankings[] = {"total", "reach", "delay"};
	int64_t bytes;
	long number;

	switch (spec->key) {
	case 'p':
		return take_list(value, take_choice, options)
			       ? 0
			       : bad_value(
					 spec, value,
					 "process IDs or names, such as 4100 or 4100,Ledger (see `whystw list`)");
	case OPTION_BUDGET:
		return take_list(value, take_limit, options)
			       ? 0
			       : bad_value(
					 spec, value,
					 "limits such as longest=50ms, p99=10ms, lost=1% or lost=2s");
	case OPTION_NAMESPACE:
	case OPTION_CGROUP:
		options->all = true;
		return take_list(value, spec->key == OPTION_CGROUP ? take_cgroup : take_namespace,
				 options)
			       ? 0
			       : bad_value(spec, value, "names with commas between them");
	case OPTION_SINCE:
		return parse_moment(spec, value, &options->selection.since);
	case OPTION_UNTIL:
		return parse_moment(spec, value, &options->selection.until);
	case 'd':
		return parse_time(spec, value, &options->duration_ns);
	case 'I':
		return parse_time(spec, value, &options->interval_ns);
	case OPTION_STALLS:
		return parse_stalls(spec, value, &options->stall_threshold_ns);
	case OPTION_MIN:
		return parse_time(spec, value, &options->min_ns);
	case 't':
		options->tid = (pid_t)parse_number(value, INT_MAX);
		return options->tid > 0 ? 0 : bad_value(spec, value, "a thread ID");
	case OPTION_TOP:
		options->top = number = parse_number(value, MAX_TOP);
		return number >= 0 ? 0 : bad_value(spec, value, "a count up to a million");
	case OPTION_BY:
		options->ranking = number = parse_choice(value, rankings, ARRAY_SIZE(rankings));
		return number >= 0 ? 0 : bad_value(spec, value, "total, reach or delay");
	case OPTION_METRIC:
		options->metric = parse_choice(value, metric_names, METRIC_COUNT);
		return options->metric >= 0
			       ? 0
			       : bad_value(spec, value,
					   "arrive, resume, stopped, runqueue or stall");
	case OPTION_BUFFER:
		bytes = parse_size(value);
		if (bytes < 1 || bytes > MAX_BUFFER_BYTES)
			return bad_value(spec, value, "a size up to 1g, such as 16m");
		options->buffer_bytes = (size_t)bytes;
		return 0;
	case OPTION_KEEP:
		options->keep_bytes = parse_size(value);
		return options->keep_bytes >= FLIGHT_LEAST_BYTES
			       ? 0
			       : bad_value(spec, value, "a size of 1m or more, such as 200m");
	case OPTION_FORMAT:
		options->format = value;
		return 0;
	case 'o':
		options->output = value;
		return 0;
	case OPTION_LOG:
		options->log = value;
		return 0;
	case OPTION_RECORD:
		options->record = value;
		return 0;
	default:
		options->listen = value;
		return 0;
	}
}

static int take_flag(int key, const struct command *command, struct options *options)
{
	options->all |= key == OPTION_ALL;
	options->json |= key == OPTION_JSON;
	options->sample_tiers |= key == OPTION_TIERS;
	diag_verbose |= key == 'v';
	if (key == 'h')
		print_help(command);
	else if (key == OPTION_VERSION)
		printf("whystw " WHYSTW_VERSION "\n");
	else
		return 0;
	return HANDLED;
}

static const struct option_spec *find_option(int key)
{
	const struct option_spec *spec = option_specs;

	while (spec->name && spec->key != key)
		spec++;
	return spec;
}

static int parse_options(int argc, char **argv, const struct command *command,
			 struct options *options)
{
	struct option longs[MAX_OPTIONS] = {0};
	char shorts[2 * MAX_OPTIONS] = "-:";
	size_t count = 0, length = strlen(shorts);
	int key, result = 0;

	for (const struct option_spec *spec = option_specs; spec->name; spec++) {
		longs[count++] = (struct option){spec->name, spec->value != NULL, NULL, spec->key};
		if (spec->key < OPTION_ALL)
			length +=
				snprintf(shorts + length, 3, spec->value ? "%c:" : "%c", spec->key);
	}
	optind = 0;
	while (!result && (key = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		const struct option_spec *spec = find_option(key);

		if (key == 1)
			*vec_push(&options->files) = optarg;
		else if (key == ':')
			result = diag_fail(EINVAL, "%s needs a value: see `whystw %s --help`",
					   argv[optind - 1], command->name);
		else if (!spec->name && optopt && !find_option(optopt)->name)
			result = diag_fail(EINVAL, "unknown option -%c: see `whystw %s --help`",
					   optopt, command->name);
		else if (!spec->name)
			result = diag_fail(EINVAL, "unknown option %s: see `whystw %s --help`",
					   argv[optind - 1], command->name);
		else if (!(spec->commands & command->bit))
			result = diag_fail(EINVAL, "%s has no --%s: see `whystw %s --help`",
					   command->name, spec->name, command->name);
		else
			result = spec->value ? take_value(spec, optarg, options)
					     : take_flag(key, command, options);
	}
	if (!result && optind > 1 && !strcmp(argv[optind - 1], "--"))
		options->program = argv + optind;
	return result;
}

static int check_arguments(const struct command *command, const struct options *options)
{
	if (command->bit == DIFF && (options->files.count != 2 || options->program))
		return diag_fail(EINVAL,
				 "diff needs two recordings or logs: whystw diff BEFORE AFTER");
	if (command->bit != DIFF && (options->files.count || options->program))
		return diag_fail(EINVAL, "%s takes no arguments%s", command->name,
				 command->bit == TOP ? ": `whystw stat` reads files" : "");
	if (options->all && options->selection.choices.count)
		return diag_fail(EINVAL, "%s takes -p or --all, not both", command->name);
	return 0;
}

static int check_recorder(const struct command *command, const struct options *options)
{
	const char *folder = options->record ?: command->bit == RECORD ? options->output : NULL;
	bool has_period = options->selection.since.kind || options->selection.until.kind;

	if (has_period && !options->files.count)
		return diag_fail(
			EINVAL,
			"--since and --until choose a part of files; -d limits a live trace");
	if (options->keep_bytes && (!folder || same_text(folder, "-")))
		return diag_fail(EINVAL, "--keep bounds a folder of recordings: add %s DIR",
				 command->bit == RECORD ? "-o" : "--record");
	if (options->keep_bytes && has_period)
		return diag_fail(EINVAL,
				 "a part of a recording goes into one file: leave out --keep");
	return 0;
}

static int check_source(const struct command *command, const struct options *options)
{
	size_t choices = options->selection.choices.count;
	int sources = (choices || options->files.count) + options->all + !!options->program;

	if (scope_is_narrow(&options->scope) && sources > 1)
		return diag_fail(
			EINVAL,
			"--namespace and --cgroup choose among all running JVMs: give no other source");
	if (!(command->bit & WITH_SOURCE))
		return check_arguments(command, options);
	if (options->program && !options->program[0])
		return diag_fail(EINVAL, "no program after --: write `-- java ARGS...`");
	vec_each(file, &options->files)
		if (parse_number(*file, INT_MAX) > 0 && access(*file, F_OK))
			return diag_fail(EINVAL,
					 "there is no file %s: give processes as -p PID[,PID...]",
					 *file);
	if (sources != 1)
		return diag_fail(EINVAL, "%s needs %s: -p PID, --all, -- java ARGS..., or files",
				 command->name, sources ? "just one source" : "a source");
	if (options->log && (options->all || choices > 1))
		return diag_fail(EINVAL, "--log names one JVM's log: use it with a single -p");
	if (options->duration_ns && options->files.count && command->bit != SERVE)
		return diag_fail(
			EINVAL,
			"-d limits a live trace: --since and --until choose a part of files");
	if (same_text(options->record, "-") && !options->output && command->bit != RECORD)
		return diag_fail(EINVAL,
				 "--record - and the result would both go to stdout: add -o FILE");
	return check_recorder(command, options);
}

static int find_jvms(const struct command *command, struct options *options)
{
	if (options->files.count)
		return 0;
	options->all |= command->bit == TOP && !options->selection.choices.count;

	int error = find_running(&options->selection.choices, &options->pids);

	if (!error && options->log && options->pids.count > 1)
		return diag_fail(EINVAL, "--log names one JVM's log, and -p names %zu JVMs",
				 options->pids.count);
	return error;
}

static const struct command *find_command(const char *word)
{
	for (const struct command *command = commands; command->name; command++)
		if (same_text(command->name, word))
			return command;
	return NULL;
}

/* `words` ends with NULL. */
static int parse_without_command(char **words, struct options *options)
{
	const char *word = words[0];

	if (same_text(word, "-h") || same_text(word, "--help") || same_text(word, "help"))
		return take_flag('h', find_command(words[1]), options);
	if (same_text(word, "--version") || same_text(word, "-V"))
		return take_flag(OPTION_VERSION, NULL, options);
	if (!word || word[0] == '-')
		return diag_fail(
			EINVAL,
			"the command comes first: try `whystw stat -p PID`, or see `whystw --help`");
	return diag_fail(EINVAL, "unknown command '%s': see `whystw --help`", word);
}

const struct command *parse_command_line(int argc, char **argv, struct options *options,
					 int *status)
{
	const struct command *command = find_command(argv[1]);
	int result;

	*options = (struct options){.top = DEFAULT_TOP,
				    .metric = -1,
				    .min_ns = NS_UNKNOWN,
				    .stall_threshold_ns = DEFAULT_STALL_THRESHOLD_NS,
				    .sample_tiers = command && !(command->bit & (SERVE | TOP)),
				    .reports_health = command && command->bit == SERVE};
	if (command)
		result = parse_options(argc - 1, argv + 1, command, options)
				 ?: check_source(command, options);
	else
		result = parse_without_command(argv + 1, options);
	*status = result < 0 ? EXIT_USAGE : EXIT_DONE;
	if (result == HANDLED && fflush(stdout)) {
		diag_error("cannot write to stdout: %s", strerror(errno));
		*status = EXIT_FAILED;
	}
	if (!result && (result = find_jvms(command, options)))
		*status = EXIT_FAILED;
	return result ? NULL : command;
}
