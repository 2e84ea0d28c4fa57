// SPDX-License-Identifier: GPL-2.0-only
/* Finding or creating a semaphore by name, and what is done to all of them. */
#include <linux/cred.h>

#include "core/access.h"
#include "core/lock.h"
#include "core/names.h"
#include "core/registry.h"
#include "core/sem.h"

static struct ksem_sem *ksem_registry_create(const char *name, u32 flags,
					     struct ksem_config *config)
{
	bool system = flags & KSEM_OPEN_DRIVER || ksem_access_is_admin();
	struct ksem_sem *sem;
	int err;

	if (!system && ksem_name_is_anothers(name))
		return ERR_PTR(-EPERM);
	sem = ksem_sem_new(name, ksem_work);
	if (!sem)
		return ERR_PTR(-ENOMEM);
	sem->unowned = flags & KSEM_OPEN_UNOWNED;
	sem->temporary = flags & KSEM_OPEN_TEMPORARY;
	sem->handles = !!(flags & KSEM_OPEN_USE);
	sem->uid = flags & KSEM_OPEN_DRIVER ? GLOBAL_ROOT_UID : current_fsuid();
	sem->gid = flags & KSEM_OPEN_DRIVER ? GLOBAL_ROOT_GID : current_fsgid();
	sem->system = system;
	sem->mode = 0660;
	err = ksem_settings_create(sem, config);
	if (!err)
		return sem;
	ksem_sem_put(sem);
	return ERR_PTR(err);
}

static int ksem_registry_admit_locked(struct ksem_sem *sem, u32 flags, u32 *rights)
{
	u32 wanted = flags & (KSEM_OPEN_LOOK | KSEM_OPEN_USE);

	lockdep_assert_held(&sem->lock);
	if (sem->removed)
		return -EIDRM;
	if (flags & KSEM_OPEN_EXCL)
		return -EEXIST;

	if (flags & KSEM_OPEN_DRIVER) {
		if (sem->unowned)
			return -EINVAL;
		if (flags & KSEM_OPEN_CREATE && !uid_eq(sem->uid, GLOBAL_ROOT_UID))
			return -EPERM;
		*rights = wanted;
	} else {
		*rights = ksem_access_rights(sem) & (wanted | KSEM_OPEN_LOOK);
		if (wanted & ~*rights)
			return -EACCES;
		if (ksem_sem_check_refs(sem, ksem_access_mode(sem) & KSEM_OPEN_USE))
			return -EUSERS;
	}
	if (flags & KSEM_OPEN_USE)
		sem->handles++;
	return 0;
}

static int ksem_registry_admit(struct ksem_sem *sem, u32 flags, u32 *rights)
{
	int err;

	ksem_lock_keep_caches(sem);
	err = ksem_registry_admit_locked(sem, flags, rights);
	ksem_unlock(sem);
	return err;
}

/**
 * ksem_registry_open() - find or create a semaphore, atomically
 * @name: a checked name
 * @flags: KSEM_OPEN_*
 * @config: with KSEM_OPEN_CREATE, checked by ksem_settings_check_new()
 * @rights: out: KSEM_OPEN_LOOK and KSEM_OPEN_USE as granted, and
 *	KSEM_OPEN_CREATE if the semaphore is new
 *
 * Return: The semaphore, for ksem_registry_close(); or an ERR_PTR().
 */
struct ksem_sem *ksem_registry_open(const char *name, u32 flags, struct ksem_config *config,
				    u32 *rights)
{
	struct ksem_sem *sem, *fresh = NULL;
	int err;

	for (;;) {
		sem = ksem_names_find_or_add(name, fresh);
		if (!sem) {
			if (!(flags & KSEM_OPEN_CREATE))
				return ERR_PTR(-ENOENT);
			fresh = ksem_registry_create(name, flags, config);
			if (IS_ERR(fresh))
				return fresh;
			*rights = (flags & (KSEM_OPEN_LOOK | KSEM_OPEN_USE | KSEM_OPEN_CREATE)) |
				  (ksem_access_rights(fresh) & KSEM_OPEN_LOOK);
			continue;
		}
		if (sem == fresh)
			return sem;
		if (IS_ERR(sem))
			break;

		err = ksem_registry_admit(sem, flags, rights);
		if (!err)
			break;
		ksem_sem_put(sem);
		sem = ERR_PTR(err);
		/* If it went between the lookup and the lock, the name may be free. */
		if (err != -EIDRM)
			break;
	}
	if (fresh)
		ksem_sem_put(fresh);
	return sem;
}

/* Undo an open that gave @rights. */
void ksem_registry_close(struct ksem_sem *sem, u32 rights)
{
	if (rights & KSEM_OPEN_USE) {
		ksem_lock(sem);
		sem->handles--;
		ksem_unlock(sem);
	}
	ksem_sem_put(sem);
}

/* Recall the cached permits of @all semaphores, or of those that the caller may look at. */
void ksem_registry_recall(bool all)
{
	unsigned long index = 0;
	struct ksem_sem *sem;

	while ((sem = ksem_names_next(&index))) {
		/* A change of the mode recalls them too. */
		if (all || data_race(ksem_access_rights(sem)) & KSEM_OPEN_LOOK) {
			ksem_lock(sem);
			ksem_unlock(sem);
		}
		ksem_sem_put(sem);
		cond_resched();
	}
}

/* For unloading, when only idle semaphores are left: all else pins the module. */
void ksem_registry_empty(void)
{
	unsigned long index = 0;
	struct ksem_sem *sem;

	while ((sem = ksem_names_next(&index))) {
		ksem_lock(sem);
		if (!sem->removed)
			ksem_unlink(sem);
		ksem_unlock(sem);
		ksem_sem_put(sem);
		cond_resched();
	}
}
