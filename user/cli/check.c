#include "capture/kernel/programs.h"
#include "capture/privileges.h"
#include "cli/output.h"
#include "views/json/json_writer.h"

#define NAME_WIDTH 15

struct result {
	const struct requirement *requirement;
	const char *state, *text;
};

static void add_line(struct text *out, const struct result *result)
{
	text_addf(out, "%-8s %-*s ", result->state, NAME_WIDTH, result->requirement->name);
	text_add_printable(out, result->text);
	text_add(out, "\n");
}

static void add_record(struct text *out, const struct result *result)
{
	json_open(out, NULL, '{');
	json_string(out, "type", "requirement");
	json_string(out, "name", result->requirement->name);
	json_string(out, "state", result->state);
	json_string(out, "text", result->text);
	json_close(out, '}');
	text_add(out, "\n");
}

/* The other commands find this out by doing it. */
static const char *lack_of_programs(void)
{
	struct program_needs every = {.finds_new_jvms = true,
				      .has_spinning_vm_threads = true,
				      .has_jvms_without_stamps = true,
				      .stall_threshold_ns = NS_PER_MS};
	struct programs programs = {0};
	int error = programs_load(&programs, &every);

	programs_unload(&programs);
	return error ? "whystw's own programs do not load: stderr says why" : NULL;
}

static const struct requirement own_programs = {
	"programs", TIER_PROBING, "whystw's own programs load and attach", lack_of_programs};

/* A trial after a failure would only fail for the same reason, and name another. */
static struct result try_requirement(const struct requirement *requirement, bool *can_trace)
{
	bool is_extra = requirement->tier == TIER_EXTRA;

	if (!*can_trace && requirement->tier != TIER_SETTING && !is_extra)
		return (struct result){requirement, "untried", requirement->summary};

	const char *lack = requirement->lack();

	if (!lack)
		return (struct result){requirement, "ok", requirement->summary};
	*can_trace &= is_extra;
	return (struct result){requirement, is_extra ? "limited" : "failed", lack};
}

static void report(const struct requirement *requirement, bool json, FILE *out, bool *can_trace)
{
	struct result result = try_requirement(requirement, can_trace);
	struct text line = {0};

	(json ? add_record : add_line)(&line, &result);
	fputs(text_str(&line), out);
	text_free(&line);
}

int command_check(const struct options *options)
{
	struct output output;
	bool can_trace = true;

	if (output_open(&output, options))
		return EXIT_FAILED;
	for (size_t i = 0; i < requirement_count; i++)
		report(&requirements[i], options->json, output.file, &can_trace);
	report(&own_programs, options->json, output.file, &can_trace);
	if (!options->json)
		fputs(can_trace
			      ? "\nwhystw can trace here. `whystw list` shows what each JVM allows.\n"
			      : "\nwhystw cannot trace here. It can still read logs and recordings.\n",
		      output.file);
	return output_close(&output, true) || !can_trace ? EXIT_FAILED : EXIT_DONE;
}
