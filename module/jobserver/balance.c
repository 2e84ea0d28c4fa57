// SPDX-License-Identifier: GPL-2.0-only
/*
 * Even parts for builds.
 *
 * A client that waits asks again as soon as it has a token, and one that only tries asks once for
 * each job that it finishes. In order of arrival the first kind would end up with every token.
 * So the queue decides when a token is granted, and under the fair order to which user, but the
 * token goes to the reader that has the fewest. No other request moves.
 */
#include "jobserver/internal.h"

/* The reader whose request, grant or account @hold is, or NULL. */
static struct ksem_reader *ksem_balance_reader(struct ksem_hold *hold)
{
	if (!(hold->flags & KSEM_WHO_JOBSERVER))
		return NULL;
	return container_of(hold, struct ksem_token_request, request.hold)->reader;
}

static bool ksem_balance_by_user(const struct ksem_sem *sem)
{
	return sem->options && sem->options->policy.order == KSEM_ORDER_FAIR;
}

/* Has @a less than @b? Users are compared under the fair order, then builds, then processes. */
static bool ksem_balance_less(const struct ksem_reader *a, const struct ksem_reader *b)
{
	int offers = ksem_reader_granted(b) - ksem_reader_granted(a);

	if (a->holder->user != b->holder->user && ksem_balance_by_user(a->server->sem))
		return a->holder->user->held < b->holder->user->held;
	if (a->server != b->server)
		return (int)a->server->held < (int)b->server->held + offers;
	return (int)a->held < (int)b->held + offers;
}

/* Would @waiter be next if it had the place of @next? */
static bool ksem_balance_may_swap(const struct ksem_sem *sem, const struct ksem_waiter *waiter,
				  const struct ksem_waiter *next)
{
	if (waiter->rank.priority != next->rank.priority)
		return false;
	return waiter->user == next->user ||
	       (!ksem_balance_by_user(sem) &&
		ksem_user_weight(waiter->user) + KSEM_WHOLE <=
		ksem_user_cap(&sem->options->policy, waiter->user));
}

/*
 * Permits have come free. If a request for a token is next, let the reader that has the fewest
 * swap places with it. Among equals that is @writer, or else no token would ever stay put.
 */
void ksem_balance_pass(struct ksem_sem *sem, const struct ksem_reader *writer)
{
	struct ksem_request *next, *best, *request;
	const struct ksem_reader *reader, *least;

	lockdep_assert_held(&sem->lock);
	if (sem->nr_waiters < 2 || !sem->options || !ksem_sem_free(sem))
		return;
	ksem_options_use_policy(sem);
	next = ksem_options_next(sem, NULL, ktime_get_ns());
	least = next ? ksem_balance_reader(&next->hold) : NULL;
	if (!least)
		return;

	best = next;
	list_for_each_entry(request, &sem->waiters, hold.node) {
		reader = ksem_balance_reader(&request->hold);
		if (reader && ksem_balance_may_swap(sem, &request->opt.waiter, &next->opt.waiter) &&
		    (reader == writer ? !ksem_balance_less(least, reader) :
					ksem_balance_less(reader, least))) {
			best = request;
			least = reader;
		}
		cond_resched();
	}
	if (best == next)
		return;
	swap(best->opt.waiter.ticket, next->opt.waiter.ticket);
	/* That ranks each anew. */
	ksem_policy_set_priority(&sem->options->policy, &best->opt.waiter, best->opt.waiter.priority);
	ksem_policy_set_priority(&sem->options->policy, &next->opt.waiter, next->opt.waiter.priority);
}

/*
 * @reader wants a token, and none is free. An offer to a client that only tries may lie for a
 * long time, so end one that would give that client more than @reader has. True if there was one.
 */
bool ksem_balance_reclaim(const struct ksem_reader *reader)
{
	struct ksem_sem *sem = reader->server->sem;
	struct ksem_reader *other;
	struct ksem_hold *hold;
	int lead;

	lockdep_assert_held(&sem->lock);
	if (ksem_sem_free(sem))
		return false;
	list_for_each_entry(hold, &sem->holds, node) {
		cond_resched();
		other = ksem_balance_reader(hold);
		if (!other || !other->trying || !(other->offers || ksem_reader_granted(other)))
			continue;
		lead = reader->server->priority - other->server->priority;
		if (lead > 0 || (!lead && ksem_balance_less(reader, other))) {
			ksem_reader_end_offers(other);
			return true;
		}
	}
	return false;
}
