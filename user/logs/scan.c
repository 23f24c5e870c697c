/*
 * Labels are dealt into eight groups, one for each bit of a byte. Table look-ups by half-byte,
 * which vector units do for a whole register at once, tell for each position which groups might
 * have a key there. Only those few positions are compared.
 */
#include "logs/scan.h"

#include <assert.h>
#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

static uint8_t hash_key(const char *at)
{
	uint32_t key;

	memcpy(&key, at, sizeof(key));
	return key * 2654435761U >> 24;
}

static unsigned groups_at(const struct scanner *scanner, const char *at)
{
	unsigned groups = UINT8_MAX;

	for (size_t i = 0; i < SCAN_KEY_SIZE; i++)
		groups &= scanner->low[i][at[i] & 15] & scanner->high[i][(uint8_t)at[i] >> 4];
	return groups;
}

void scanner_add(struct scanner *scanner, const char *text, const char *key)
{
	const char *inside = strstr(text, key);
	size_t number = scanner->count++;

	assert(number < SCAN_LABEL_LIMIT && inside && strlen(key) == SCAN_KEY_SIZE);

	unsigned known = groups_at(scanner, key);
	size_t group = known ? (size_t)__builtin_ctz(known) : scanner->distinct_keys++ % 8;

	struct scan_label *label = &scanner->labels[number];

	*label = (struct scan_label){.length = strlen(text), .key = inside - text};
	assert(label->length < sizeof(label->text));
	memcpy(label->text, text, label->length);
	scanner->by_key[hash_key(key)] |= 1U << number;
	for (size_t i = 0; i < SCAN_KEY_SIZE; i++) {
		scanner->low[i][key[i] & 15] |= 1 << group;
		scanner->high[i][(uint8_t)key[i] >> 4] |= 1 << group;
	}
}

struct search {
	const struct scanner *scanner;
	const char *from, *end;
	size_t *which;
};

/* A call to memcmp would spill the vector registers of the search. */
static inline bool has_label(const char *text, const struct scan_label *label)
{
	for (size_t i = 0;; i += sizeof(uint64_t)) {
		uint64_t difference = load_word(text + i) ^ load_word(label->text + i);

		if (label->length - i <= sizeof(difference))
			return !(difference << 8 * (sizeof(difference) - (label->length - i)));
		if (difference)
			return false;
	}
}

static inline const char *confirm(const struct search *search, const char *at)
{
	const struct scanner *scanner = search->scanner;

	for (uint32_t labels = scanner->by_key[hash_key(at)]; labels; labels &= labels - 1) {
		size_t number = __builtin_ctz(labels);
		const struct scan_label *label = &scanner->labels[number];

		if ((size_t)(at - search->from) >= label->key &&
		    search->end - at >= (ptrdiff_t)(label->length - label->key) &&
		    has_label(at - label->key, label)) {
			*search->which = number;
			return at - label->key;
		}
	}
	return NULL;
}

#if defined(__aarch64__)

static const char *find_neon(const struct search *search)
{
	const struct scanner *scanner = search->scanner;

	for (const char *at = search->from; at < search->end; at += 16) {
		uint8x16_t groups = vdupq_n_u8(UINT8_MAX);
		uint8_t lanes[16];

#pragma GCC unroll 4
		for (size_t i = 0; i < SCAN_KEY_SIZE; i++) {
			uint8x16_t bytes = vld1q_u8((const uint8_t *)at + i);

			groups &= vqtbl1q_u8(vld1q_u8(scanner->low[i]), bytes & vdupq_n_u8(15)) &
				  vqtbl1q_u8(vld1q_u8(scanner->high[i]), vshrq_n_u8(bytes, 4));
		}
		if (!vmaxvq_u32(vreinterpretq_u32_u8(groups)))
			continue;
		vst1q_u8(lanes, groups);
		for (size_t lane = 0; lane < sizeof(lanes); lane++) {
			const char *found = lanes[lane] ? confirm(search, at + lane) : NULL;

			if (found)
				return found;
		}
	}
	return NULL;
}

#else

static const char *find_bytewise(const struct search *search)
{
	for (const char *at = search->from; at < search->end; at++) {
		const char *found = confirm(search, at);

		if (found)
			return found;
	}
	return NULL;
}

#endif

#if defined(__x86_64__)

__attribute__((target("avx2"))) static inline __m256i look_up(const uint8_t *table, __m256i indexes)
{
	return _mm256_shuffle_epi8(
		_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)), indexes);
}

__attribute__((target("avx2"))) static const char *find_avx2(const struct search *search)
{
	const struct scanner *scanner = search->scanner;

	for (const char *at = search->from; at < search->end; at += 32) {
		__m256i groups = _mm256_set1_epi8(-1);

#pragma GCC unroll 4
		for (size_t i = 0; i < SCAN_KEY_SIZE; i++) {
			__m256i bytes = _mm256_loadu_si256((const __m256i *)(at + i));
			__m256i high = _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(15);

			/* A shuffle takes the low half by itself, and gives 0 beyond ASCII. */
			groups &= look_up(scanner->low[i], bytes) & look_up(scanner->high[i], high);
		}

		uint32_t hits =
			~_mm256_movemask_epi8(_mm256_cmpeq_epi8(groups, _mm256_setzero_si256()));

		for (; hits; hits &= hits - 1) {
			const char *found = confirm(search, at + __builtin_ctz(hits));

			if (found)
				return found;
		}
	}
	return NULL;
}

#endif

const char *scanner_find(const struct scanner *scanner, const char *from, const char *end,
			 size_t *which)
{
	struct search search = {scanner, from, end, which};

#if defined(__aarch64__)
	return find_neon(&search);
#else
#if defined(__x86_64__)
	if (__builtin_cpu_supports("avx2"))
		return find_avx2(&search);
#endif
	return find_bytewise(&search);
#endif
}
