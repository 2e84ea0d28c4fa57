/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_USER_H
#define _KSEM_USER_H

#include "core/types.h"

struct ksem_user *ksem_user_new(void);
struct ksem_user *ksem_user_get(struct ksem_sem *sem, kuid_t uid, struct ksem_user **spare);
void ksem_user_put(struct ksem_sem *sem, struct ksem_user *user);

static inline bool ksem_user_is(const struct ksem_user *user, kuid_t uid)
{
	return user->uid == __kuid_val(uid);
}

#endif /* _KSEM_USER_H */
