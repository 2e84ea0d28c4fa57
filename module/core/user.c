// SPDX-License-Identifier: GPL-2.0-only
/* A semaphore's records of its users. All drivers count as the user INVALID_UID. */
#include <linux/slab.h>

#include "core/sem.h"
#include "core/user.h"

/* For ksem_user_get() or kfree(). Not under a lock. */
struct ksem_user *ksem_user_new(void)
{
	return kzalloc(sizeof(struct ksem_user), GFP_KERNEL_ACCOUNT);
}

static int ksem_user_compare(struct rb_node *left, const struct rb_node *right)
{
	u32 a = rb_entry(left, struct ksem_user, node)->uid;
	u32 b = rb_entry(right, struct ksem_user, node)->uid;

	return (a > b) - (a < b);
}

/* A reference to the record of @uid. Takes *@spare if there is none yet. */
struct ksem_user *ksem_user_get(struct ksem_sem *sem, kuid_t uid, struct ksem_user **spare)
{
	struct ksem_user *user = *spare;
	struct rb_node *known;

	lockdep_assert_held(&sem->lock);
	user->uid = __kuid_val(uid);
	user->uncapped = !uid_valid(uid);
	known = rb_find_add(&user->node, &sem->users, ksem_user_compare);
	if (known)
		user = rb_entry(known, struct ksem_user, node);
	else
		*spare = NULL;
	sem->nr_users += !known;
	user->refs++;
	return user;
}

static void ksem_user_tidy(struct ksem_sem *sem, struct ksem_user *user)
{
	if (user->refs)
		return;
	rb_erase(&user->node, &sem->users);
	sem->nr_users--;
	kfree(user);
}

/*
 * The fair order needs a user's last grant between its jobs, while others use the semaphore. A user
 * beyond the bound is forgotten, and next time counts as one that has not been served yet.
 */
void ksem_user_put(struct ksem_sem *sem, struct ksem_user *user)
{
	struct rb_node *node, *next;

	lockdep_assert_held(&sem->lock);
	user->refs--;
	if (!RB_EMPTY_ROOT(&sem->holders)) {
		if (!sem->queue || !ksem_user_served(&sem->queue->policy, user) ||
		    sem->nr_users > READ_ONCE(ksem_max_refs))
			ksem_user_tidy(sem, user);
		return;
	}
	for (node = rb_first(&sem->users); node; node = next) {
		next = rb_next(node);
		ksem_user_tidy(sem, rb_entry(node, struct ksem_user, node));
	}
}
