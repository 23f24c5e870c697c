#include "analysis/problems/diagnose.h"

#include "analysis/problems/operations.h"

#define PROBLEM_PERCENT 1
#define PROBLEM_WAIT_NS (100 * NS_PER_MS)
#define ROUTINE_PERCENT 5
#define ROUTINE_WAIT_NS (200 * NS_PER_MS)
/* Routine collections that are shorter than this are too many, rather than too long. */
#define SHORT_COLLECTION_NS (50 * NS_PER_MS)
/* A share of less than this says nothing. */
#define SHORTEST_TRACE_NS NS_PER_S
/* A heap that was full for less of the trouble than this was only passing through. */
#define FULL_OWNS_FROM_SHARE 8

/* Copies of a ledger's accounts, to be moved between and merged. */
typedef VEC(struct account) account_list;

static void merge(struct problem *into, const struct problem *from)
{
	into->ns = add_saturating(into->ns, from->ns);
	into->count += from->count;
	if (into->worst && from->longest_ns <= into->longest_ns)
		return;
	into->longest_ns = MAX(into->longest_ns, from->longest_ns);
	into->worst = from->worst;
	into->verdict = from->verdict;
}

/* A full heap keeps its time: while it is full, what a finding advises would give little back. */
static void grant(account_list *accounts, const struct ledger *ledger, const struct claim *claim)
{
	uint64_t operation = operation_key(claim->kind, claim->operation);
	struct problem granted = {.kind = claim->problem,
				  .count = claim->count,
				  .subject = claim->operation,
				  .finding = ledger->latest[claim->problem].finding};

	vec_each(account, accounts) {
		struct problem *sum = &account->sum;
		int64_t ns = MIN(sum->ns, claim->ns - granted.ns);

		if (account->operation != operation || sum->kind == PROBLEM_HEAP_FULL || ns <= 0)
			continue;
		granted.worst = granted.worst ?: sum->worst;
		granted.longest_ns =
			MAX(granted.longest_ns, MIN(claim->longest_ns, sum->longest_ns));
		granted.ns += ns;
		sum->ns -= ns;
		sum->longest_ns = MIN(sum->longest_ns, sum->ns);
	}
	if (granted.ns)
		*vec_push(accounts) = (struct account){.sum = granted};
}

/* A process that had the CPU for only a small part of all the waits is one of many. */
static void pool_small_neighbours(account_list *accounts)
{
	int64_t waited_ns = 0;

	vec_each(account, accounts)
		if (account->sum.kind == PROBLEM_NEIGHBOUR ||
		    (account->sum.kind == PROBLEM_CPU_STARVED && account->sum.verdict &&
		     verdict_behind(account->sum.verdict) != BEHIND_OWN_THREADS))
			waited_ns += account->sum.ns;
	vec_each(account, accounts) {
		struct problem *sum = &account->sum;

		if (sum->kind == PROBLEM_NEIGHBOUR && sum->ns <= waited_ns / 2 &&
		    sum->longest_ns < PROBLEM_WAIT_NS) {
			sum->kind = PROBLEM_CPU_STARVED;
			sum->subject = NULL;
		}
	}
}

/*
 * Routine collections are one problem, named for the phase that cost most. Those whose phases are
 * not known are taken to be like the rest, unless they are nearly all.
 */
static void name_routine_work(account_list *accounts)
{
	const struct problem *costliest = NULL;
	int64_t all_ns = 0;

	vec_each(account, accounts) {
		if (!account->is_routine || account->sum.kind != PROBLEM_GC_WORK)
			continue;
		all_ns = add_saturating(all_ns, account->sum.ns);
		if (account->sum.subject && (!costliest || account->sum.ns > costliest->ns))
			costliest = &account->sum;
	}

	const char *phase = costliest && costliest->ns >= all_ns / 10 ? costliest->subject : NULL;

	vec_each(account, accounts)
		if (account->is_routine && account->sum.kind == PROBLEM_GC_WORK)
			account->sum.subject = phase;
}

/*
 * A heap that hovers around full also falls behind in between. The larger heap that cures the one
 * cures the other, so they are one problem.
 */
static void join_to_full_heap(account_list *accounts)
{
	const struct account *full = NULL;
	int64_t full_ns = 0, behind_ns = 0;

	vec_each(account, accounts) {
		if (account->sum.kind == PROBLEM_ALLOCATION_RATE)
			behind_ns = add_saturating(behind_ns, account->sum.ns);
		if (account->sum.kind != PROBLEM_HEAP_FULL)
			continue;
		full_ns = add_saturating(full_ns, account->sum.ns);
		full = account;
	}
	vec_each(account, accounts) {
		if (!full || full_ns < behind_ns / FULL_OWNS_FROM_SHARE ||
		    account->sum.kind != PROBLEM_ALLOCATION_RATE)
			continue;
		account->sum.kind = PROBLEM_HEAP_FULL;
		account->sum.subject = full->sum.subject;
	}
}

static void merge_alike(account_list *accounts)
{
	size_t kept = 0;

	vec_each(account, accounts) {
		struct account *alike = accounts->items;

		while (alike < accounts->items + kept &&
		       (alike->sum.kind != account->sum.kind ||
			alike->is_routine != account->is_routine ||
			!same_text(alike->sum.subject, account->sum.subject)))
			alike++;
		if (alike == accounts->items + kept) {
			accounts->items[kept++] = *account;
			continue;
		}
		merge(&alike->sum, &account->sum);
	}
	accounts->count = kept;
}

static bool matters(const struct account *account, const struct diagnosis *diagnosis)
{
	int64_t span_ns = MAX(diagnosis->duration_ns,
			      diagnosis->jvm->from_log ? SHORTEST_LOG_NS : SHORTEST_TRACE_NS);

	if (account->sum.longest_ns >= (account->is_routine ? ROUTINE_WAIT_NS : PROBLEM_WAIT_NS))
		return true;
	return diagnosis->duration_ns != NS_UNKNOWN &&
	       account->sum.ns >=
		       span_ns / 100 * (account->is_routine ? ROUTINE_PERCENT : PROBLEM_PERCENT);
}

static void keep_problems(account_list *accounts, const struct diagnosis *diagnosis)
{
	size_t kept = 0;

	vec_each(account, accounts) {
		struct problem *sum = &account->sum;

		if (!matters(account, diagnosis))
			continue;
		if (account->is_routine && sum->kind == PROBLEM_GC_WORK &&
		    !is_curable_phase(sum->subject) && sum->longest_ns < ROUTINE_WAIT_NS &&
		    sum->ns / MAX(sum->count, 1) < SHORT_COLLECTION_NS) {
			sum->kind = PROBLEM_ALLOCATION_RATE;
			sum->subject = NULL;
		}
		account->is_routine = false;
		accounts->items[kept++] = *account;
	}
	accounts->count = kept;
}

static int by_charge(const void *left, const void *right)
{
	const struct problem *a = left, *b = right;

	if (a->ns != b->ns)
		return COMPARE(b->ns, a->ns);
	return COMPARE(a->kind, b->kind) ?: strcmp(a->subject ?: "", b->subject ?: "");
}

static void find_problems(struct diagnosis *diagnosis, const struct ledger *ledger,
			  struct arena *arena)
{
	account_list accounts = {0};

	vec_each(account, &ledger->accounts.all)
		*vec_push(&accounts) = **account;
	vec_each(claim, &ledger->claims)
		grant(&accounts, ledger, claim);
	pool_small_neighbours(&accounts);
	name_routine_work(&accounts);
	merge_alike(&accounts);
	keep_problems(&accounts, diagnosis);
	join_to_full_heap(&accounts);
	merge_alike(&accounts);

	struct problem *found = arena_alloc(arena, accounts.count * sizeof(*found));

	for (size_t i = 0; i < accounts.count; i++)
		found[i] = accounts.items[i].sum;
	qsort(found, accounts.count, sizeof(*found), by_charge);
	diagnosis->problems = found;
	diagnosis->problem_count = accounts.count;
	vec_free(&accounts);
}

static enum health health_of(const struct diagnosis *diagnosis)
{
	if (diagnosis->stuck)
		return HEALTH_STUCK;
	if (diagnosis->problem_count)
		return HEALTH_PROBLEM;
	return diagnosis_has_blind_spot(diagnosis) ? HEALTH_UNKNOWN : HEALTH_GOOD;
}

struct diagnosis diagnose(const struct ledger *ledger, struct arena *arena)
{
	struct diagnosis diagnosis = ledger->totals;

	diagnosis.heap = ledger->heap.use;
	diagnosis.duration_ns = NS_UNKNOWN;
	if (ledger->end_ns >= ledger->begin_ns) {
		diagnosis.duration_ns = ledger->end_ns - ledger->begin_ns;
		/* Shares of overlapping waits are estimates, and a log's stamps are rounded. */
		diagnosis.lost_ns = MIN(diagnosis.lost_ns, diagnosis.duration_ns);
	}
	find_problems(&diagnosis, ledger, arena);
	diagnosis.state = health_of(&diagnosis);
	return diagnosis;
}
