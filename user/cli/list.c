#include <errno.h>
#include <unistd.h>

#include "base/diag.h"
#include "capture/privileges.h"
#include "cli/output.h"
#include "jvm/jvm.h"
#include "views/json/json.h"
#include "views/text/text.h"

static void add_row(struct text *out, const struct jvm_info *jvm)
{
	text_addf(out, "%-8d %-9s ", jvm->pid, jvm->traceable ? "yes" : "no");
	text_column(out, jvm->version ?: "-", 22);
	text_add(out, " ");
	text_add_printable(out, jvm->main ?: "-");
	if (jvm->pod || jvm->container) {
		text_add(out, jvm->pod ? "  in pod " : "  in container ");
		text_add_printable(out, jvm->pod ?: jvm->container);
	}
	text_add(out, "\n");
	for (size_t i = 0; i < jvm->limit_count; i++)
		text_advice(out, "         ", jvm->limits[i], false);
}

/* `obstacle`, if any, stands in the way of tracing every JVM. It comes first among the limits. */
static void add_limited(struct text *out, struct jvm_info jvm, const char *obstacle, bool json)
{
	VEC(const char *) limits = {0};

	if (obstacle)
		*vec_push(&limits) = obstacle;
	for (size_t i = 0; i < jvm.limit_count; i++)
		*vec_push(&limits) = jvm.limits[i];
	jvm.traceable &= !obstacle;
	jvm.limits = limits.items;
	jvm.limit_count = limits.count;
	(json ? json_jvm : add_row)(out, &jvm);
	vec_free(&limits);
}

/* Returns false for a process that is no JVM after all. */
static bool add_jvm(struct text *out, pid_t pid, const char *obstacle, bool json)
{
	struct jvm *jvm = NULL;
	char *why = NULL;
	int error = jvm_open(pid, false, &jvm, &why);
	struct jvm_info closed = {
		.pid = pid, .limits = (const char *const *)&why, .limit_count = 1};
	bool is_jvm = error != -ESRCH && error != -ENOEXEC;

	if (!error)
		jvm_add_warnings(jvm);
	if (is_jvm)
		add_limited(out, error ? closed : *jvm_describe(jvm), obstacle, json);
	if (!error)
		jvm_close(jvm);
	free(why);
	return is_jvm;
}

int command_list(const struct options *options)
{
	struct output output;
	struct text rows = {0};
	pid_list pids = {0};
	size_t count = 0;

	if (output_open(&output, options))
		return EXIT_FAILED;

	jvm_discover(&pids);

	const char *obstacle = pids.count ? privileges_obstacle(TIER_PROBING).text : NULL;

	vec_each(pid, &pids)
		count += add_jvm(&rows, *pid, obstacle, options->json);
	if (count && !options->json)
		fprintf(output.file, "%-8s %-9s %-22s %s\n", "PID", "TRACEABLE", "VERSION", "MAIN");
	fputs(text_str(&rows), output.file);
	if (!count || geteuid())
		diag_info("%s%s", count ? "" : "No JVM is running here. ",
			  geteuid() ? "Only root sees other users' JVMs."
				    : "In a container, whystw sees only its own PID namespace.");
	text_free(&rows);
	vec_free(&pids);
	return output_close(&output, true) ? EXIT_FAILED : EXIT_DONE;
}
