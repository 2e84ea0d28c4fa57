/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_RELEASE_H
#define _KSEM_RELEASE_H

#include "core/types.h"

int ksem_release(struct ksem_sem *sem, struct pid *pid, u32 permits, const char *label);
int ksem_release_to_cache(struct ksem_sem *sem, u32 permits, struct page *page, u32 offset);

#endif /* _KSEM_RELEASE_H */
