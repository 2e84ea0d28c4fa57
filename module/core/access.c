// SPDX-License-Identifier: GPL-2.0-only
/* Who may do what to a semaphore. The answers stand for as long as its lock is held. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/sched/signal.h>

#include "core/access.h"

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

/* A claimed semaphore is the administrator's, whoever owns it. */
int ksem_access_change(const struct ksem_sem *sem)
{
	if (sem->claims)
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
