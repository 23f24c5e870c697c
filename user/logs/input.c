#include "logs/input.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/diag.h"
#include "base/text.h"

/* Small enough to stay in a core's cache from the read to the scan. */
#define READ_SIZE ((size_t)256 << 10)
#define MAGIC_SIZE 6

/* Bytes that one layer has read and the next has not used yet. */
struct pending {
	char data[64 << 10];
	size_t start, end;
};

struct log_input {
	int fd;
	const char *name;
	bool growing, opened, ended;
	const char *damage, *foreign_format;

	struct pending raw;
	bool gzip, inside_member;
	z_stream inflater;

	struct pending encoded;
	bool wide;
	iconv_t converter;

	struct text rest; /* the start of a line that the last block had no end of */
	bool skipping;	  /* the rest of a line */
};

/* A signal ends the input, so that Ctrl-C on a pipe still gives a result. */
static ssize_t read_file(struct log_input *input, char *to, size_t size)
{
	ssize_t count = input->ended ? 0 : read(input->fd, to, size);
	int error = errno;

	if (count < 0 && error != EINTR)
		return diag_fail(error, "cannot read %s: %s", input->name, strerror(error));
	if (count <= 0 && !input->growing)
		input->ended = true;
	return MAX(count, 0);
}

typedef ssize_t read_layer(struct log_input *input, char *to, size_t size);

/* Returns how many bytes are pending: fewer than `wanted` only at the end. */
static ssize_t fill(struct log_input *input, struct pending *pending, size_t wanted,
		    read_layer *below)
{
	while (pending->end - pending->start < wanted) {
		memmove(pending->data, pending->data + pending->start,
			pending->end - pending->start);
		pending->end -= pending->start;
		pending->start = 0;

		ssize_t count = below(input, pending->data + pending->end,
				      sizeof(pending->data) - pending->end);

		if (count < 0)
			return count;
		if (!count)
			break;
		pending->end += count;
	}
	return (ssize_t)(pending->end - pending->start);
}

static ssize_t drain(struct pending *pending, char *to, size_t size)
{
	size = MIN(size, pending->end - pending->start);
	memcpy(to, pending->data + pending->start, size);
	pending->start += size;
	return (ssize_t)size;
}

static ssize_t read_gzip(struct log_input *input, char *to, size_t size)
{
	z_stream *stream = &input->inflater;

	stream->next_out = (Bytef *)to;
	stream->avail_out = size;
	while (stream->avail_out == size && !input->damage) {
		ssize_t available = fill(input, &input->raw, 1, read_file);

		if (available < 0)
			return available;
		if (!available && !input->inside_member)
			break;
		stream->next_in = (Bytef *)input->raw.data + input->raw.start;
		stream->avail_in = available;

		int status = inflate(stream, Z_NO_FLUSH);

		input->raw.start = input->raw.end - stream->avail_in;
		input->inside_member = status != Z_STREAM_END;
		if (status == Z_STREAM_END)
			inflateReset(stream);
		else if (status != Z_OK)
			input->damage = status == Z_BUF_ERROR ? "its gzip data is cut short"
							      : "its gzip data is corrupt";
	}
	return (ssize_t)(size - stream->avail_out);
}

static ssize_t read_bytes(struct log_input *input, char *to, size_t size)
{
	if (input->gzip)
		return read_gzip(input, to, size);
	if (input->raw.start < input->raw.end)
		return drain(&input->raw, to, size);
	return read_file(input, to, size);
}

static ssize_t read_wide(struct log_input *input, char *to, size_t size)
{
	struct pending *encoded = &input->encoded;
	size_t room = size;

	while (room == size) {
		ssize_t available = fill(input, encoded, 2, read_bytes);

		if (available < 2)
			return MIN(available, 0);

		char *from = encoded->data + encoded->start;
		size_t left = available;

		if (iconv(input->converter, &from, &left, &to, &room) == (size_t)-1 &&
		    errno == EILSEQ)
			left -= 2; /* half of a surrogate pair */
		encoded->start = encoded->end - left;
	}
	return (ssize_t)(size - room);
}

static ssize_t read_text(struct log_input *input, char *to, size_t size)
{
	if (input->wide)
		return read_wide(input, to, size);
	if (input->encoded.start < input->encoded.end)
		return drain(&input->encoded, to, size);
	return read_bytes(input, to, size);
}

static bool starts_with(const struct pending *pending, const char *magic)
{
	size_t size = strlen(magic);

	return pending->end - pending->start >= size &&
	       !memcmp(pending->data + pending->start, magic, size);
}

static const char *foreign_format(const struct pending *pending)
{
	static const char *const formats[][2] = {
		{"\xfd\x37zXZ", "xz"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"BZh", "bzip2"},
		{"PK\x03\x04", "zip"}, {"\x04\x22\x4d\x18", "lz4"},  {"7z\xbc\xaf", "7z"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (starts_with(pending, formats[i][0]))
			return formats[i][1];
	}
	return NULL;
}

static int open_layers(struct log_input *input)
{
	struct pending *encoded = &input->encoded;
	ssize_t count = fill(input, &input->raw, MAGIC_SIZE, read_file);

	input->opened = true;
	if (count < 0)
		return (int)count;
	input->foreign_format = foreign_format(&input->raw);
	if (starts_with(&input->raw, "\x1f\x8b")) {
		if (inflateInit2(&input->inflater, 16 + MAX_WBITS) != Z_OK)
			return diag_fail(ENOMEM, "cannot start to decompress %s", input->name);
		input->gzip = true;
	}
	count = fill(input, encoded, 3, read_bytes);
	if (count < 0)
		return (int)count;

	bool little = starts_with(encoded, "\xff\xfe");

	if (little || starts_with(encoded, "\xfe\xff")) {
		/* Unlike UTF-16, UCS-2 needs no module, which a static binary could not load. */
		input->converter = iconv_open("UTF-8", little ? "UCS-2LE" : "UCS-2BE");
		if ((intptr_t)input->converter == -1)
			return diag_fail(EILSEQ, "cannot convert %s from UTF-16", input->name);
		input->wide = true;
		encoded->start += 2;
	} else if (starts_with(encoded, "\xef\xbb\xbf")) {
		encoded->start += 3;
	}
	return 0;
}

struct log_input *log_input_new(int fd, const char *name)
{
	struct log_input *input = xcalloc(1, sizeof(*input));

	input->fd = fd;
	input->name = name;
	return input;
}

struct log_input *log_input_growing(int fd, const char *name)
{
	struct log_input *input = log_input_new(fd, name);
	off_t offset = lseek(fd, 0, SEEK_CUR);
	char before;

	input->growing = input->opened = true;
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

int log_input_read(struct log_input *input, struct log_block *block)
{
	int err = input->opened ? 0 : open_layers(input);

	if (err)
		return err;
	block->length = 0;
	block->cut = false;
	make_room(block, input->rest.length + READ_SIZE);
	memcpy(block->text, text_str(&input->rest), input->rest.length);
	block->length = input->rest.length;
	text_clear(&input->rest);
	for (;;) {
		make_room(block, READ_SIZE);

		char *fresh = block->text + block->length;
		ssize_t count = read_text(input, fresh, READ_SIZE);

		if (count < 0)
			return (int)count;
		if (!count) {
			block->cut = block->length && !input->growing;
			if (block->cut)
				block->text[block->length++] = '\n';
			split(input, block, block->cut ? block->length : 0);
			return block->cut;
		}
		block->length += count;

		const char *first = memchr(fresh, '\n', count) ?: make_newlines(fresh, count);
		size_t line = first ? (size_t)(first - block->text) : block->length;

		if (line > LOG_LINE_LIMIT && !input->growing)
			return diag_fail(E2BIG, "%s has a line longer than the limit of %d MiB",
					 input->name, LOG_LINE_LIMIT >> 20);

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

const char *log_input_damage(const struct log_input *input)
{
	return input->damage;
}

const char *log_input_foreign_format(const struct log_input *input)
{
	return input->foreign_format;
}

void log_input_free(struct log_input *input)
{
	if (!input)
		return;
	if (input->gzip)
		inflateEnd(&input->inflater);
	if (input->wide)
		iconv_close(input->converter);
	text_free(&input->rest);
	free(input);
}
