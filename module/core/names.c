// SPDX-License-Identifier: GPL-2.0-only
/* The machine's one set of semaphore names. */
#include <linux/cred.h>
#include <linux/rhashtable.h>
#include <linux/string.h>
#include <linux/xarray.h>

#include "core/names.h"
#include "core/sem.h"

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
bool ksem_name_is_anothers(const char *name)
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
struct ksem_sem *ksem_names_find_or_add(const char *name, struct ksem_sem *fresh)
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
