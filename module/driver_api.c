// SPDX-License-Identifier: GPL-2.0-only
/* The driver API. include/linux/ksem.h documents it. */
#include <linux/export.h>
#include <linux/jiffies.h>
#include <linux/ksem.h>
#include <linux/slab.h>

#include "core/core.h"
#include "options/settings.h"

/* A client is a holder without a process; the type only hides that from drivers. */
static struct ksem_holder *ksem_client_holder(struct ksem_client *client)
{
	return (struct ksem_holder *)client;
}

static struct ksem_client *ksem_client_new(const char *name, const char *who, u32 flags,
					   struct ksem_config *config)
{
	char padded[KSEM_NAME_SIZE];
	struct ksem_holder *holder;
	struct ksem_sem *sem;
	char *driver;
	u32 rights;

	if (strscpy_pad(padded, name, sizeof(padded)) < 0 || ksem_name_check(padded) || !*who ||
	    strnlen(who, KSEM_NAME_SIZE) == KSEM_NAME_SIZE)
		return ERR_PTR(-EINVAL);
	driver = kstrdup(who, GFP_KERNEL);
	if (!driver)
		return ERR_PTR(-ENOMEM);
	sem = ksem_names_open(padded, flags | KSEM_OPEN_USE | KSEM_OPEN_DRIVER, config, &rights);
	if (IS_ERR(sem)) {
		kfree(driver);
		return ERR_CAST(sem);
	}

	ksem_lock(sem);
	holder = ksem_holder_add(sem, NULL);
	if (!IS_ERR(holder)) {
		holder->driver = driver;
		holder->retained = true;
	}
	ksem_unlock(sem);
	if (IS_ERR(holder)) {
		ksem_names_close(sem, KSEM_OPEN_USE);
		kfree(driver);
	}
	return (struct ksem_client *)holder;
}

struct ksem_client *ksem_client_open(const char *name, const char *who)
{
	return ksem_client_new(name, who, 0, NULL);
}
EXPORT_SYMBOL_GPL(ksem_client_open);

struct ksem_client *ksem_client_create(const char *name, const char *who, unsigned int limit)
{
	struct ksem_config config = { .given.base.base = { .set = KSEM_CONFIG_LIMIT, .limit = limit } };
	int err = ksem_settings_check_new(&config, false);

	if (err)
		return ERR_PTR(err);
	return ksem_client_new(name, who, KSEM_OPEN_CREATE | KSEM_OPEN_TEMPORARY, &config);
}
EXPORT_SYMBOL_GPL(ksem_client_create);

void ksem_client_close(struct ksem_client *client)
{
	struct ksem_holder *holder = ksem_client_holder(client);
	struct ksem_sem *sem;

	if (IS_ERR_OR_NULL(client))
		return;
	sem = holder->sem;
	ksem_lock(sem);
	ksem_hold_end(&holder->hold, KSEM_REASON_EXIT);
	ksem_holder_free(holder);
	ksem_unlock(sem);
	ksem_names_close(sem, KSEM_OPEN_USE);
}
EXPORT_SYMBOL_GPL(ksem_client_close);

static int ksem_client_down(struct ksem_client *client, unsigned int permits, ktime_t deadline)
{
	struct ksem_holder *holder = ksem_client_holder(client);
	int err;

	if (!permits)
		return -EINVAL;
	ksem_lock(holder->sem);
	err = ksem_queue_take(holder, permits) ? 0 : ksem_request_acquire(holder, permits, deadline);
	if (!err)
		atomic_add(permits, &holder->outstanding);
	ksem_unlock(holder->sem);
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
	struct ksem_holder *holder = ksem_client_holder(client);
	int held = atomic_read(&holder->outstanding);

	if (!permits)
		return -EINVAL;
	do {
		if (permits > held)
			return -EPERM;
	} while (!atomic_try_cmpxchg(&holder->outstanding, &held, held - permits));
	ksem_pending_add(holder->sem, holder);
	/* Waking a poll takes a spinlock_t. Where that may not be, the worker does it. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) || preemptible())
		ksem_pending_wake_poller(holder->sem);
	return 0;
}
EXPORT_SYMBOL_GPL(ksem_client_release);
