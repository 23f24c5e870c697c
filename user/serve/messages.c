#include "serve/messages.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/diag.h"
#include "serve/outbox.h"

static struct outbox *outbox;

static void send_line(const char *line, size_t size)
{
	outbox_send(outbox, line, size, false);
}

/* A last message often says why it exits. */
static void flush_at_exit(void)
{
	diag_divert(NULL);
	outbox_close(outbox, false);
}

int messages_divert(void)
{
	if (!(outbox = outbox_open(STDERR_FILENO)))
		return -EIO;
	if (!atexit(flush_at_exit))
		diag_divert(send_line);
	return 0;
}

int64_t messages_dropped(void)
{
	return outbox ? outbox_dropped(outbox) : 0;
}
