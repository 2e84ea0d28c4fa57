/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_ARGS_H
#define _KSEM_ARGS_H

#include <linux/string.h>
#include <linux/uaccess.h>

#include "core/types.h"

/**
 * struct ksem_call - one ioctl
 * @file: what it was made on
 * @sem: that file's semaphore, or NULL
 * @rights: that file's KSEM_OPEN_LOOK and KSEM_OPEN_USE
 * @size: of the caller's structure
 * @arg: a pointer to it, or a value
 */
struct ksem_call {
	struct file *file;
	struct ksem_sem *sem;
	u32 rights, size;
	unsigned long arg;
};

/* Is an array of reserved fields, or any other field, not all zero? */
#define ksem_nonzero(field)	(!!memchr_inv(&(field), 0, sizeof(field)))

/* 0 if @cmd is the call @first, or that call with a longer structure. */
static inline int ksem_args_match(unsigned int cmd, unsigned int first)
{
	if (cmd == first)
		return 0;
	if ((cmd ^ first) & ~IOCSIZE_MASK || !_IOC_SIZE(first) || _IOC_SIZE(cmd) < _IOC_SIZE(first))
		return -ENOTTY;
	return _IOC_SIZE(cmd) > PAGE_SIZE ? -E2BIG : 0;
}

int ksem_args_read(const struct ksem_call *call, void *args, size_t size);
int ksem_args_write(const struct ksem_call *call, const void *args, size_t size);
int ksem_args_text(char *text, size_t size, u64 pointer, u32 len);
char *ksem_args_labels(u64 pointer, u32 len);
struct pid *ksem_args_process(bool by_pidfd, int pidfd);

#endif /* _KSEM_ARGS_H */
