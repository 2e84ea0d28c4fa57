/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_QUOTA_H
#define _KSEM_QUOTA_H

#include <linux/uidgid.h>

/**
 * struct ksem_charge - what one semaphore counts against its owner's quota
 * @user: the owner's totals; NULL before the first charge and once dropped
 * @label_bytes: its share of them
 */
struct ksem_charge {
	struct ksem_quota *user;
	unsigned int label_bytes;
};

extern unsigned int ksem_user_semaphores, ksem_user_label_bytes;

struct ksem_quota *ksem_quota_new(void);
int ksem_quota_charge(struct ksem_charge *charge, kuid_t uid, unsigned int label_bytes,
		      struct ksem_quota **spare);
void ksem_quota_refund(struct ksem_charge *charge, unsigned int label_bytes);
void ksem_quota_drop(struct ksem_charge *charge);

#endif /* _KSEM_QUOTA_H */
