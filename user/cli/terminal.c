#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, with no cursor and no wrapping; and the reverse. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"
#define ESCAPE '\033'

/* Signal handlers need these. */
static struct termios found;
static volatile sig_atomic_t is_taken, is_ours, is_stale;

static int screen_fd = -1, held_messages = -1, true_stderr = -1;

static bool is_in_foreground(void)
{
	return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

bool terminal_is_usable(void)
{
	return isatty(STDOUT_FILENO) && is_in_foreground() && !same_text(getenv("TERM"), "dumb");
}

static void put(int fd, const char *bytes, size_t size)
{
	for (ssize_t count; size && (count = write(fd, bytes, size)) > 0; size -= count)
		bytes += count;
}

static void enter(void)
{
	if (is_ours || tcgetattr(STDIN_FILENO, &found))
		return;

	struct termios keys = found;

	keys.c_lflag &= ~(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	is_ours = is_stale = true;
	tcsetattr(STDIN_FILENO, TCSANOW, &keys);
	put(screen_fd, ENTER, strlen(ENTER));
}

static void give_back(void)
{
	if (!is_ours)
		return;
	is_ours = false;
	put(screen_fd, LEAVE, strlen(LEAVE));
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &found);
}

static void on_resize(int number UNUSED)
{
	is_stale = true;
}

/* Lets the signal do what it would have. After Ctrl-Z, that returns. */
static void give_back_first(int number)
{
	int saved = errno;

	give_back();
	signal(number, SIG_DFL);
	raise(number);
	sigaction(number,
		  &(struct sigaction){.sa_handler = give_back_first,
				      .sa_flags = SA_NODEFER | SA_RESTART},
		  NULL);
	errno = saved;
}

void terminal_take(void)
{
	static const int interruptions[] = {SIGTSTP, SIGQUIT, SIGABRT, SIGSEGV, SIGBUS};

	if (is_taken)
		return;
	is_taken = true;
	screen_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	for (size_t i = 0; i < ARRAY_SIZE(interruptions); i++)
		sigaction(interruptions[i],
			  &(struct sigaction){.sa_handler = give_back_first,
					      .sa_flags = SA_NODEFER | SA_RESTART},
			  NULL);
	sigaction(SIGWINCH, &(struct sigaction){.sa_handler = on_resize, .sa_flags = SA_RESTART},
		  NULL);
	atexit(terminal_leave);
	if (isatty(STDERR_FILENO) && (held_messages = memfd_create("stderr", MFD_CLOEXEC)) >= 0) {
		true_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
		dup2(held_messages, STDERR_FILENO);
	}
}

void terminal_leave(void)
{
	char bytes[4096];
	ssize_t count;

	is_taken = false;
	give_back();
	if (held_messages < 0)
		return;
	dup2(true_stderr, STDERR_FILENO);
	for (off_t at = 0; (count = pread(held_messages, bytes, sizeof(bytes), at)) > 0;
	     at += count)
		put(STDERR_FILENO, bytes, (size_t)count);
	close(true_stderr);
	close(held_messages);
	held_messages = -1;
}

struct screen_size terminal_size(void)
{
	struct winsize size = {0};

	ioctl(screen_fd, TIOCGWINSZ, &size);
	return (struct screen_size){size.ws_row ?: 24, size.ws_col ?: 80};
}

bool terminal_needs_redrawing(void)
{
	if (is_taken && is_in_foreground())
		enter();
	return __atomic_exchange_n(&is_stale, false, __ATOMIC_RELAXED);
}

void terminal_draw(const struct text *screen)
{
	if (is_ours)
		put(screen_fd, text_str(screen), screen->length);
}

/* -1 if there is none just now. */
static int next_byte(void)
{
	unsigned char byte;

	if (!is_ours || poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) <= 0)
		return -1;
	return read(STDIN_FILENO, &byte, 1) == 1 ? byte : -1;
}

/* An arrow comes as ESC [ A, or as ESC O A. Other keys' sequences are read to their ends. */
static enum key read_sequence(void)
{
	int byte = next_byte();

	if (byte != '[' && byte != 'O')
		return KEY_BACK;
	do
		byte = next_byte();
	while (byte >= ' ' && byte < '@');
	return byte == 'A' ? KEY_UP : byte == 'B' ? KEY_DOWN : KEY_OTHER;
}

enum key terminal_read_key(void)
{
	switch (next_byte()) {
	case -1:
		return KEY_NONE;
	case ESCAPE:
		return read_sequence();
	case 'k':
		return KEY_UP;
	case 'j':
		return KEY_DOWN;
	case '\n':
	case '\r':
	case ' ':
		return KEY_OPEN;
	case 'q':
	case 'Q':
		return KEY_QUIT;
	default:
		return KEY_OTHER;
	}
}

void terminal_last_message(struct text *out)
{
	char tail[2048];
	off_t size = lseek(held_messages, 0, SEEK_CUR);
	ssize_t count = size > 0 ? pread(held_messages, tail, sizeof(tail),
					 MAX(size - (off_t)sizeof(tail), 0))
				 : 0;

	if (count <= 0)
		return;
	tail[count - 1] = '\0';
	text_add(out, strrchr(tail, '\n') ? strrchr(tail, '\n') + 1 : tail);
}
