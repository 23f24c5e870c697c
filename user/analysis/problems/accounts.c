#include "analysis/problems/accounts.h"

#include "analysis/kept.h"

/* Past this, a problem's new subjects share one account that has none. */
#define MAX_ACCOUNTS 256

static struct account *find(struct accounts *accounts, const struct charge *charge,
			    uint64_t operation)
{
	uint64_t key =
		table_key(charge->subject, operation ^ (charge->problem << 1 | charge->is_routine));
	struct account *account = table_get(&accounts->by_key, key);

	if (account)
		return account;
	if (accounts->all.count >= MAX_ACCOUNTS && (charge->subject || operation))
		return find(accounts,
			    &(struct charge){.problem = charge->problem,
					     .is_routine = charge->is_routine},
			    0);
	account = xcalloc(1, sizeof(*account));
	*account = (struct account){
		.sum = {.kind = charge->problem, .subject = xstrdup(charge->subject)},
		.is_routine = charge->is_routine,
		.operation = operation,
	};
	table_put(&accounts->by_key, key, account);
	return *vec_push(&accounts->all) = account;
}

static void keep_as_worst(struct problem *sum, const struct episode *episode,
			  const struct verdict *verdict)
{
	struct episode brief = *episode;

	brief.threads = verdict ? episode_thread_of(episode, verdict) : NULL;
	brief.thread_count = brief.threads != NULL;
	brief.timeline = NULL;
	kept_free(sum->worst);
	sum->worst = kept_new(&brief, 0);
	sum->verdict = verdict ? sum->worst->verdicts + (verdict - episode->verdicts) : NULL;
}

void account_add(struct account *account, const struct episode *episode,
		 const struct charge *charge)
{
	struct problem *sum = &account->sum;

	sum->ns = add_saturating(sum->ns, charge->ns);
	sum->count += episode != NULL;
	if (charge->waited_ns <= sum->longest_ns)
		return;
	sum->longest_ns = charge->waited_ns;
	if (episode)
		keep_as_worst(sum, episode, charge->verdict);
}

struct account *accounts_charge(struct accounts *accounts, const struct episode *episode,
				const struct charge *charge)
{
	/* No finding about pauses that have no name may claim the collections among them. */
	bool is_own_time = episode && !charge->verdict && (episode->operation || !episode->gc);
	struct account *account =
		find(accounts, charge,
		     is_own_time ? operation_key(episode->kind, episode->operation) : 0);

	account_add(account, episode, charge);
	return account;
}

void accounts_free(struct accounts *accounts)
{
	vec_each(account, &accounts->all) {
		kept_free((*account)->sum.worst);
		free((char *)(*account)->sum.subject);
		free(*account);
	}
	vec_free(&accounts->all);
	table_free(&accounts->by_key, NULL);
}
