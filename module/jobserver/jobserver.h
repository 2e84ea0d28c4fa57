/* SPDX-License-Identifier: GPL-2.0-only */
/* What dev/ asks of the jobserver. */
#ifndef _KSEM_JOBSERVER_H
#define _KSEM_JOBSERVER_H

struct file;
struct ksem_sem;

struct file *ksem_jobserver_file(struct ksem_sem *sem, int priority, const char *note);

#endif /* _KSEM_JOBSERVER_H */
