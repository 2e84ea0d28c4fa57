/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_INHERIT_H
#define _KSEM_INHERIT_H

#include "core/types.h"

/* Its real-time priority, lent or not; or 0. */
static inline u32 ksem_task_priority(const struct task_struct *task)
{
	/* Others may be changing the task's settings. */
	return data_race(task->policy == SCHED_DEADLINE ? MAX_RT_PRIO - 1 : task->rt_priority);
}

#ifdef CONFIG_KSEM_INHERIT

u32 __ksem_own_rt_priority(void);
void ksem_inherit_update(struct ksem_options *options);
void ksem_inherit_end(struct ksem_options *options, struct ksem_hold *hold);
void __ksem_inherit_unlock(struct ksem_options *options);
void ksem_inherit_exit(void);

int ksem_fork_probe_get(void);
void ksem_fork_probe_put(void);
void ksem_fork_probe_mark(const struct task_struct *task);
void ksem_fork_probe_exit(void);

/* The current task's real-time priority without what it has been lent, or 0. */
static inline u32 ksem_own_rt_priority(void)
{
	return unlikely(ksem_task_priority(current)) ? __ksem_own_rt_priority() : 0;
}

/* If boosts have ended, drop the semaphore's lock and then take them away. */
static inline bool ksem_inherit_unlock(struct ksem_options *options)
{
	if (likely(hlist_empty(&options->ended_boosts)))
		return false;
	__ksem_inherit_unlock(options);
	return true;
}

#else

static inline u32 ksem_own_rt_priority(void) { return ksem_task_priority(current); }
static inline void ksem_inherit_update(struct ksem_options *options) { }
static inline void ksem_inherit_end(struct ksem_options *options, struct ksem_hold *hold) { }
static inline bool ksem_inherit_unlock(struct ksem_options *options) { return false; }
static inline void ksem_inherit_exit(void) { }
static inline int ksem_fork_probe_get(void) { return -EOPNOTSUPP; }
static inline void ksem_fork_probe_put(void) { }

#endif /* CONFIG_KSEM_INHERIT */
#endif /* _KSEM_INHERIT_H */
