#include "logs/input/input.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/text.h"
#include "logs/input/foreign.h"

/* Small enough to stay in a core's cache from the read to the scan. */
#define READ_SIZE ((size_t)256 << 10)
/* At first less: in a short log, touching fresh pages costs more than the calls do. */
#define FIRST_READ_SIZE ((size_t)32 << 10)
#define FIRST_READS 32

struct log_input {
	struct source *source, growing;
	bool opened;
	size_t reads;
	const struct foreign_format *foreign;

	bool wide;
	iconv_t converter;

	struct text rest; /* the start of a line that the last block had no end of */
	bool skipping;	  /* the rest of a line */
};

static ssize_t read_wide(struct log_input *input, char *to, size_t size)
{
	char encoded[FIRST_READ_SIZE / 2]; /* two bytes become three at most */
	size_t room = size;

	while (room == size) {
		ssize_t count = source_read(input->source, encoded, sizeof(encoded));
		ssize_t more =
			count > 0 && count % 2 ? source_read(input->source, encoded + count, 1) : 0;

		if (count <= 0 || more < 0)
			return MIN(count, more);

		char *from = encoded;
		size_t left = count + more;

		/* It stops at each half of a surrogate pair. */
		while (iconv(input->converter, &from, &left, &to, &room) == (size_t)-1 &&
		       errno == EILSEQ) {
			from += 2;
			left -= 2;
		}
	}
	return (ssize_t)(size - room);
}

static int read_start(struct log_input *input)
{
	struct source *source = input->source;
	int error = source_peek(source);
	bool little = source_starts_with(source, "\xff\xfe");
	char mark[3];

	input->opened = true;
	if (little || source_starts_with(source, "\xfe\xff")) {
		/* Unlike UTF-16, UCS-2 needs no module, which a static binary could not load. */
		input->converter = iconv_open("UTF-8", little ? "UCS-2LE" : "UCS-2BE");
		if ((intptr_t)input->converter == -1)
			return diag_fail(EILSEQ, "cannot convert %s from UTF-16", source->name);
		input->wide = true;
		source_read(source, mark, 2);
	} else if (source_starts_with(source, "\xef\xbb\xbf")) {
		source_read(source, mark, 3);
	}
	return error;
}

struct log_input *log_input_new(struct source *source)
{
	struct log_input *input = xcalloc(1, sizeof(*input));

	input->source = source;
	return input;
}

struct log_input *log_input_growing(int fd, const char *name)
{
	struct log_input *input = log_input_new(NULL);
	off_t offset = lseek(fd, 0, SEEK_CUR);
	char before;

	input->growing = source_growing(fd, name);
	input->source = &input->growing;
	input->opened = true;
	input->skipping = offset > 0 && pread(fd, &before, 1, offset - 1) == 1 && before != '\n';
	return input;
}

static void make_room(struct log_block *block, size_t more)
{
	size_t needed = block->length + more + 1 + LOG_BLOCK_SLACK;

	if (needed <= block->capacity)
		return;
	block->capacity = needed + needed / 4;
	block->text = xreallocarray(block->text, block->capacity, 1);
}

/* Ends the block after `length` bytes, and keeps the rest for the next. */
static void split(struct log_input *input, struct log_block *block, size_t length)
{
	text_add_bytes(&input->rest, block->text + length, block->length - length);
	block->length = length;
	memset(block->text + length, 0, LOG_BLOCK_SLACK);
}

/* In text without a newline, old Macs' line ends will do, and so will a hole in the file. */
static char *make_newlines(char *text, size_t length)
{
	for (char *at = text; (at = memchr(at, '\r', text + length - at));)
		*at = '\n';
	if (!text[length - 1])
		text[length - 1] = '\n';
	return memchr(text, '\n', length);
}

/* The first read gives only the few bytes that were peeked at, so the second is looked at too. */
static bool is_binary(struct log_input *input, const struct log_block *block)
{
	if (input->reads <= 2 && !input->foreign && !input->source->growing)
		input->foreign = foreign_format_of(block->text, block->length);
	return input->foreign && input->foreign->place == SIGN_BINARY;
}

int log_input_read(struct log_input *input, struct log_block *block)
{
	int err = input->opened ? 0 : read_start(input);

	if (err)
		return err;
	block->length = 0;
	block->cut = false;
	make_room(block, input->rest.length);
	memcpy(block->text, text_str(&input->rest), input->rest.length);
	block->length = input->rest.length;
	text_clear(&input->rest);
	for (;;) {
		size_t size = input->reads++ < FIRST_READS ? FIRST_READ_SIZE : READ_SIZE;

		make_room(block, size);

		char *fresh = block->text + block->length;
		ssize_t count = input->wide ? read_wide(input, fresh, size)
					    : source_read(input->source, fresh, size);

		if (count < 0)
			return (int)count;
		if (!count) {
			block->cut = block->length && !input->source->growing;
			if (block->cut)
				block->text[block->length++] = '\n';
			split(input, block, block->cut ? block->length : 0);
			return block->cut;
		}
		block->length += count;
		if (is_binary(input, block))
			return 0;

		const char *first = memchr(fresh, '\n', count) ?: make_newlines(fresh, count);
		size_t line = first ? (size_t)(first - block->text) : block->length;

		if (line > LOG_LINE_LIMIT && !input->source->growing)
			return diag_fail(E2BIG, "%s has a line longer than the limit of %d MiB",
					 input->source->name, LOG_LINE_LIMIT >> 20);

		bool skipped = line > LOG_LINE_LIMIT || input->skipping;

		if (skipped) {
			input->skipping = !first;
			block->length -= line;
			memmove(block->text, block->text + line, block->length);
		}
		if (first || skipped) {
			const char *last = memrchr(block->text, '\n', block->length);

			split(input, block, last ? last + 1 - block->text : 0);
			return 1;
		}
	}
}

const char *log_input_verdict(const struct log_input *input)
{
	return input->foreign ? input->foreign->verdict : NULL;
}

void log_input_free(struct log_input *input)
{
	if (!input)
		return;
	if (input->wide)
		iconv_close(input->converter);
	text_free(&input->rest);
	free(input);
}
