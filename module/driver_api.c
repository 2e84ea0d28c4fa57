// SPDX-License-Identifier: GPL-2.0-only
/* The driver API. include/linux/ksem.h documents it. */
#include <linux/export.h>
#include <linux/jiffies.h>
#include <linux/ksem.h>
#include <linux/slab.h>

#include "core/queue.h"

/* A client is an owner without a process; the type only keeps drivers out of it. */
static struct ksem_holder *ksem_client_owner(struct ksem_client *client)
{
	return (struct ksem_holder *)client;
}

static struct ksem_client *ksem_client_new(const char *name, const char *who, u32 flags,
					   struct ksem_config *config)
{
	char padded[KSEM_NAME_SIZE];
	struct ksem_holder *owner;
	struct ksem_sem *sem;
	char *driver;
	u32 rights;

	if (strscpy_pad(padded, name, sizeof(padded)) < 0 || ksem_name_check(padded) || !*who ||
	    strnlen(who, KSEM_NAME_SIZE) == KSEM_NAME_SIZE)
		return ERR_PTR(-EINVAL);
	driver = kstrdup(who, GFP_KERNEL);
	if (!driver)
		return ERR_PTR(-ENOMEM);

	sem = ksem_registry_open(padded, flags | KSEM_OPEN_USE | KSEM_OPEN_DRIVER, config, &rights);
	if (IS_ERR(sem)) {
		kfree(driver);
		return ERR_CAST(sem);
	}
	owner = ksem_holder_new(sem);
	if (IS_ERR(owner)) {
		kfree(driver);
		ksem_sem_stop_using(sem);
	} else {
		owner->driver = driver;
		owner->keep = true;
	}
	ksem_sem_put(sem);
	return (struct ksem_client *)owner;
}

struct ksem_client *ksem_client_open(const char *name, const char *who)
{
	return ksem_client_new(name, who, 0, NULL);
}
EXPORT_SYMBOL_GPL(ksem_client_open);

struct ksem_client *ksem_client_create(const char *name, const char *who, unsigned int limit)
{
	struct ksem_config config = { .set = KSEM_CONFIG_LIMIT, .limit = limit };
	int err = ksem_config_check_new(&config, false);

	if (err)
		return ERR_PTR(err);
	return ksem_client_new(name, who, KSEM_OPEN_CREATE | KSEM_OPEN_TEMPORARY, &config);
}
EXPORT_SYMBOL_GPL(ksem_client_create);

void ksem_client_close(struct ksem_client *client)
{
	struct ksem_holder *owner = ksem_client_owner(client);
	struct ksem_sem *sem;

	if (IS_ERR_OR_NULL(client))
		return;
	sem = ksem_sem_get(owner->sem);
	ksem_lock(sem);
	ksem_hold_end(&owner->hold, KSEM_REASON_EXIT);
	ksem_holder_free(owner);
	sem->users--;
	ksem_unlock(sem);
	ksem_sem_put(sem);
}
EXPORT_SYMBOL_GPL(ksem_client_close);

static int ksem_client_down(struct ksem_client *client, unsigned int permits, ktime_t deadline)
{
	struct ksem_holder *owner = ksem_client_owner(client);
	int err;

	if (!permits)
		return -EINVAL;
	ksem_lock(owner->sem);
	err = ksem_holder_acquire(owner, permits, deadline);
	if (!err)
		atomic_add(permits, &owner->outstanding);
	ksem_unlock(owner->sem);
	return err;
}

int ksem_client_acquire(struct ksem_client *client, unsigned int permits)
{
	return ksem_client_down(client, permits, KSEM_FOREVER);
}
EXPORT_SYMBOL_GPL(ksem_client_acquire);

int ksem_client_acquire_timeout(struct ksem_client *client, unsigned int permits,
				unsigned long timeout)
{
	u64 ns;

	if (timeout >= MAX_SCHEDULE_TIMEOUT || check_mul_overflow((u64)timeout, (u64)TICK_NSEC, &ns))
		ns = KTIME_MAX;
	return ksem_client_down(client, permits,
				ktime_add_safe(ktime_get(), min_t(u64, ns, KTIME_MAX)));
}
EXPORT_SYMBOL_GPL(ksem_client_acquire_timeout);

int ksem_client_try_acquire(struct ksem_client *client, unsigned int permits)
{
	return ksem_client_down(client, permits, KSEM_NO_WAIT);
}
EXPORT_SYMBOL_GPL(ksem_client_try_acquire);

int ksem_client_release(struct ksem_client *client, unsigned int permits)
{
	struct ksem_holder *owner = ksem_client_owner(client);
	int held = atomic_read(&owner->outstanding);

	if (!permits)
		return -EINVAL;
	do {
		if (permits > held)
			return -EPERM;
	} while (!atomic_try_cmpxchg(&owner->outstanding, &held, held - permits));
	ksem_holder_notify(owner);
	return 0;
}
EXPORT_SYMBOL_GPL(ksem_client_release);
