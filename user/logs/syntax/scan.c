/*
 * The labels' keys are dealt into eight groups, one for each bit of a byte. Table look-ups by
 * half-byte, which vector units do for a whole register at once, tell for each position which
 * groups might have a key there. Those few positions are marked, and only they are compared.
 *
 * A group also lets through every mix of its keys' half-bytes. So each key joins the group in which
 * it lets the least other text through.
 */
#include "logs/syntax/scan.h"

#include <assert.h>
#include <ctype.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define GROUP_COUNT 8
#define ANY_HALF UINT16_MAX

/* For one byte of a group's keys: a bit for each value of either half that it allows. */
struct halves {
	uint16_t low, high;
};

/* Roughly how often a byte occurs in a log. */
static unsigned frequency(int byte)
{
	if (byte == ' ')
		return 60;
	if (isdigit(byte) || islower(byte) || (byte && strchr(".:[]", byte)))
		return 16;
	return isprint(byte) ? 2 : 0;
}

static double share_allowed(struct halves halves)
{
	static unsigned frequencies[128];
	unsigned sum = 0;

	for (int byte = frequencies[' '] ? 128 : 0; byte < 128; byte++)
		frequencies[byte] = frequency(byte);
	for (unsigned high = halves.high & UINT8_MAX; high; high &= high - 1)
		for (unsigned low = halves.low; low; low &= low - 1)
			sum += frequencies[16 * __builtin_ctz(high) + __builtin_ctz(low)];
	return sum;
}

static struct halves halves_of_group(const struct scanner *scanner, size_t group, size_t index)
{
	struct halves halves = {0};

	for (unsigned half = 0; half < 16; half++) {
		halves.low |= (scanner->low[index][half] >> group & 1) << half;
		halves.high |= (scanner->high[index][half] >> group & 1) << half;
	}
	return halves;
}

/* A key of three bytes allows any fourth. */
static struct halves halves_of_key(const char *key, size_t index)
{
	return key[index] ? (struct halves){1 << (key[index] & 15), 1 << (key[index] >> 4)}
			  : (struct halves){ANY_HALF, ANY_HALF};
}

/* How much more text the group would let through with this key. */
static double cost_of_joining(const struct scanner *scanner, size_t group, const char *key)
{
	double before = 1, after = 1;

	for (size_t i = 0; i < SCAN_KEY_SIZE; i++) {
		struct halves had = halves_of_group(scanner, group, i), own = halves_of_key(key, i);

		before *= share_allowed(had);
		after *= share_allowed((struct halves){had.low | own.low, had.high | own.high});
	}
	return after - before;
}

static void join_cheapest_group(struct scanner *scanner, const char *key)
{
	size_t cheapest = 0;
	double least = cost_of_joining(scanner, 0, key);

	for (size_t group = 1; group < GROUP_COUNT && least > 0; group++) {
		double cost = cost_of_joining(scanner, group, key);

		if (cost < least) {
			least = cost;
			cheapest = group;
		}
	}
	for (size_t i = 0; i < SCAN_KEY_SIZE; i++) {
		struct halves own = halves_of_key(key, i);

		for (unsigned half = 0; half < 16; half++) {
			scanner->low[i][half] |= (own.low >> half & 1) << cheapest;
			scanner->high[i][half] |= (own.high >> half & 1) << cheapest;
		}
	}
}

static void add_label(struct scanner *scanner, const char *text, size_t key)
{
	size_t number = scanner->count++;
	struct scan_label *label = &scanner->labels[number];

	assert(number < SCAN_LABEL_LIMIT && strlen(text) < sizeof(label->text));
	*label = (struct scan_label){.length = strlen(text), .key = key};
	memcpy(label->text, text, label->length);
	scanner->by_key[scan_hash(label->text + key)] |= UINT64_C(1) << number;
}

void scanner_add(struct scanner *scanner, const char *text, const char *key)
{
	const char *inside = strstr(text, key);

	assert(inside && strlen(key) >= SCAN_KEY_SIZE - 1 && strlen(key) <= SCAN_KEY_SIZE);
	add_label(scanner, text, inside - text);
	join_cheapest_group(scanner, key);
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

#endif

void scan_mark(struct scan *scan, const char *from)
{
	size_t words = MIN(howmany((size_t)(scan->end - from), 64), SCAN_MARK_WORDS);

	scan->marked = from;
	scan->marked_length = 64 * words;
#if defined(__aarch64__)
	mark_neon(scan->scanner, from, scan->marks, words);
#else
#if defined(__x86_64__)
	if (__builtin_cpu_supports("avx2"))
		return mark_avx2(scan->scanner, from, scan->marks, words);
#endif
	/* Without a vector unit, every position is compared. */
	memset(scan->marks, UINT8_MAX, words * sizeof(*scan->marks));
#endif
}
