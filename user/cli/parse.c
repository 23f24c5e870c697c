#include "cli/parse.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/diag.h"

#define DEFAULT_TOP 5
#define MAX_TOP 1000000
#define MAX_OPTIONS 32
#define MAX_BUFFER_BYTES 0x1p30
#define MAX_TIME_NS 1e18
#define HANDLED 1

struct unit {
	const char *suffix;
	double factor;
};

static const struct unit time_units[] = {{"ns", 1},   {"us", 1e3},   {"ms", 1e6}, {"s", 1e9},
					 {"m", 60e9}, {"h", 3600e9}, {"", 1e9},	  {0}};
static const struct unit size_units[] = {{"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"", 1}, {0}};

/* Negative if it is no such amount. */
static double parse_amount(const char *text, const struct unit *units)
{
	char *suffix;
	double number = strtod(text, &suffix);

	for (; suffix != text && number >= 0 && units->suffix; units++)
		if (!strcasecmp(suffix, units->suffix))
			return number * units->factor;
	return -1;
}

static int bad_value(const struct option_spec *spec, const char *value, const char *wanted)
{
	return diag_fail(EINVAL, "--%s takes %s, not '%s'", spec->name, wanted, value);
}

static int parse_time(const struct option_spec *spec, const char *value, int64_t *ns)
{
	double parsed = parse_amount(value, time_units);
	bool has_unit = value[0] && !strchr("0123456789.", value[strlen(value) - 1]);

	/* "--min 5" could mean either of two things; "-d 5" only one. */
	if (parsed > MAX_TIME_NS ||
	    (spec->key == OPTION_MIN ? parsed < 0 || (parsed > 0 && !has_unit) : parsed < 1))
		return bad_value(spec, value, "a time with its unit, such as 5ms, 10s or 2m");
	*ns = (int64_t)parsed;
	return 0;
}

/* Negative unless the whole of `text`, up to `end_mark`, is a number within the limit. */
static long parse_number(const char *text, char end_mark, long limit)
{
	char *end;
	long number = strtol(text, &end, 10);

	return end == text || (*end && *end != end_mark) || number > limit ? -1 : number;
}

static int parse_pids(const struct option_spec *spec, const char *value, struct options *options)
{
	for (const char *next = value; next;
	     next = strchr(next, ',') ? strchr(next, ',') + 1 : NULL) {
		long pid = parse_number(next, ',', INT_MAX);
		bool is_repeat = false;

		if (pid <= 0)
			return bad_value(
				spec, value,
				"process IDs, such as 4100 or 4100,4200 (see `whystw list`)");
		vec_each(earlier, &options->pids)
			is_repeat |= *earlier == pid;
		if (!is_repeat)
			*vec_push(&options->pids) = (pid_t)pid;
	}
	return 0;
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
	double bytes;
	long number;

	switch (spec->key) {
	case 'p':
		return parse_pids(spec, value, options);
	case 'd':
		return parse_time(spec, value, &options->duration_ns);
	case 'I':
		return parse_time(spec, value, &options->interval_ns);
	case OPTION_MIN:
		return parse_time(spec, value, &options->min_ns);
	case 't':
		options->tid = (pid_t)parse_number(value, '\0', INT_MAX);
		return options->tid > 0 ? 0 : bad_value(spec, value, "a thread ID");
	case OPTION_TOP:
		options->top = number = parse_number(value, '\0', MAX_TOP);
		return number >= 0 ? 0 : bad_value(spec, value, "a count up to a million");
	case OPTION_BY:
		options->ranking = number = parse_choice(value, rankings, ARRAY_SIZE(rankings));
		return number >= 0 ? 0 : bad_value(spec, value, "total, reach or delay");
	case OPTION_METRIC:
		options->metric = parse_choice(value, metric_names, METRIC_COUNT);
		return options->metric >= 0
			       ? 0
			       : bad_value(spec, value, "arrive, resume, stopped or runqueue");
	case OPTION_BUFFER:
		bytes = parse_amount(value, size_units);
		if (bytes < 1 || bytes > MAX_BUFFER_BYTES)
			return bad_value(spec, value, "a size up to 1g, such as 16m");
		options->buffer_bytes = (size_t)bytes;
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

static int check_source(const struct command *command, const struct options *options)
{
	int sources =
		!!options->pids.count + options->all + !!options->program + !!options->files.count;

	if (!(command->bit & WITH_SOURCE))
		return sources ? diag_fail(EINVAL, "%s takes no arguments", command->name) : 0;
	if (options->program && !options->program[0])
		return diag_fail(EINVAL, "no program after --: write `-- java ARGS...`");
	vec_each(file, &options->files)
		if (parse_number(*file, '\0', INT_MAX) > 0 && access(*file, F_OK))
			return diag_fail(EINVAL,
					 "there is no file %s: give processes as -p PID[,PID...]",
					 *file);
	if (sources != 1)
		return diag_fail(EINVAL, "%s needs %s: -p PID, --all, -- java ARGS..., or files",
				 command->name, sources ? "just one source" : "a source");
	if (options->log && (options->all || options->pids.count > 1))
		return diag_fail(EINVAL, "--log names one JVM's log: use it with a single -p");
	if (options->duration_ns && options->files.count && command->bit != SERVE)
		return diag_fail(EINVAL,
				 "-d limits a live trace, and files are read whole: leave it out");
	if (same_text(options->record, "-") && !options->output && command->bit != RECORD)
		return diag_fail(EINVAL,
				 "--record - and the result would both go to stdout: add -o FILE");
	return 0;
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
				    .sample_tiers = command && command->bit != SERVE,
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
	return result ? NULL : command;
}
