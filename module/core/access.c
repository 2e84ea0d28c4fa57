// SPDX-License-Identifier: GPL-2.0-only
/* Who may do what to a semaphore. The answers stand for as long as its lock is held. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/stat.h>

#include "core/sem.h"

/* KSEM_OPEN_LOOK and KSEM_OPEN_USE, as far as the current task has them. */
u32 ksem_access_rights(const struct ksem_sem *sem)
{
	const u32 all = KSEM_OPEN_LOOK | KSEM_OPEN_USE;
	umode_t mode = sem->mode;
	u32 rights;

	if (uid_eq(current_fsuid(), sem->uid))
		mode >>= 6;
	else if (in_group_p(sem->gid))
		mode >>= 3;
	rights = (mode & 04 ? KSEM_OPEN_LOOK : 0) | (mode & 02 ? KSEM_OPEN_USE : 0);

	/* No audit: most callers do not need every right. */
	if (rights != all && ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN))
		return all;
	return rights;
}

int ksem_access_manage(const struct ksem_sem *sem)
{
	return uid_eq(current_fsuid(), sem->uid) || capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
}

/* A gate's limit is the administrator's, whoever owns its semaphore. */
int ksem_access_change(const struct ksem_sem *sem)
{
	if (sem->gates)
		return capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
	return ksem_access_manage(sem);
}

/* The rules of chown(2). */
int ksem_access_chown(const struct ksem_sem *sem, kuid_t uid, kgid_t gid)
{
	bool own_group = uid_eq(current_fsuid(), sem->uid) && in_group_p(gid);

	if (uid_eq(uid, sem->uid) && (gid_eq(gid, sem->gid) || own_group))
		return 0;
	return capable(CAP_CHOWN) ? 0 : -EPERM;
}
