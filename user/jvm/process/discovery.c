#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "jvm/internal.h"

struct search {
	struct mapping libjvm;
	enum jvm_kind kind;
};

/* OpenJ9 has a libjvm.so too, which only leads to its own libraries. */
static bool note_mapping(const struct mapping *mapping, void *context)
{
	struct search *search = context;

	if (!mapping->is_executable)
		return false;
	if (starts_with(mapping->name, "libj9vm")) {
		search->kind = JVM_OPENJ9;
		return true;
	}
	if (!search->kind && !strcmp(mapping->name, "libjvm.so")) {
		search->kind = JVM_HOTSPOT;
		search->libjvm = *mapping;
		search->libjvm.path = xstrdup(mapping->path);
		search->libjvm.name = basename(search->libjvm.path);
	}
	return false;
}

static bool is_native_image(int process)
{
	struct elf_file program;
	bool found = !elf_file_open(&program, open_regular_file(process, "exe")) &&
		     elf_file_section(&program, ".svm_heap");

	elf_file_close(&program);
	return found;
}

static bool is_named_java(int process)
{
	char name[32];

	process_read(process, "comm", name, sizeof(name));
	return !strcmp(name, "java\n");
}

enum jvm_kind jvm_kind_of(int process, struct mapping *libjvm)
{
	struct search search = {0};
	int result = process_find_mapping(process, note_mapping, &search);

	if (libjvm)
		*libjvm = search.libjvm;
	else
		free((char *)search.libjvm.path);
	if (result == -EACCES || result == -EPERM)
		return is_named_java(process) ? JVM_UNREADABLE : JVM_NONE;
	if (!search.kind && is_native_image(process))
		return JVM_NATIVE_IMAGE;
	return search.kind;
}

bool jvm_is_mapped_in(pid_t pid)
{
	int process = process_open(pid);

	if (process < 0)
		return false;

	bool found = process_keep_alive(&process) && jvm_kind_of(process, NULL) != JVM_NONE;

	close(process);
	return found;
}

/* Far cheaper than reading its maps, and a JVM that is up has many. */
static bool has_several_threads(int proc, pid_t pid)
{
	struct stat tasks;
	char path[32];

	snprintf(path, sizeof(path), "%d/task", pid);
	return !fstatat(proc, path, &tasks, 0) && tasks.st_nlink > 3;
}

void jvm_discover(pid_list *pids)
{
	DIR *proc = opendir("/proc");

	if (!proc)
		return;
	for (const struct dirent *entry; (entry = readdir(proc));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && has_several_threads(dirfd(proc), pid) && jvm_is_mapped_in(pid))
			*vec_push(pids) = pid;
	}
	closedir(proc);
}
