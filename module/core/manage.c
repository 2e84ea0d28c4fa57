// SPDX-License-Identifier: GPL-2.0-only
/* Acting on others' holds and requests, and removing a semaphore. */
#include <linux/cred.h>

#include "core/access.h"
#include "core/hold.h"
#include "core/holder.h"
#include "core/lock.h"
#include "core/manage.h"
#include "core/queue.h"
#include "core/user.h"

/* End a hold or a request. Whatever shared the hold carries on uncounted. */
int ksem_revoke(struct ksem_sem *sem, u64 id)
{
	struct ksem_request *request;
	struct ksem_holder *holder;
	struct ksem_hold *hold;
	int err = ksem_access_change(sem);

	if (err)
		return err;
	hold = ksem_hold_find(sem, id);
	if (!hold || hold->kind == KSEM_HOLD_REQUEST) {
		request = hold ? ksem_request_of(hold) : ksem_queue_find(sem, id);
		if (!request)
			return -ENOENT;
		ksem_queue_end(request, -ECANCELED, KSEM_REASON_REVOKE);
		return 0;
	}

	holder = hold->holder;
	if (hold->kind == KSEM_HOLD_HOLDER) {
		holder->share = NULL;
		atomic_set(&holder->outstanding, 0);
	}
	ksem_hold_end(hold, KSEM_REASON_REVOKE);
	ksem_holder_tidy(holder);
	return 0;
}

/* Whoever could kill a waiting process may end its wait instead. */
int ksem_end_wait(struct ksem_sem *sem, u64 id)
{
	struct ksem_request *request = ksem_queue_find(sem, id);

	if (!request)
		return -ENOENT;
	if (ksem_access_process(request->hold.holder->pid) && ksem_access_change(sem))
		return -EPERM;
	ksem_queue_end(request, -ECANCELED, KSEM_REASON_REVOKE);
	return 0;
}

int ksem_prioritize(struct ksem_sem *sem, u64 id, int priority)
{
	struct ksem_request *request = ksem_queue_find(sem, id);
	struct ksem_waiter *waiter;

	if (!request)
		return -ENOENT;
	waiter = &request->waiter;
	if ((priority > waiter->priority || !ksem_user_is(waiter->user, current_uid())) &&
	    ksem_access_prioritize(sem))
		return -EPERM;
	ksem_policy_set_priority(&sem->queue->policy, waiter, priority);
	return 0;
}

int ksem_remove(struct ksem_sem *sem, bool force)
{
	int err = ksem_access_manage(sem);

	if (err)
		return err;
	if (sem->removed)
		return -EIDRM;
	if (sem->claims || (!force && ksem_busy(sem)))
		return -EBUSY;
	ksem_unlink(sem);
	return 0;
}
