/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_COVER_INODE_H
#define _KSEM_GATE_COVER_INODE_H

#include <linux/fs.h>

/**
 * struct ksem_cover - the s_fs_info of a cover; constant once it is mounted
 * @real: the node that it covers; a reference
 * @fops: the kernel's own for such a node
 */
struct ksem_cover {
	struct path real;
	const struct file_operations *fops;
};

struct inode *ksem_cover_inode_new(struct super_block *sb);

#endif /* _KSEM_GATE_COVER_INODE_H */
