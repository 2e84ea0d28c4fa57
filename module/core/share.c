// SPDX-License-Identifier: GPL-2.0-only
/* Shares: keeping a hold counted for as long as something other than its process needs it. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/access.h"
#include "core/hold.h"
#include "core/holder.h"
#include "core/lock.h"
#include "core/process.h"
#include "core/queue.h"
#include "core/sem.h"
#include "core/share.h"

/* A spare for the calls below, which may take it; or for kfree(). Not under a lock. */
struct ksem_share *ksem_share_new(void)
{
	return kzalloc(sizeof(struct ksem_share), GFP_KERNEL_ACCOUNT);
}

static struct ksem_share *ksem_share_attach(struct ksem_holder *holder, struct ksem_share **spare)
{
	struct ksem_share *share = *spare;

	lockdep_assert_held(&holder->sem->lock);
	*spare = NULL;
	share->hold.holder = holder;
	share->hold.kind = KSEM_HOLD_SHARE;
	hlist_add_head(&share->node, &holder->shares);
	/* A share may outlive the process. */
	ksem_process_refresh(holder);
	return share;
}

/* Become a sharer of the hold of @holder, a process that has permits and none cached. */
struct ksem_share *ksem_share_hold(struct ksem_holder *holder, struct ksem_share **spare)
{
	if (!holder->share)
		holder->share = ksem_share_attach(holder, spare);
	return ksem_share_get(holder->share);
}

/* Instead of collecting the granted @request, make it a hold that only its sharers keep. */
struct ksem_share *ksem_share_grant(struct ksem_request *request, struct ksem_share **spare)
{
	struct ksem_holder *holder = request->hold.holder;
	struct ksem_share *share = ksem_share_attach(holder, spare);

	share->hold.flags = request->hold.flags;
	ksem_hold_merge(&share->hold, &request->hold);
	request->result = KSEM_FINISHED;
	ksem_queue_restart_tagged(holder);
	return ksem_share_get(share);
}

/* Share the hold with @id, or the current process's if that is 0, if the caller may. */
struct ksem_share *ksem_share_by_id(struct ksem_sem *sem, u64 id, struct ksem_share **spare)
{
	struct ksem_holder *own = ksem_holder_find(sem, task_tgid(current));
	struct ksem_hold *hold = id ? ksem_hold_find(sem, id) : own ? &own->hold : NULL;
	int err;

	if (!hold || !hold->permits || hold->kind == KSEM_HOLD_REQUEST || !hold->holder->pid)
		return ERR_PTR(-ENOENT);
	err = hold->holder->dead ? -ESRCH : ksem_access_process(hold->holder->pid);
	err = err ?: ksem_sem_check_refs(sem, true);
	if (err)
		return ERR_PTR(err);
	if (hold->kind == KSEM_HOLD_SHARE)
		return ksem_share_get(container_of(hold, struct ksem_share, hold));
	return ksem_share_hold(hold->holder, spare);
}

/* Stop being a sharer. Takes the lock. */
void ksem_share_put(struct ksem_share *share)
{
	struct ksem_holder *holder = share->hold.holder;
	struct ksem_sem *sem = holder->sem;

	ksem_lock(sem);
	if (!--share->sharers) {
		if (holder->share == share)
			holder->share = NULL;
		ksem_hold_end(&share->hold, KSEM_REASON_CLOSE);
		hlist_del(&share->node);
		kvfree(share->hold.uses.use);
		put_pid(share->session);
		kfree(share);
		ksem_holder_tidy(holder);
	}
	ksem_unlock(sem);
	ksem_sem_put(sem);
}
