// SPDX-License-Identifier: GPL-2.0-only
/* The machine's one set of names: finding a semaphore, or creating it. */
#include <linux/rhashtable.h>
#include <linux/string.h>
#include <linux/xarray.h>

#include "core/core.h"

#define KSEM_NAME_CHARS \
	"abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ._@+-"

/*
 * Guards both indexes, which share one reference. Lookups take it too, so a
 * semaphore needs no grace period. Nests inside ksem_sem.lock.
 */
static DEFINE_MUTEX(ksem_names_lock);
static struct rhashtable ksem_names;
/* A listing walks this one, where nothing moves when others come and go. */
static DEFINE_XARRAY_ALLOC(ksem_listing);

static const struct rhashtable_params ksem_names_params = {
	.key_offset = offsetof(struct ksem_sem, name),
	.key_len = KSEM_NAME_SIZE,
	.head_offset = offsetof(struct ksem_sem, by_name),
	.automatic_shrinking = true,
};

/* @name is KSEM_NAME_SIZE bytes that should be a zero-padded name. */
int ksem_name_check(const char *name)
{
	size_t len = strnlen(name, KSEM_NAME_SIZE);

	if (len == KSEM_NAME_SIZE)
		return -ENAMETOOLONG;
	if (!len || name[0] == '.' || name[0] == '-' || strspn(name, KSEM_NAME_CHARS) != len ||
	    memchr_inv(name + len, 0, KSEM_NAME_SIZE - len))
		return -EINVAL;
	return 0;
}

/* Is the checked @name private, NAME@UID, and for another user than the current task's? */
static bool ksem_name_is_anothers(const char *name)
{
	const char *suffix = strrchr(name, '@');
	char own[sizeof("@4294967295")];

	if (!suffix || !suffix[1] || suffix[1 + strspn(suffix + 1, "0123456789")])
		return false;
	snprintf(own, sizeof(own), "@%u", from_kuid(&init_user_ns, current_fsuid()));
	return strcmp(suffix, own);
}

static int ksem_names_insert(struct ksem_sem *sem)
{
	int err;

	lockdep_assert_held(&ksem_names_lock);
	err = xa_alloc(&ksem_listing, &sem->index, sem, xa_limit_31b, GFP_KERNEL);
	if (err)
		return err;
	if (rhashtable_insert_fast(&ksem_names, &sem->by_name, ksem_names_params)) {
		xa_erase(&ksem_listing, sem->index);
		return -ENOMEM;
	}
	return 0;
}

/* The semaphore called @name, with a new reference. If none, @fresh, which may be NULL. */
static struct ksem_sem *ksem_names_find_or_add(const char *name, struct ksem_sem *fresh)
{
	struct ksem_sem *sem;
	int err = 0;

	mutex_lock(&ksem_names_lock);
	sem = rhashtable_lookup_fast(&ksem_names, name, ksem_names_params);
	if (!sem && fresh) {
		err = ksem_names_insert(fresh);
		sem = err ? NULL : fresh;
	}
	if (sem)
		ksem_sem_get(sem);
	mutex_unlock(&ksem_names_lock);
	return err ? ERR_PTR(err) : sem;
}

void ksem_names_delete(struct ksem_sem *sem)
{
	mutex_lock(&ksem_names_lock);
	rhashtable_remove_fast(&ksem_names, &sem->by_name, ksem_names_params);
	xa_erase(&ksem_listing, sem->index);
	mutex_unlock(&ksem_names_lock);
	/* The caller holds the semaphore's lock, and so a reference of its own. */
	refcount_dec(&sem->refs);
}

/* The first semaphore at or after *@index, with a reference; moves *@index past it. */
struct ksem_sem *ksem_names_next(unsigned long *index)
{
	struct ksem_sem *sem;

	mutex_lock(&ksem_names_lock);
	sem = xa_find(&ksem_listing, index, ULONG_MAX, XA_PRESENT);
	if (sem)
		ksem_sem_get(sem);
	mutex_unlock(&ksem_names_lock);
	++*index;
	return sem;
}

static struct ksem_sem *ksem_names_create(const char *name, u32 flags, struct ksem_config *config)
{
	bool system = flags & KSEM_OPEN_DRIVER || ksem_access_is_admin();
	struct ksem_sem *sem;
	int err;

	if (!system && ksem_name_is_anothers(name))
		return ERR_PTR(-EPERM);
	sem = ksem_sem_new(name);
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

static int ksem_names_admit_locked(struct ksem_sem *sem, u32 flags, u32 *rights)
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

static int ksem_names_admit(struct ksem_sem *sem, u32 flags, u32 *rights)
{
	int err;

	ksem_lock(sem);
	err = ksem_names_admit_locked(sem, flags, rights);
	ksem_unlock(sem);
	return err;
}

/**
 * ksem_names_open() - find or create a semaphore, atomically
 * @name: a checked name
 * @flags: KSEM_OPEN_*
 * @config: with KSEM_OPEN_CREATE, checked by ksem_settings_check_new()
 * @rights: out: KSEM_OPEN_LOOK and KSEM_OPEN_USE as granted, and
 *	KSEM_OPEN_CREATE if the semaphore is new
 *
 * Return: The semaphore, for ksem_names_close(); or an ERR_PTR().
 */
struct ksem_sem *ksem_names_open(const char *name, u32 flags, struct ksem_config *config,
				 u32 *rights)
{
	struct ksem_sem *sem, *fresh = NULL;
	int err;

	for (;;) {
		sem = ksem_names_find_or_add(name, fresh);
		if (!sem) {
			if (!(flags & KSEM_OPEN_CREATE))
				return ERR_PTR(-ENOENT);
			fresh = ksem_names_create(name, flags, config);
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

		err = ksem_names_admit(sem, flags, rights);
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
void ksem_names_close(struct ksem_sem *sem, u32 rights)
{
	if (rights & KSEM_OPEN_USE) {
		ksem_lock(sem);
		ksem_cache_recall_all(sem);
		sem->handles--;
		ksem_unlock(sem);
	}
	ksem_sem_put(sem);
}

/* For unloading, when only idle semaphores are left: all else pins the module. */
void ksem_names_empty(void)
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

int __init ksem_names_init(void)
{
	return rhashtable_init(&ksem_names, &ksem_names_params);
}

/* Every name has been deleted. */
void ksem_names_exit(void)
{
	rhashtable_destroy(&ksem_names);
	xa_destroy(&ksem_listing);
}
