// SPDX-License-Identifier: GPL-2.0-only
/* Taking a slot, or a whole semaphore, out of service and back. Nobody is evicted. */
#include <linux/slab.h>

#include "core/core.h"
#include "options/labels.h"

/* A record of the current task's doing, for kfree(); or NULL. Not under a lock. */
struct ksem_drain *ksem_drain_new(const char *note)
{
	size_t size = strlen(note) + 1;
	struct ksem_drain *drain = kmalloc(struct_size(drain, note, size), GFP_KERNEL_ACCOUNT);

	if (!drain)
		return NULL;
	drain->uid = current_uid();
	drain->time_ns = ktime_get_real_ns();
	memcpy(drain->note, note, size);
	return drain;
}

/* Is the owner asking, by its name alone, for a slot that is drained? */
bool ksem_drain_is_repair(const struct ksem_sem *sem, const struct ksem_group *group)
{
	return group->nr == 1 && (group->want[0].slot->drain || sem->options->policy.drain) &&
	       (uid_eq(current_fsuid(), sem->uid) || ksem_access_is_admin());
}

/**
 * ksem_drain() - drain or resume, if the caller may
 * @sem: the semaphore, locked; the lock may be dropped for a time
 * @label: the slot, or "" for the whole semaphore
 * @drain: the new record, or NULL to resume; on success it is exchanged for the old one
 *
 * Return: 0 or an error.
 */
int ksem_drain(struct ksem_sem *sem, const char *label, struct ksem_drain **drain)
{
	struct ksem_policy *policy;
	struct ksem_slot *slot;
	int err;

	/* Unlike a change of settings, this lets nobody more in, so a gate leaves it to the owner. */
	err = ksem_options_need(sem) ?: ksem_access_manage(sem);
	if (err)
		return err;
	if (sem->removed)
		return -EIDRM;
	policy = &sem->options->policy;
	if (*label) {
		slot = ksem_slot_find(policy->slots, label);
		if (!slot)
			return -ENXIO;
		swap(slot->drain, *drain);
		ksem_slots_index(policy->slots);
	} else {
		ksem_cache_recall_all(sem);
		swap(policy->drain, *drain);
	}
	ksem_options_reconfigure(sem);
	ksem_event_call(sem, KSEM_EVENT_SET, sem->limit);
	return 0;
}
