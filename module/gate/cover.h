/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_COVER_H
#define _KSEM_GATE_COVER_H

#include <linux/fs.h>

extern struct file_system_type ksem_cover_fs;

int ksem_cover_check(const struct path *real);
const struct path *ksem_cover_unwrap(const struct path *path);
bool ksem_is_covered(const struct path *real);

#endif /* _KSEM_GATE_COVER_H */
