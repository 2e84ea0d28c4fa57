// SPDX-License-Identifier: GPL-2.0-only
/* Shares: a hold stays counted for as long as a keep descriptor or a gate's open needs it. */
#include <linux/slab.h>

#include "core/core.h"
#include "options/job.h"
#include "options/labels.h"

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
	share->sem = holder->sem;
	share->hold.holder = holder;
	share->hold.kind = KSEM_HOLD_SHARE;
	hlist_add_head(&share->node, &holder->opt.shares);
	holder->pins++;
	/* A share may outlive the process. */
	ksem_holder_refresh(holder);
	return share;
}

/* Become a sharer of the hold of @holder, a process that has permits and none cached. */
struct ksem_share *ksem_share_hold(struct ksem_holder *holder, struct ksem_share **spare)
{
	if (!holder->opt.share)
		holder->opt.share = ksem_share_attach(holder, spare);
	return ksem_share_get(holder->opt.share);
}

/* Instead of collecting the granted @request, make it a hold that only its sharers have. */
struct ksem_share *ksem_share_grant(struct ksem_request *request, struct ksem_share **spare)
{
	struct ksem_holder *holder = request->hold.holder;
	struct ksem_share *share = ksem_share_attach(holder, spare);

	share->hold.flags = request->hold.flags;
	ksem_hold_merge(&share->hold, &request->hold);
	request->result = KSEM_FINISHED;
	ksem_restart_tagged(holder);
	return ksem_share_get(share);
}

/* Share the hold with @id, or the current process's if that is 0, if the caller may. */
struct ksem_share *ksem_share_by_id(struct ksem_sem *sem, u64 id, struct ksem_share **spare)
{
	struct ksem_holder *own = ksem_holder_find(sem, task_tgid(current));
	struct ksem_hold *hold;
	int err;

	ksem_cache_recall_all(sem);
	hold = id ? ksem_hold_find(sem, id) : own ? &own->hold : NULL;
	if (!hold || !hold->permits || hold->kind == KSEM_HOLD_REQUEST || !hold->holder->pid)
		return ERR_PTR(-ENOENT);
	err = ksem_job_access(hold) ?: ksem_sem_check_refs(sem, true);
	if (err)
		return ERR_PTR(err);
	if (hold->kind == KSEM_HOLD_SHARE)
		return ksem_share_get(container_of(hold, struct ksem_share, hold));
	return ksem_share_hold(hold->holder, spare);
}

/* Count @hold to the user of @to, if the cap allows. */
static int ksem_share_change_user(struct ksem_holder *to, const struct ksem_hold *hold)
{
	struct ksem_policy *policy = to->sem->options ? &to->sem->options->policy : NULL;
	struct ksem_user *from = hold->holder->user;
	u64 discount = 0;
	u32 i;

	if (to->user == from)
		return 0;
	for (i = 0; i < hold->opt.uses.nr; i++)
		discount += (u64)hold->opt.uses.use[i].permits * hold->opt.uses.use[i].discount;
	if (policy && ksem_user_weight(to->user) + (u64)hold->permits * KSEM_WHOLE - discount >
		      ksem_user_cap(policy, to->user))
		return -ERANGE;
	if (policy && ksem_policy_by_user(policy) && to->sem->nr_waiters)
		ksem_options_use_policy(to->sem);
	from->held -= hold->permits;
	from->discount -= discount;
	to->user->held += hold->permits;
	to->user->discount += discount;
	if (policy && ksem_policy_by_user(policy)) {
		ksem_policy_user_changed(policy, from);
		ksem_policy_user_changed(policy, to->user);
	}
	return 0;
}

static int ksem_share_move(struct ksem_share *share, struct ksem_holder *own)
{
	struct ksem_hold *hold = ksem_share_counted(share);
	struct ksem_holder *old = hold->holder;
	struct ksem_options *options = own->sem->options;
	int err;

	if (!hold->permits)
		return -ENOENT;
	if (hold == &own->hold)
		return 0;
	/* Its signals have gone to the old process, and no more would come. */
	if (hold->opt.expired && !timerqueue_node_queued(&hold->opt.expiry))
		return -ETIME;
	err = own->hold.permits ? -EBUSY : ksem_share_change_user(own, hold);
	if (err)
		return err;

	/* The thread and its boost are the old process's. */
	ksem_inherit_end(options, hold);
	if (options && options->policy.inherit) {
		hold->opt.thread = get_pid(task_pid(current));
		options->boosts_stale = true;
	}
	ksem_hold_merge(&own->hold, hold);
	if (old->opt.share == share)
		old->opt.share = NULL;
	own->opt.share = share;
	share->hold.holder = own;
	hlist_del(&share->node);
	old->pins--;
	hlist_add_head(&share->node, &own->opt.shares);
	own->pins++;
	ksem_holder_refresh(own);
	ksem_restart_tagged(own);
	ksem_holder_tidy(old);
	return 0;
}

/* Make the current process the holder of the hold of @share. Takes the lock. */
int ksem_share_adopt(struct ksem_share *share)
{
	struct ksem_holder *own;
	int err;

	ksem_lock(share->sem);
	own = ksem_holder_get(share->sem, task_tgid(current));
	err = PTR_ERR_OR_ZERO(own);
	if (!err) {
		err = ksem_share_move(share, own);
		ksem_holder_tidy(own);
	}
	ksem_unlock(share->sem);
	return err;
}

/* @holder's process is done with its shared hold. That stays counted, and takes no more. */
void ksem_share_take_over(struct ksem_holder *holder)
{
	struct ksem_share *share = holder->opt.share;

	share->hold.flags = KSEM_WHO_RELEASED;
	ksem_hold_merge(&share->hold, &holder->hold);
	holder->opt.share = NULL;
}

/* The permits of the shared @hold that its process has not released. */
u32 ksem_share_releasable(const struct ksem_hold *hold)
{
	u32 i, permits = hold->permits;

	for (i = 0; i < hold->opt.uses.nr; i++)
		permits -= hold->opt.uses.use[i].released;
	return permits;
}

/* Return up to @permits of @use, but not the last if its device is open. Returns how many. */
static u32 ksem_share_return_unused(struct ksem_hold *hold, struct ksem_use *use, u32 permits)
{
	permits = min(permits, use->permits - !!use->opens);
	if (permits)
		ksem_hold_return(hold, permits, use, KSEM_REASON_RELEASE);
	return permits;
}

/* Release @permits, those of @use unless that is NULL, of a hold that others share. */
void ksem_share_release(struct ksem_holder *holder, u32 permits, struct ksem_use *use)
{
	struct ksem_hold *hold = &holder->hold;
	struct ksem_uses *uses = &hold->opt.uses;
	u32 i, slotless;

	if (permits == ksem_share_releasable(hold)) {
		ksem_share_take_over(holder);
		return;
	}
	if (use) {
		if (ksem_share_return_unused(hold, use, permits) < permits)
			use->released = true;
		return;
	}
	slotless = ksem_uses_slotless(hold, permits);
	if (slotless)
		ksem_hold_return(hold, slotless, NULL, KSEM_REASON_RELEASE);
	permits -= slotless;
	for (i = uses->nr; permits && i--; )
		permits -= ksem_share_return_unused(hold, &uses->use[i], permits);
	for (i = uses->nr; permits && i--; ) {
		permits -= !uses->use[i].released;
		uses->use[i].released = true;
	}
}

/*
 * A sharer is opening the device of @label, or of no slot if that is "". The hold has that slot,
 * which now stays until the close. Returns the slot, which is good only for ksem_share_close(); or NULL.
 */
const struct ksem_slot *ksem_share_open(struct ksem_share *share, const char *label)
{
	struct ksem_use *use = ksem_uses_find(&ksem_share_counted(share)->opt.uses, label);

	if (!use)
		return NULL;
	use->opens++;
	return use->slot;
}

/* A hold that has been revoked has no slots. */
static void ksem_share_close_slot(struct ksem_hold *hold, const struct ksem_slot *slot)
{
	struct ksem_use *use;

	for (use = hold->opt.uses.use; use < hold->opt.uses.use + hold->opt.uses.nr; use++) {
		if (use->slot != slot || !use->opens)
			continue;
		if (!--use->opens && use->released) {
			use->released = false;
			ksem_hold_return(hold, 1, use, KSEM_REASON_CLOSE);
		}
		return;
	}
}

/* Stop being a sharer, and undo the ksem_share_open() that gave @slot. Takes the lock. */
void ksem_share_close(struct ksem_share *share, const struct ksem_slot *slot)
{
	struct ksem_sem *sem = share->sem;
	struct ksem_holder *holder;

	ksem_lock(sem);
	holder = share->hold.holder;
	if (slot)
		ksem_share_close_slot(ksem_share_counted(share), slot);
	if (!--share->sharers) {
		if (holder->opt.share == share)
			holder->opt.share = NULL;
		/* A supervisor closes its descriptor because the job has exited. */
		ksem_hold_end(&share->hold, share->supervisor ? KSEM_REASON_EXIT : KSEM_REASON_CLOSE);
		hlist_del(&share->node);
		holder->pins--;
		kvfree(share->hold.opt.uses.use);
		put_pid(share->session);
		put_pid(share->supervisor);
		put_cred(share->cred);
		kfree(share);
		ksem_holder_tidy(holder);
	}
	ksem_unlock(sem);
	ksem_sem_put(sem);
}

/* Opens that wait, and may be able to share instead */

/* @holder has gained a hold. */
void ksem_restart_tagged(struct ksem_holder *holder)
{
	struct ksem_request *request;

	hlist_for_each_entry(request, &holder->opt.tagged, opt.tagged) {
		if (request->result == KSEM_WAITING)
			ksem_queue_suspend(request, KSEM_AGAIN);
		else
			ksem_queue_end(request, KSEM_AGAIN, KSEM_REASON_CANCEL);
		cond_resched();
	}
}

/* Have the waiting requests whose tags @match start again. */
void ksem_restart_if(struct ksem_sem *sem, bool (*match)(const void *tag, const void *data),
		     const void *data)
{
	struct ksem_request *request, *next;

	lockdep_assert_held(&sem->lock);
	ksem_for_each_waiting(request, next, sem) {
		if (request->opt.tag && match(request->opt.tag, data))
			ksem_queue_suspend(request, KSEM_AGAIN);
		cond_resched();
	}
}
