/* SPDX-License-Identifier: GPL-2.0-only */
/* Between the two halves of the witness. */
#ifndef WITNESS_IO_H
#define WITNESS_IO_H

#include <linux/fs.h>

int witness_open(struct inode *inode, struct file *file);
int witness_release(struct inode *inode, struct file *file);

int witness_io_init(void);
void witness_io_exit(void);

extern const struct file_operations witness_classic_fops;
extern const struct file_operations witness_stream_fops;

#endif /* WITNESS_IO_H */
