/* Lost time, summed by problem and subject, in bounded memory. Zero-initialise to start. */
#pragma once

#include "base/table.h"
#include "base/vec.h"
#include "model/diagnosis.h"

/* A part of one episode's lost time, and whose it is. */
struct charge {
	enum problem_kind problem;
	const char *subject;
	const struct verdict *verdict; /* NULL: it is the operation's own time */
	bool is_routine;	       /* a healthy JVM has these too, so it takes more to matter */
	int64_t ns, waited_ns;
};

struct account {
	struct problem sum;
	bool is_routine;
	uint64_t operation; /* of operation_key(), where this is that one's own time; else 0 */
};

struct accounts {
	struct table by_key;
	VEC(struct account *) all; /* in the order of their first charges */
};

static inline uint64_t operation_key(enum episode_kind kind, const char *operation)
{
	return table_key(operation, kind) | 1;
}

/* `episode` may be NULL. Returns the account that it charged. */
struct account *accounts_charge(struct accounts *accounts, const struct episode *episode,
				const struct charge *charge);
/* For a further charge that differs from one that `account` took only in its times. */
void account_add(struct account *account, const struct episode *episode,
		 const struct charge *charge);
void accounts_free(struct accounts *accounts);
