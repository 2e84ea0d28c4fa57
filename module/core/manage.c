// SPDX-License-Identifier: GPL-2.0-only
/* Acting on others' holds and requests, and removing a semaphore. Each checks the rights. */
#include "core/core.h"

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
		ksem_options_revoke(holder);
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

int ksem_remove(struct ksem_sem *sem, bool force)
{
	int err = ksem_access_manage(sem);

	if (err)
		return err;
	if (sem->removed)
		return -EIDRM;
	if (sem->nr_gates || (!force && ksem_sem_busy(sem)))
		return -EBUSY;
	ksem_unlink(sem);
	return 0;
}
