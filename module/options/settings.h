/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_SETTINGS_H
#define _KSEM_SETTINGS_H

#include "core/types.h"

/**
 * struct ksem_config - settings to create with, or to change
 * @given: the caller's; those that its set does not name are zero
 * @uid: the owner among them
 * @gid: the group among them
 * @slots: the slots among them, or NULL; the semaphore takes them, and leaves NULL
 * @sizes: the sizes among them, or NULL
 * @data: the text among them, or NULL; it is exchanged for the old one
 */
struct ksem_config {
	struct ksem_ioc_config_v3 given;
	kuid_t uid;
	kgid_t gid;
	struct ksem_slots *slots;
	u64 *sizes;
	char *data;
};

void ksem_config_free(struct ksem_config *config);
int ksem_settings_check_form(const struct ksem_ioc_config_v3 *given, size_t size);
int ksem_settings_check_new(const struct ksem_config *config, bool unowned);
void ksem_settings_read(struct ksem_ioc_config_v2 *values, const struct ksem_sem *sem);
int ksem_settings_change(struct ksem_sem *sem, struct ksem_config *config);

#endif /* _KSEM_SETTINGS_H */
