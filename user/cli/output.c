#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diag.h"
#include "jvm/jvm.h"
#include "jvm/process/process.h"

#define BUFFER_BYTES 65536

static bool is_standard_stream(const char *path)
{
	return same_text(path, "-");
}

static bool same_file(const char *written, const char *other)
{
	struct stat a, b;

	if (!written || !other || is_standard_stream(written))
		return false;
	if (stat(written, &a))
		return same_text(written, other);
	return (S_ISREG(a.st_mode) || S_ISDIR(a.st_mode)) &&
	       !(is_standard_stream(other) ? fstat(STDIN_FILENO, &b) : stat(other, &b)) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Such as its log, which is an input that no option names. */
static int protect_jvms_files(const char *written, const struct options *options)
{
	pid_list jvms = {0};
	struct stat file;
	int error = 0;

	if (!written || is_standard_stream(written) || stat(written, &file) ||
	    !S_ISREG(file.st_mode))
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

static int protect_inputs(const char *written, const struct options *options)
{
	bool is_input = same_file(written, options->log);

	vec_each(input, &options->files)
		is_input |= same_file(written, *input);
	return is_input ? diag_fail(EEXIST, "%s is also an input: write to another file", written)
			: protect_jvms_files(written, options);
}

int output_open(struct output *output, const struct options *options)
{
	static char buffer[BUFFER_BYTES];
	const char *path = is_standard_stream(options->output) ? NULL : options->output;
	int fd;

	*output = (struct output){.path = path};
	if (protect_inputs(path, options) || protect_inputs(options->record, options))
		return -EEXIST;
	if (same_file(path, options->record))
		return diag_fail(EEXIST, "-o and --record are both %s: give two files", path);
	if (path) {
		fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		output->is_new = fd >= 0;
		if (fd < 0 && errno == EEXIST)
			fd = open(path, O_WRONLY | O_CLOEXEC);
	} else if (fcntl(STDOUT_FILENO, F_GETFL) & O_PATH) {
		return diag_fail(EBADF, "stdout is closed: give -o FILE");
	} else {
		fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	}
	output->file = fd < 0 ? NULL : fdopen(fd, "w");
	if (!output->file)
		return diag_fail(errno, "cannot write to %s: %s", path ?: "stdout",
				 strerror(errno));
	setvbuf(output->file, buffer, _IOFBF, sizeof(buffer));
	return 0;
}

static void drop_old_contents(struct output *output)
{
	output->has_begun = true;
	/* EINVAL: a pipe or a device, which has none. */
	if (output->path && ftruncate(fileno(output->file), MAX(ftello(output->file), 0)) &&
	    errno != EINVAL)
		output->error = errno;
}

bool output_flush(struct output *output)
{
	if (!output->error && (fflush(output->file) || ferror(output->file)))
		output->error = errno ?: EIO;
	if (!output->has_begun && ftello(output->file))
		drop_old_contents(output);
	return !output->error;
}

int output_close(struct output *output, bool has_result)
{
	int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

	output_flush(output);
	if (!output->has_begun && has_result)
		drop_old_contents(output);
	if (fclose(output->file) && !output->error)
		output->error = errno;
	/* Whoever reads stdout sees its end now, not after the probes have been detached. */
	dup2(null, STDOUT_FILENO);
	close(null);
	if (output->is_new && !output->has_begun)
		unlink(output->path);
	if (!output->error || output->error == EPIPE)
		return 0;
	return diag_fail(output->error, "cannot write to %s: %s", output->path ?: "stdout",
			 strerror(output->error));
}
