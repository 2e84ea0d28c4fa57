/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_BOOST_FORK_H
#define _KSEM_BOOST_FORK_H

struct task_struct;

int ksem_boost_fork_get(void);
void ksem_boost_fork_put(void);
void ksem_boost_fork_mark(const struct task_struct *task);
void ksem_boost_fork_exit(void);

#endif /* _KSEM_BOOST_FORK_H */
