#include "logs/input/batches.h"

#include "base/read_ahead.h"

struct log_batches {
	struct read_ahead ahead;
	struct log_input *input;
	struct log_block blocks[READ_AHEAD_THREADS];
	struct log_batch ring[READ_AHEAD_SLOTS];
};

static int read_block(struct read_ahead *ahead, size_t slot UNUSED, size_t thread)
{
	struct log_batches *batches = container_of(ahead, struct log_batches, ahead);

	return log_input_read(batches->input, &batches->blocks[thread]);
}

static void parse_block(struct read_ahead *ahead, size_t slot, size_t thread)
{
	struct log_batches *batches = container_of(ahead, struct log_batches, ahead);

	log_parse(&batches->blocks[thread], &batches->ring[slot]);
}

struct log_batches *log_batches_new(struct log_input *input, bool ahead)
{
	struct log_batches *batches = xcalloc(1, sizeof(*batches));

	batches->ahead =
		(struct read_ahead){.read = read_block, .refine = parse_block, .allowed = ahead};
	batches->input = input;
	return batches;
}

int log_batches_next(struct log_batches *batches, struct log_batch **batch)
{
	size_t slot;
	int status = read_ahead_next(&batches->ahead, &slot);

	*batch = &batches->ring[slot];
	return status;
}

void log_batches_free(struct log_batches *batches)
{
	if (!batches)
		return;
	read_ahead_stop(&batches->ahead);
	for (size_t i = 0; i < ARRAY_SIZE(batches->ring); i++)
		log_batch_free(&batches->ring[i]);
	for (size_t i = 0; i < ARRAY_SIZE(batches->blocks); i++)
		free(batches->blocks[i].text);
	log_input_free(batches->input);
	free(batches);
}
