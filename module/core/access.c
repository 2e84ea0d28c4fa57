// SPDX-License-Identifier: GPL-2.0-only
/* Who may do what to a semaphore, and each user's quota of semaphores and label bytes. */
#include <linux/capability.h>
#include <linux/hashtable.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "core/core.h"

/* Rights. The answers stand for as long as the semaphore's lock is held. */

/* KSEM_OPEN_LOOK and KSEM_OPEN_USE, as far as the mode gives them to the current task. */
u32 ksem_access_mode(const struct ksem_sem *sem)
{
	umode_t mode = sem->mode;

	if (uid_eq(current_fsuid(), sem->uid))
		mode >>= 6;
	else if (in_group_p(sem->gid))
		mode >>= 3;
	return (mode & 04 ? KSEM_OPEN_LOOK : 0) | (mode & 02 ? KSEM_OPEN_USE : 0);
}

/* With no audit, for callers that may well do without. */
bool ksem_access_is_admin(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

u32 ksem_access_rights(const struct ksem_sem *sem)
{
	const u32 all = KSEM_OPEN_LOOK | KSEM_OPEN_USE;
	u32 rights = ksem_access_mode(sem);

	return rights != all && ksem_access_is_admin() ? all : rights;
}

int ksem_access_manage(const struct ksem_sem *sem)
{
	return uid_eq(current_fsuid(), sem->uid) || capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
}

/* A gated semaphore is the administrator's, whoever owns it. */
int ksem_access_change(const struct ksem_sem *sem)
{
	if (sem->nr_gates)
		return capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
	return ksem_access_manage(sem);
}

int ksem_access_prioritize(const struct ksem_sem *sem)
{
	return uid_eq(current_fsuid(), sem->uid) || capable(CAP_SYS_NICE) ? 0 : -EPERM;
}

/* The rules of chown(2). */
int ksem_access_chown(const struct ksem_sem *sem, kuid_t uid, kgid_t gid)
{
	bool own_group = uid_eq(current_fsuid(), sem->uid) && in_group_p(gid);

	if (uid_eq(uid, sem->uid) && (gid_eq(gid, sem->gid) || own_group))
		return 0;
	return capable(CAP_CHOWN) ? 0 : -EPERM;
}

/* May the current task act for the process @pid? The rules of kill(2). */
int ksem_access_process(struct pid *pid)
{
	int err = pid_vnr(pid) ? kill_pid(pid, 0, 0) : -EPERM;

	/* A security module may have said EACCES, which here means the handle. */
	return err && err != -ESRCH ? -EPERM : err;
}

/* Quotas */

unsigned int ksem_user_semaphores = 1024;
module_param_named(user_semaphores, ksem_user_semaphores, uint, 0644);
MODULE_PARM_DESC(user_semaphores, "Semaphores that one user may own");

unsigned int ksem_user_label_bytes = SZ_1M;
module_param_named(user_label_bytes, ksem_user_label_bytes, uint, 0644);
MODULE_PARM_DESC(user_label_bytes, "Bytes of slot labels that one user may own");

/* Exists while the user owns a semaphore. */
struct ksem_quota {
	struct hlist_node node;
	kuid_t uid;
	unsigned int semaphores;
	u64 label_bytes;
};

/* Guards the table and every ksem_quota. Innermost. */
static DEFINE_MUTEX(ksem_quotas_lock);
static DEFINE_HASHTABLE(ksem_quotas, 8);

static struct ksem_quota *ksem_quota_find(kuid_t uid)
{
	struct ksem_quota *user;

	lockdep_assert_held(&ksem_quotas_lock);
	hash_for_each_possible(ksem_quotas, user, node, __kuid_val(uid))
		if (uid_eq(user->uid, uid))
			return user;
	return NULL;
}

static void ksem_quota_uncharge(struct ksem_charge *charge)
{
	struct ksem_quota *user = charge->user;

	lockdep_assert_held(&ksem_quotas_lock);
	if (!user)
		return;
	user->label_bytes -= charge->label_bytes;
	if (!--user->semaphores) {
		hash_del(&user->node);
		kfree(user);
	}
	*charge = (struct ksem_charge){};
}

/* Only growth is refused, so a user who is over a quota can get back under it. */
static bool ksem_quota_has_room(const struct ksem_quota *user, const struct ksem_charge *charge,
				unsigned int label_bytes)
{
	unsigned int paid = charge->user == user ? charge->label_bytes : 0;

	if (charge->user != user && user->semaphores >= READ_ONCE(ksem_user_semaphores))
		return false;
	return label_bytes <= paid ||
	       user->label_bytes - paid + label_bytes <= READ_ONCE(ksem_user_label_bytes);
}

/* A record for ksem_quota_charge(), which may be called where no allocation may. For kfree(). */
struct ksem_quota *ksem_quota_new(void)
{
	return kzalloc(sizeof(struct ksem_quota), GFP_KERNEL_ACCOUNT);
}

/*
 * Replace @charge with one semaphore and @label_bytes against @uid, or leave it. Takes *@spare
 * if the user has no record yet.
 */
int ksem_quota_charge(struct ksem_charge *charge, kuid_t uid, unsigned int label_bytes,
		      struct ksem_quota **spare)
{
	struct ksem_quota *user;
	int err = 0;

	mutex_lock(&ksem_quotas_lock);
	user = ksem_quota_find(uid) ?: *spare;
	if (!ksem_quota_has_room(user, charge, label_bytes) && !capable(CAP_SYS_ADMIN)) {
		err = -EDQUOT;
		goto unlock;
	}
	if (user == *spare) {
		user->uid = uid;
		hash_add(ksem_quotas, &user->node, __kuid_val(uid));
		*spare = NULL;
	}
	user->semaphores++;
	user->label_bytes += label_bytes;
	ksem_quota_uncharge(charge);
	charge->user = user;
	charge->label_bytes = label_bytes;
unlock:
	mutex_unlock(&ksem_quotas_lock);
	return err;
}

void ksem_quota_refund(struct ksem_charge *charge, unsigned int label_bytes)
{
	if (!charge->user)
		return;
	mutex_lock(&ksem_quotas_lock);
	charge->user->label_bytes -= label_bytes;
	charge->label_bytes -= label_bytes;
	mutex_unlock(&ksem_quotas_lock);
}

void ksem_quota_drop(struct ksem_charge *charge)
{
	mutex_lock(&ksem_quotas_lock);
	ksem_quota_uncharge(charge);
	mutex_unlock(&ksem_quotas_lock);
}

/* As kill(2) with the rights of @cred. False if that is refused. */
bool ksem_signal_as(const struct cred *cred, struct pid *pid, int signal)
{
	const struct cred *old = override_creds(cred);
	int err = kill_pid(pid, signal, 0);

	revert_creds(old);
	return !err;
}
