/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_NAMES_H
#define _KSEM_NAMES_H

#include "core/types.h"

int ksem_names_init(void);
void ksem_names_exit(void);
int ksem_name_check(const char *name);
bool ksem_name_is_anothers(const char *name);
struct ksem_sem *ksem_names_find_or_add(const char *name, struct ksem_sem *fresh);
void ksem_names_delete(struct ksem_sem *sem);
struct ksem_sem *ksem_names_next(unsigned long *index);

#endif /* _KSEM_NAMES_H */
