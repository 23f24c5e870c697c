#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/diag.h"
#include "cli/inputs.h"

#define BUFFER_BYTES 65536

int output_open(struct output *output, const struct options *options)
{
	static char buffer[BUFFER_BYTES];
	const char *path = same_text(options->output, "-") ? NULL : options->output;
	int fd;

	*output = (struct output){.path = path};
	if (inputs_protect(options))
		return -EEXIST;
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
