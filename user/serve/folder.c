#include "serve/folder.h"

#define MINUTE_NS (60 * NS_PER_S)

static struct story *find_story(struct folder *folder, uint64_t key, int64_t now_ns)
{
	struct story *found = &folder->stories[FOLDER_STORIES - 1];

	for (struct story *story = found; story-- > folder->stories;) {
		if (story->wait_ns && story->key == key)
			return story;
		if (!story->wait_ns)
			found = story;
	}
	if (!found->wait_ns)
		*found = (struct story){
			.key = key, .wait_ns = FOLDER_FIRST_WAIT_NS / 2, .due_ns = now_ns};
	return found;
}

struct text *folder_add(struct folder *folder, uint64_t key, int64_t size, int64_t at_ns,
			int64_t now_ns)
{
	struct story *story = find_story(folder, key, now_ns);

	story->last_ns = now_ns;
	if (!story->count++)
		story->first_ns = now_ns;
	else if (size <= story->worst_size)
		return NULL;
	story->worst_size = size;
	story->worst_at_ns = at_ns;
	text_clear(&story->worst);
	return &story->worst;
}

static void print(struct folder *folder, struct story *story)
{
	folder->print(folder, &story->worst,
		      (struct fold){story->count, story->last_ns - story->first_ns});
	folder->printed++;
	story->printed_size = MAX(story->printed_size, story->worst_size);
	story->count = 0;
	text_free(&story->worst);
}

static void tick_story(struct folder *folder, struct story *story, int64_t now_ns)
{
	bool is_due = now_ns >= story->due_ns;

	if (!story->count && is_due)
		story->wait_ns = 0;
	if (!story->count || folder->printed >= FOLDER_LINES_A_MINUTE)
		return;
	if (is_due || story->worst_size / 2 > story->printed_size)
		print(folder, story);
	if (is_due) {
		story->wait_ns = MIN(2 * story->wait_ns, FOLDER_LONGEST_WAIT_NS);
		story->due_ns = add_saturating(now_ns, story->wait_ns);
	}
}

void folder_tick(struct folder *folder, int64_t now_ns)
{
	if (now_ns / MINUTE_NS > folder->minute) {
		folder->minute = now_ns / MINUTE_NS;
		folder->printed = 0;
	}
	for (size_t i = 0; i < FOLDER_STORIES; i++)
		tick_story(folder, &folder->stories[i], now_ns);
}

static struct story *earliest_waiting(struct folder *folder)
{
	struct story *found = NULL;

	for (struct story *story = folder->stories; story < folder->stories + FOLDER_STORIES;
	     story++)
		if (story->count && (!found || story->worst_at_ns < found->worst_at_ns))
			found = story;
	return found;
}

void folder_finish(struct folder *folder)
{
	for (struct story *story; (story = earliest_waiting(folder));)
		print(folder, story);
}
