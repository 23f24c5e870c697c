/*
 * Pieces gather in memory. Once there are enough, they are sorted and appended to a temporary file,
 * where they continue the last sorted run or begin another. At the end the runs are merged.
 */
#include "views/exports/spool.h"

#include <errno.h>

#include "base/diag.h"

#define MEMORY_BYTES (1 << 20)

/* In the file, its text follows it. */
struct spool_piece {
	int64_t key;
	size_t offset, length;
};

struct spool_run {
	off_t next, end;
	int64_t key; /* of the next piece */
};

static int compare_pieces(const void *left, const void *right)
{
	const struct spool_piece *a = left, *b = right;

	return COMPARE(a->key, b->key) ?: COMPARE(a->offset, b->offset);
}

static void write_sorted(struct spool *spool, FILE *to, bool with_headers)
{
	vec_sort(&spool->pieces, compare_pieces);
	vec_each(piece, &spool->pieces) {
		if (with_headers)
			fwrite(piece, sizeof(*piece), 1, to);
		fwrite(spool->text.data + piece->offset, 1, piece->length, to);
	}
}

static void spill(struct spool *spool)
{
	if (!spool->pieces.count)
		return;

	off_t start = ftello(spool->file);

	write_sorted(spool, spool->file, true);
	if (!spool->runs.count || spool->pieces.items->key < spool->last_key)
		*vec_push(&spool->runs) =
			(struct spool_run){.next = start, .key = spool->pieces.items->key};
	vec_last(&spool->runs)->end = ftello(spool->file);
	spool->last_key = vec_last(&spool->pieces)->key;
	spool->pieces.count = 0;
	text_clear(&spool->text);
}

void spool_add(struct spool *spool, int64_t key, const struct text *text)
{
	*vec_push(&spool->pieces) = (struct spool_piece){key, spool->text.length, text->length};
	text_add_bytes(&spool->text, text->data, text->length);
	spool->count++;
	if (spool->text.length < MEMORY_BYTES || spool->has_no_file)
		return;
	spool->file = spool->file ?: tmpfile();
	spool->has_no_file = !spool->file;
	if (spool->file)
		spill(spool);
}

static bool goes_first(const struct spool_run *run, const struct spool_run *other)
{
	return !other || run->key < other->key || (run->key == other->key && run < other);
}

/* Copies the run's pieces until `rival` has an earlier one. False if the file cannot be read. */
static bool copy_until(struct spool *spool, struct spool_run *run, const struct spool_run *rival,
		       FILE *out)
{
	struct spool_piece piece;

	if (fseeko(spool->file, run->next, SEEK_SET))
		return false;
	while (run->next < run->end) {
		if (fread(&piece, sizeof(piece), 1, spool->file) != 1)
			return false;
		run->key = piece.key;
		if (!goes_first(run, rival))
			break;
		text_reserve(&spool->text, piece.length);
		if (fread(spool->text.data, 1, piece.length, spool->file) != piece.length)
			return false;
		fwrite(spool->text.data, 1, piece.length, out);
		run->next += (off_t)(sizeof(piece) + piece.length);
	}
	return true;
}

static bool merge_runs(struct spool *spool, FILE *out)
{
	for (;;) {
		struct spool_run *first = NULL, *second = NULL;

		vec_each(run, &spool->runs) {
			if (run->next == run->end || !goes_first(run, second))
				continue;
			second = goes_first(run, first) ? first : run;
			first = goes_first(run, first) ? run : first;
		}
		if (!first || !copy_until(spool, first, second, out))
			return !first;
	}
}

int spool_write(struct spool *spool, FILE *out)
{
	if (!spool->file) {
		write_sorted(spool, out, false);
		return 0;
	}
	spill(spool);
	if (!fflush(spool->file) && !ferror(spool->file) && merge_runs(spool, out))
		return 0;
	return diag_fail(EIO, "cannot sort the result in a temporary file: is /tmp full?");
}

void spool_free(struct spool *spool)
{
	if (spool->file)
		fclose(spool->file);
	text_free(&spool->text);
	vec_free(&spool->pieces);
	vec_free(&spool->runs);
}
