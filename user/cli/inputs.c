#include "cli/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/table.h"
#include "jvm/jvm.h"
#include "jvm/process/process.h"
#include "recording/segments.h"

/* What writing to one path puts at risk. */
struct written {
	const char *path;
	struct table files; /* by identity */
};

static bool is_standard_stream(const char *path)
{
	return same_text(path, "-");
}

static void add_identity(struct table *files, const struct stat *file)
{
	if (S_ISREG(file->st_mode) || S_ISDIR(file->st_mode))
		table_put(files, table_key("device", file->st_dev) ^ file->st_ino, files);
}

/* A folder stands for its segments too: they are read with it, and removed to make room in it. */
static struct table files_at(const char *path)
{
	struct table files = {0};
	segment_list segments = {0};
	struct stat file;

	if (is_standard_stream(path) ? fstat(STDIN_FILENO, &file) : stat(path, &file))
		return files;
	add_identity(&files, &file);

	int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		return files;
	segments_list(folder, &segments);
	vec_each(segment, &segments)
		if (!fstatat(folder, segment->name, &file, 0))
			add_identity(&files, &file);
	vec_free(&segments);
	close(folder);
	return files;
}

static bool endangers(const struct written *written, const char *path)
{
	if (!written->files.count)
		return same_text(written->path, path) && access(path, F_OK);

	struct table files = files_at(path);
	bool is_shared = false;

	table_each(slot, &files)
		is_shared |= table_get(&written->files, slot->key) != NULL;
	table_free(&files, NULL);
	return is_shared;
}

static int protect_input(const struct written *written, const char *input)
{
	if (!endangers(written, input))
		return 0;
	if (written->files.count > 1)
		return diag_fail(EEXIST,
				 "%s holds what is also an input, %s: write to another folder",
				 written->path, input);
	return diag_fail(EEXIST, "%s is also an input: write to another file", written->path);
}

static int protect_logs(const struct written *written, const char *pattern)
{
	int error = protect_input(written, pattern);
	glob_t paths;

	if (error || glob(pattern, GLOB_NOESCAPE, NULL, &paths))
		return error;
	for (size_t i = 0; i < paths.gl_pathc; i++)
		error = error ?: protect_input(written, paths.gl_pathv[i]);
	globfree(&paths);
	return error;
}

/* Such as its log, which is an input that no option names. */
static int protect_jvms_files(const char *written, const struct options *options)
{
	pid_list jvms = {0};
	struct stat file;
	int error = 0;

	if (stat(written, &file) || !S_ISREG(file.st_mode))
		return 0;
	if (options->all)
		jvm_discover(&jvms);
	vec_each(pid, &options->pids)
		*vec_push(&jvms) = *pid;
	vec_each(pid, &jvms)
		if (!error && process_has_open(*pid, file))
			error = diag_fail(EEXIST, "pid %d has %s open: write to another file", *pid,
					  written);
	vec_free(&jvms);
	return error;
}

/* `other` is the command's other output, or NULL. */
static int protect_from(const char *path, const char *other, const struct options *options)
{
	if (!path || is_standard_stream(path))
		return 0;

	struct written written = {path, files_at(path)};
	int error = options->log ? protect_logs(&written, options->log) : 0;

	vec_each(input, &options->files)
		error = error ?: protect_input(&written, *input);
	if (!error && other && !is_standard_stream(other) && endangers(&written, other))
		error = diag_fail(EEXIST, "-o and --record are both %s: give two files", path);
	table_free(&written.files, NULL);
	return error ?: protect_jvms_files(path, options);
}

int inputs_protect(const struct options *options)
{
	return protect_from(options->output, options->record, options)
		       ?: protect_from(options->record, NULL, options);
}
