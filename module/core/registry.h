/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_REGISTRY_H
#define _KSEM_REGISTRY_H

#include "core/settings.h"

/* Besides KSEM_OPEN_*: check no credentials, and create for root. */
#define KSEM_OPEN_DRIVER	BIT(31)

struct ksem_sem *ksem_registry_open(const char *name, u32 flags, struct ksem_config *config,
				    u32 *rights);
void ksem_registry_close(struct ksem_sem *sem, u32 rights);
void ksem_registry_recall(bool all);
void ksem_registry_empty(void);

#endif /* _KSEM_REGISTRY_H */
