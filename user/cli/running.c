#include "cli/running.h"

#include <limits.h>
#include <unistd.h>

#include "cli/amounts.h"

static void add_once(pid_list *pids, pid_t pid)
{
	vec_each(earlier, pids)
		if (*earlier == pid)
			return;
	*vec_push(pids) = pid;
}

static int add_named(const char *name, pid_list *pids)
{
	struct text offered = {0};
	pid_list all = {0};
	bool is_found = false;

	jvm_discover(&all);
	vec_each(pid, &all) {
		struct jvm *jvm;
		char *why = NULL;
		int error = jvm_open(*pid, false, &jvm, &why);

		free(why);
		if (error)
			continue;
		if (jvm_info_answers_to(jvm_describe(jvm), name)) {
			is_found = true;
			add_once(pids, *pid);
		}
		choice_offer(&offered, jvm_describe(jvm));
		jvm_close(jvm);
	}

	int error = is_found ? 0
			     : choice_fail(name,
					   geteuid() ? "that this user can see" : "that runs here",
					   &offered);

	text_free(&offered);
	vec_free(&all);
	return error;
}

int find_running(const choice_list *choices, pid_list *pids)
{
	int error = 0;

	vec_each(choice, choices) {
		long pid = parse_number(*choice, INT_MAX);

		if (pid > 0)
			add_once(pids, (pid_t)pid);
		else
			error = error ?: add_named(*choice, pids);
	}
	return error;
}
