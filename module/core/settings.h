/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_SETTINGS_H
#define _KSEM_SETTINGS_H

#include "core/types.h"

/**
 * struct ksem_config - settings to create with, or to change
 * @set: KSEM_CONFIG_*; this and the fields up to @burst are as in struct ksem_ioc_config_v2
 * @limit: likewise
 * @per_slot: likewise
 * @max_waiters: likewise
 * @initial: likewise
 * @mode: likewise
 * @uid: likewise
 * @gid: likewise
 * @order: likewise
 * @per_user: likewise
 * @rank: likewise
 * @inherit: likewise
 * @max_hold_ns: likewise
 * @grace_ns: likewise
 * @rate_period_ns: likewise
 * @rate: likewise
 * @burst: likewise
 * @slots: the labels, or NULL; the semaphore takes them, and leaves NULL
 *
 * Fields that @set does not name are zero.
 */
struct ksem_config {
	u32 set;
	u32 limit, per_slot, max_waiters, initial;
	umode_t mode;
	kuid_t uid;
	kgid_t gid;
	u32 order, per_user;
	s32 rank;
	u32 inherit;
	u64 max_hold_ns, grace_ns, rate_period_ns;
	u32 rate, burst;
	struct ksem_slots *slots;
};

int ksem_settings_check_new(const struct ksem_config *config, bool unowned);
int ksem_settings_create(struct ksem_sem *sem, struct ksem_config *config);
int ksem_settings_change(struct ksem_sem *sem, struct ksem_config *config);

#endif /* _KSEM_SETTINGS_H */
