/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_FDINFO_H
#define _KSEM_FDINFO_H

#include <linux/seq_file.h>

#include "core/types.h"

/* The line that every descriptor with a semaphore shows in /proc/PID/fdinfo. */
static inline void ksem_show_fdinfo(struct seq_file *m, const struct ksem_sem *sem)
{
	if (sem)
		seq_printf(m, "ksem-name:\t%s\n", sem->name);
}

#endif /* _KSEM_FDINFO_H */
