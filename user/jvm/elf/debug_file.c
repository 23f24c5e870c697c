/* The places and checks are those of GDB's manual, "Separate Debug Files" and "MiniDebugInfo". */
#include "jvm/elf/debug_file.h"

#include <fcntl.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "jvm/process/process.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define NOTE_HEADER_BYTES 16 /* three words and "GNU" */
#define MAX_ID_BYTES 64
#define MAX_PACKED_BYTES (8 << 20)
#define MAX_UNPACKED_BYTES (64 << 20)
#define MAX_DECODER_BYTES (80 << 20) /* xz -9 needs 65 MB */
#define MAX_CHECKSUMMED_BYTES (1 << 30)

struct identity {
	char build_id[2 * MAX_ID_BYTES + 1];
	char link[NAME_MAX + 1];
	uint32_t checksum;
};

static struct identity identity_of(const struct elf_file *elf)
{
	struct identity identity = {0};
	size_t size = 0;
	uint8_t *bytes =
		elf_file_load(elf, ".note.gnu.build-id", NOTE_HEADER_BYTES + MAX_ID_BYTES, &size);

	for (size_t i = NOTE_HEADER_BYTES; bytes && i < size; i++)
		snprintf(identity.build_id + 2 * (i - NOTE_HEADER_BYTES), 3, "%02x", bytes[i]);
	free(bytes);

	/* A file's name, padding, and the checksum of that file. */
	bytes = elf_file_load(elf, ".gnu_debuglink", sizeof(identity.link), &size);
	if (bytes && size > sizeof(identity.checksum) && !strchr((char *)bytes, '/')) {
		snprintf(identity.link, sizeof(identity.link), "%s", (char *)bytes);
		memcpy(&identity.checksum, bytes + size - sizeof(identity.checksum),
		       sizeof(identity.checksum));
	}
	free(bytes);
	return identity;
}

static bool has_checksum(int fd, uint32_t expected)
{
	uint8_t buffer[65536];
	uLong checksum = 0;
	ssize_t length;

	if (lseek(fd, 0, SEEK_END) > MAX_CHECKSUMMED_BYTES)
		return false;
	for (off_t at = 0;
	     at <= MAX_CHECKSUMMED_BYTES && (length = pread(fd, buffer, sizeof(buffer), at)) > 0;
	     at += length)
		checksum = crc32(checksum, buffer, length);
	return checksum == expected;
}

/* With no `wanted`, any file with symbols will do. */
static bool accept_file(struct elf_file *debug, int fd, const struct identity *wanted)
{
	if (!elf_file_open(debug, fd) && elf_file_section(debug, ".symtab") &&
	    (!wanted ||
	     (wanted->build_id[0] ? !strcmp(identity_of(debug).build_id, wanted->build_id)
				  : has_checksum(fd, wanted->checksum))))
		return true;
	elf_file_close(debug);
	return false;
}

static enum debug_source open_by_build_id(struct elf_file *debug, const struct identity *wanted,
					  int process)
{
	char path[PATH_MAX];

	if (!wanted->build_id[0])
		return DEBUG_NONE;
	snprintf(path, sizeof(path), DEBUG_ROOT "/.build-id/%.2s/%s.debug", wanted->build_id,
		 wanted->build_id + 2);
	if (accept_file(debug, open_regular_file(AT_FDCWD, path), wanted))
		return DEBUG_TRUSTED;
	return accept_file(debug, process_open_file(process, path), wanted) ? DEBUG_FROM_PROCESS
									    : DEBUG_NONE;
}

static enum debug_source open_by_link(struct elf_file *debug, const struct identity *wanted,
				      int process, const char *library)
{
	static const struct {
		const char *before, *after;
	} places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
	int folder_length = (int)(basename(library) - library);
	bool found = false;

	for (size_t i = 0; wanted->link[0] && !found && i < ARRAY_SIZE(places); i++) {
		char *path = xasprintf("%s%.*s%s%s", places[i].before, folder_length, library,
				       places[i].after, wanted->link);

		found = accept_file(debug, process_open_file(process, path), wanted);
		free(path);
	}
	return found ? DEBUG_FROM_PROCESS : DEBUG_NONE;
}

static bool unpack(const uint8_t *packed, size_t size, int fd)
{
	lzma_stream stream = {.next_in = packed, .avail_in = size};
	lzma_ret result = lzma_stream_decoder(&stream, MAX_DECODER_BYTES, 0);
	uint8_t buffer[65536];

	while (result == LZMA_OK && stream.total_out < MAX_UNPACKED_BYTES) {
		stream.next_out = buffer;
		stream.avail_out = sizeof(buffer);
		result = lzma_code(&stream, LZMA_FINISH);

		ssize_t length = stream.next_out - buffer;

		if (write(fd, buffer, length) != length)
			result = LZMA_BUF_ERROR;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END;
}

static enum debug_source open_embedded(struct elf_file *debug, const struct elf_file *library)
{
	size_t size;
	uint8_t *packed = elf_file_load(library, ".gnu_debugdata", MAX_PACKED_BYTES, &size);
	int fd = packed ? memfd_create("symbols", MFD_CLOEXEC) : -1;

	if (fd >= 0 && !unpack(packed, size, fd)) {
		close(fd);
		fd = -1;
	}
	free(packed);
	return accept_file(debug, fd, NULL) ? DEBUG_TRUSTED : DEBUG_NONE;
}

enum debug_source debug_file_open(struct elf_file *debug, const struct elf_file *library,
				  int process, const char *path)
{
	struct identity wanted = identity_of(library);
	enum debug_source source = open_by_build_id(debug, &wanted, process);

	if (!source)
		source = open_by_link(debug, &wanted, process, path);
	return source ? source : open_embedded(debug, library);
}
