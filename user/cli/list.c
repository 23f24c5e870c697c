#include <errno.h>
#include <unistd.h>

#include "base/diag.h"
#include "capture/privileges.h"
#include "cli/output.h"
#include "jvm/jvm.h"
#include "jvm/process/container_names.h"
#include "views/json/json.h"
#include "views/text/jvm_list.h"

struct listing {
	VEC(const struct jvm_info *) jvms;
	struct arena arena;
};

/* `obstacle`, if any, stands in the way of tracing every JVM. It comes first among the limits. */
static void add_limited(struct listing *listing, struct jvm_info jvm, const char *obstacle)
{
	VEC(const char *) limits = {0};

	if (obstacle)
		*vec_push(&limits) = obstacle;
	for (size_t i = 0; i < jvm.limit_count; i++)
		*vec_push(&limits) = jvm.limits[i];
	jvm.traceable &= !obstacle;
	jvm.limits = limits.items;
	jvm.limit_count = limits.count;
	*vec_push(&listing->jvms) = jvm_info_copy(&listing->arena, &jvm);
	vec_free(&limits);
}

static void add_jvm(struct listing *listing, pid_t pid, const char *obstacle)
{
	struct jvm *jvm = NULL;
	char *why = NULL;
	int error = jvm_open(pid, false, &jvm, &why);

	if (!error) {
		jvm_add_warnings(jvm);
		add_limited(listing, *jvm_describe(jvm), obstacle);
		jvm_close(jvm);
	} else if (error != -ESRCH && error != -ENOEXEC) {
		struct jvm_info closed = container_of_process(pid, &listing->arena);

		closed.limits = (const char *const *)&why;
		closed.limit_count = 1;
		add_limited(listing, closed, obstacle);
	}
	free(why);
}

int command_list(const struct options *options)
{
	struct output output;
	struct text rows = {0};
	pid_list pids = {0};
	struct listing listing = {0};

	if (output_open(&output, options))
		return EXIT_FAILED;

	jvm_discover(&pids);

	const char *obstacle = pids.count ? privileges_obstacle(TIER_PROBING).text : NULL;

	vec_each(pid, &pids)
		if (scope_has(&options->scope, *pid))
			add_jvm(&listing, *pid, obstacle);

	size_t count = listing.jvms.count;

	if (options->json)
		vec_each(jvm, &listing.jvms)
			json_jvm(&rows, *jvm);
	else
		text_jvm_list(&rows, listing.jvms.items, count);
	fputs(text_str(&rows), output.file);
	if (!count && pids.count && scope_is_narrow(&options->scope))
		diag_info("None of the JVMs here is in that namespace or cgroup.");
	else if (!count || geteuid())
		diag_info("%s%s", count ? "" : "No JVM is running here. ",
			  geteuid() ? "Only root sees other users' JVMs."
				    : "In a container, whystw sees only its own PID namespace.");
	text_free(&rows);
	vec_free(&pids);
	vec_free(&listing.jvms);
	arena_free(&listing.arena);
	return output_close(&output, true) ? EXIT_FAILED : EXIT_DONE;
}
