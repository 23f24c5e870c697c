#include "logs/input.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/diag.h"

/* Small enough to stay in a core's cache from the read to the scan. */
#define READ_SIZE ((size_t)128 << 10)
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

	char *text;
	size_t length, capacity;
	size_t given;  /* the bytes that the last block had */
	bool skipping; /* the rest of a line */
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

static void make_room(struct log_input *input)
{
	size_t needed = input->length + READ_SIZE + 1 + LOG_BLOCK_SLACK;

	if (needed <= input->capacity)
		return;
	input->capacity = needed + needed / 2;
	input->text = xreallocarray(input->text, input->capacity, 1);
}

static void forget(struct log_input *input, size_t count)
{
	input->length -= count;
	if (count)
		memmove(input->text, input->text + count, input->length);
}

static int give(struct log_input *input, size_t length, bool cut, struct log_block *block)
{
	memset(input->text + input->length, 0, LOG_BLOCK_SLACK);
	input->given = length;
	*block = (struct log_block){input->text, length, cut};
	return 1;
}

int log_input_read(struct log_input *input, struct log_block *block)
{
	int err = input->opened ? 0 : open_layers(input);

	if (err)
		return err;
	forget(input, input->given);
	input->given = 0;
	for (;;) {
		make_room(input);

		char *fresh = input->text + input->length;
		ssize_t count = read_text(input, fresh, READ_SIZE);

		if (count < 0)
			return (int)count;
		if (!count && (input->growing || !input->length))
			return 0;
		if (!count) {
			input->text[input->length++] = '\n';
			return give(input, input->length, true, block);
		}
		input->length += count;

		/* A file that was truncated under its writer has a hole, which is no line. */
		if (!fresh[count - 1])
			fresh[count - 1] = '\n';

		const char *first = memchr(fresh, '\n', count);
		size_t line = first ? (size_t)(first - input->text) : input->length;

		if (line > LOG_LINE_LIMIT && !input->growing)
			return diag_fail(E2BIG, "%s has a line longer than the limit of %d MiB",
					 input->name, LOG_LINE_LIMIT >> 20);
		if (line > LOG_LINE_LIMIT || input->skipping) {
			input->skipping = !first;
			forget(input, line);
			fresh = input->text;
			if (!first)
				return give(input, 0, false, block);
		}
		if (first) {
			const char *last =
				memrchr(fresh, '\n', input->text + input->length - fresh);

			return give(input, last + 1 - input->text, false, block);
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
	free(input->text);
	free(input);
}
