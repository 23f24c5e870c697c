/*
 * The labels' keys are dealt into eight groups, one for each bit of a byte. Table look-ups, which
 * vector units do for a whole register at once, tell for each position which groups might have a
 * key there. Those few positions are marked, and only they are compared.
 *
 * A group also lets through every mix of its keys' bytes, or half-bytes where a table holds only
 * 16. So keys that look alike share a group, and a good key starts with a capital or a bracket.
 */
#include "logs/syntax/scan.h"

#include <assert.h>
#include <ctype.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* By the high half of the first byte, so that a rare one does not come to allow common ones. */
static unsigned group_of(const char *key)
{
	if (key[0] == '<')
		return 0;
	if (key[0] == ' ' || islower(key[0]))
		return islower(key[SCAN_KEY_SIZE - 1]) ? 1 : 2;
	if (key[0] < '@')
		return 3;
	return (key[0] < 'P' ? 4 : 6) + !(islower(key[1]) && islower(key[2]));
}

/* A key of three bytes allows any fourth. */
static void join_group(struct scanner *scanner, const char *key)
{
	unsigned group = group_of(key);

	for (size_t i = 0; i < SCAN_KEY_SIZE; i++) {
		for (int byte = (uint8_t)key[i]; byte <= (key[i] ?: 127); byte++) {
			scanner->whole[i][byte] |= 1 << group;
			scanner->low[i][byte & 15] |= 1 << group;
			scanner->high[i][byte >> 4] |= 1 << group;
		}
	}
}

static void add_label(struct scanner *scanner, const char *text, size_t key)
{
	size_t number = scanner->count++;
	struct scan_label *label = &scanner->labels[number];

	assert(number < SCAN_LABEL_LIMIT && strlen(text) < sizeof(label->text));
	*label = (struct scan_label){.length = strlen(text), .key = key};
	label->mask = UINT64_MAX >> 8 * (8 - MIN(label->length, 8));
	memcpy(label->text, text, label->length);
	scanner->by_key[scan_hash(label->text + key)] |= UINT64_C(1) << number;
}

void scanner_add(struct scanner *scanner, const char *text, const char *key)
{
	const char *inside = strstr(text, key);

	assert(inside && strlen(key) >= SCAN_KEY_SIZE - 1 && strlen(key) <= SCAN_KEY_SIZE);
	add_label(scanner, text, inside - text);
	join_group(scanner, key);
}

void scanner_add_prefix(struct scanner *scanner, const char *text)
{
	add_label(scanner, text, 0);
}

#if defined(__aarch64__)

static inline uint8x16_t mark_lanes(const struct scanner *scanner, const char *at)
{
	const uint8x16_t bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
	uint8x16_t groups = vdupq_n_u8(UINT8_MAX);

#pragma GCC unroll 4
	for (size_t i = 0; i < SCAN_KEY_SIZE; i++) {
		uint8x16_t bytes = vld1q_u8((const uint8_t *)at + i);

		groups &= vqtbl1q_u8(vld1q_u8(scanner->low[i]), bytes & vdupq_n_u8(15)) &
			  vqtbl1q_u8(vld1q_u8(scanner->high[i]), vshrq_n_u8(bytes, 4));
	}
	return vtstq_u8(groups, groups) & bits;
}

static void mark_neon(const struct scanner *scanner, const char *at, uint64_t *restrict marks,
		      size_t words)
{
	for (size_t word = 0; word < words; word++, at += 64) {
		uint8x16_t sums = vpaddq_u8(
			vpaddq_u8(mark_lanes(scanner, at), mark_lanes(scanner, at + 16)),
			vpaddq_u8(mark_lanes(scanner, at + 32), mark_lanes(scanner, at + 48)));

		marks[word] = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
	}
}

#elif defined(__x86_64__)

#define AVX2 __attribute__((target("avx2")))

AVX2 static inline __m256i look_up(const uint8_t *table, __m256i indexes)
{
	return _mm256_shuffle_epi8(
		_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)), indexes);
}

AVX2 static inline uint32_t mark_lanes(const struct scanner *scanner, const char *at)
{
	__m256i groups = _mm256_set1_epi8(-1);

#pragma GCC unroll 4
	for (size_t i = 0; i < SCAN_KEY_SIZE; i++) {
		__m256i bytes = _mm256_loadu_si256((const __m256i *)(at + i));
		__m256i high = _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(15);

		/* A shuffle takes the low half by itself, and gives 0 beyond ASCII. */
		groups &= look_up(scanner->low[i], bytes) & look_up(scanner->high[i], high);
	}
	return ~_mm256_movemask_epi8(_mm256_cmpeq_epi8(groups, _mm256_setzero_si256()));
}

AVX2 static void mark_avx2(const struct scanner *scanner, const char *at, uint64_t *restrict marks,
			   size_t words)
{
	for (size_t word = 0; word < words; word++, at += 64)
		marks[word] = mark_lanes(scanner, at) | (uint64_t)mark_lanes(scanner, at + 32)
								<< 32;
}

#define AVX512 __attribute__((target("avx512bw,avx512vbmi")))

AVX512 static void mark_avx512(const struct scanner *scanner, const char *at,
			       uint64_t *restrict marks, size_t words)
{
	for (size_t word = 0; word < words; word++, at += 64) {
		__m512i groups = _mm512_set1_epi8(-1);

#pragma GCC unroll 4
		for (size_t i = 0; i < SCAN_KEY_SIZE; i++)
			groups &= _mm512_permutex2var_epi8(
				_mm512_loadu_si512(scanner->whole[i]), _mm512_loadu_si512(at + i),
				_mm512_loadu_si512(scanner->whole[i] + 64));
		marks[word] = _mm512_test_epi8_mask(groups, groups);
	}
}

#endif

/* A bit for each byte. */
static void mark(const struct scanner *scanner, const char *at, uint64_t *marks, size_t words)
{
#if defined(__aarch64__)
	mark_neon(scanner, at, marks, words);
#else
#if defined(__x86_64__)
	if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi"))
		return mark_avx512(scanner, at, marks, words);
	if (__builtin_cpu_supports("avx2"))
		return mark_avx2(scanner, at, marks, words);
#endif
	/* Without a vector unit, every position is compared. */
	memset(marks, UINT8_MAX, words * sizeof(*marks));
#endif
}

/* Returns how many there are. Most words have at most two, which then take no branch. */
static size_t list_marks(const uint64_t *marks, size_t words, uint16_t *offsets)
{
	const uint64_t last_bit = UINT64_C(1) << 63;
	size_t count = 0;

	for (size_t word = 0; word < words; word++) {
		uint64_t bits = marks[word];

		do {
			for (int i = 0; i < 2; i++, bits &= bits - 1) {
				offsets[count] = 64 * word + __builtin_ctzll(bits | last_bit);
				count += bits != 0;
			}
		} while (bits);
	}
	return count;
}

bool scan_stretch(struct scan *scan)
{
	size_t length = scan->end - scan->text;

	if (scan->searched >= length)
		return false;

	size_t size = MIN(length - scan->searched, SCAN_STRETCH), words = howmany(size, 64);
	uint64_t marks[SCAN_STRETCH / 64];

	scan->stretch = scan->text + scan->searched;
	mark(scan->scanner, scan->stretch, marks, words);
	scan->searched += size;
	scan->next = 0;
	scan->count = list_marks(marks, words, scan->marks);
	while (scan->count && scan->marks[scan->count - 1] >= size)
		scan->count--;
	return true;
}
