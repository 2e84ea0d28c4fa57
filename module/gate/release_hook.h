/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_RELEASE_HOOK_H
#define _KSEM_GATE_RELEASE_HOOK_H

#include "gate/types.h"

/* For the superblock of a cover. */
extern const struct dentry_operations ksem_hook_in_place_dops;

struct file *ksem_hook_new(struct ksem_open *open);
int ksem_hook_in_place(struct file *file, struct ksem_open *open);
struct ksem_open *ksem_hook_in_place_open(const struct file *file);

#endif /* _KSEM_GATE_RELEASE_HOOK_H */
