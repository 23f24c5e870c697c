/*
 * Reading within a block of log text. Each function moves the cursor past what it recognises, or
 * leaves it and returns false. None passes a newline; all may read into the block's slack.
 */
#pragma once

#include <string.h>

#include "base/util.h"

static inline bool is_digit(char c)
{
	return (unsigned char)(c - '0') < 10;
}

static inline bool is_letter(char c)
{
	return (unsigned char)((c | 0x20) - 'a') < 26;
}

static inline bool take_bytes(const char **cursor, const char *text, size_t length)
{
	if (memcmp(*cursor, text, length) != 0)
		return false;
	*cursor += length;
	return true;
}

#define take(cursor, literal) take_bytes(cursor, literal, sizeof(literal) - 1)

/* The same, without a move. */
#define stands_at(at, literal) (!memcmp(at, literal, sizeof(literal) - 1))

static inline void skip_spaces(const char **cursor)
{
	while (**cursor == ' ' || **cursor == '\t')
		(*cursor)++;
}

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* The top bit of each byte that is above `limit`; unreliable past one that is not ASCII. */
static inline uint64_t bytes_above(uint64_t word, unsigned limit)
{
	return ((word + EACH_BYTE(0x7f - limit)) | word) & EACH_BYTE(0x80);
}

/* The top bit of each byte that is 0. */
static inline uint64_t zero_bytes(uint64_t word)
{
	return ~(((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f)) | word) & EACH_BYTE(0x80);
}

static inline unsigned bytes_before(uint64_t marks)
{
	return marks ? __builtin_ctzll(marks) / 8 : 8;
}

/* Each byte is a digit's value, and the lowest byte is the first. */
static inline uint64_t value_of_digits(uint64_t word)
{
	word = (word * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
	word = (word * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
	return word * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* Up to eight digits at once: a loop over so few mispredicts its end on nearly every number. */
static inline unsigned peek_digits(const char *at, uint64_t *value)
{
	uint64_t word = load_word(at) ^ EACH_BYTE('0');
	unsigned count = bytes_before(bytes_above(word, 9));

	*value = count ? value_of_digits(word << (64 - 8 * count)) : 0;
	return count;
}

static inline int64_t power_of_ten(unsigned exponent)
{
	static const int64_t powers[] = {1,	 10,	  100,	    1000,      10000,
					 100000, 1000000, 10000000, 100000000, 1000000000};

	return powers[exponent];
}

/* Up to 18 digits. */
ALWAYS_INLINE bool take_number(const char **cursor, int64_t *number)
{
	const char *at = *cursor;
	uint64_t value, more;
	unsigned count = peek_digits(at, &value);

	if (count == 8) {
		count += peek_digits(at + 8, &more);
		value = value * power_of_ten(count - 8) + more;
		for (; count >= 16 && is_digit(at[count]); count++) {
			if (count == 18)
				return false;
			value = value * 10 + (at[count] - '0');
		}
	}
	*cursor += count;
	*number = (int64_t)value;
	return count;
}

/*
 * For a number whose length seldom changes from line to line. The CPU then foresees where it ends,
 * and reads on without waiting for that. Leaves the digits past the first `most`.
 */
ALWAYS_INLINE unsigned take_digits(const char **cursor, unsigned most, int64_t *number)
{
	const char *at = *cursor;
	unsigned count = 0;
	int64_t value = 0;

#pragma GCC unroll 18
	for (; count < most; count++) {
		unsigned digit = (unsigned char)at[count] - '0';

		if (digit > 9)
			break;
		value = value * 10 + digit;
	}
	*cursor += count;
	*number = value;
	return count;
}

/* The digits after a decimal mark, as so many parts of 10^`places`. Finer ones are dropped. */
ALWAYS_INLINE bool take_fraction(const char **cursor, unsigned places, int64_t *parts)
{
	const char *start = *cursor;
	unsigned count = take_digits(cursor, places, parts);

	*parts *= power_of_ten(places - count);
	while (is_digit(**cursor))
		(*cursor)++;
	return *cursor > start;
}

/* "12.345", or "12,345" as some locales have it, in units of 10^`places` nanoseconds. */
ALWAYS_INLINE bool take_decimal(const char **cursor, unsigned places, int64_t *ns)
{
	const char *at = *cursor;
	int64_t whole, parts = 0;

	if (!take_digits(&at, 9, &whole) || is_digit(*at))
		return false;
	if ((*at == '.' || *at == ',') && is_digit(at[1])) {
		at++;
		take_fraction(&at, places, &parts);
	}
	*ns = whole * power_of_ten(places) + parts;
	*cursor = at;
	return true;
}

/* Up to eight digits at once, in the same way. */
static inline unsigned peek_hex(const char *at, uint64_t *value)
{
	uint64_t word = load_word(at);
	uint64_t letters = (word | EACH_BYTE(0x20)) ^ EACH_BYTE('a' - 1);
	unsigned count = bytes_before(bytes_above(word ^ EACH_BYTE('0'), 9) &
				      (bytes_above(letters, 6) | ~bytes_above(letters, 0)));

	word = (word & EACH_BYTE(15)) + (word >> 6 & EACH_BYTE(1)) * 9;
	word = count ? word << (64 - 8 * count) : 0;
	word = (word << 4 | word >> 8) & 0x00ff00ff00ff00ff;
	word = (word << 8 | word >> 16) & 0x0000ffff0000ffff;
	*value = (word << 16 | word >> 32) & 0xffffffff;
	return count;
}

/* Up to 16 digits: what follows them is the caller's to check. */
ALWAYS_INLINE bool take_hex(const char **cursor, uint64_t *number)
{
	uint64_t more = 0;
	unsigned count = peek_hex(*cursor, number);
	unsigned later = count == 8 ? peek_hex(*cursor + 8, &more) : 0;

	*number = *number << 4 * later | more;
	*cursor += count + later;
	return count;
}
