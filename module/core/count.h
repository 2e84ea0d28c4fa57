/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_COUNT_H
#define _KSEM_COUNT_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/semaphore.h>

/**
 * struct ksem_count - the free permits of a semaphore
 * @sem: holds them while nobody sleeps on it, and carries hand-offs otherwise
 * @spare: free permits that are out of @sem; negative, a debt from a shrink
 * @sleepers: tasks between ksem_count_join() and ksem_count_leave()
 * @in_transit: hand-offs that no sleeper has yet brought back
 * @unsent: those of them that wait for the lock to be dropped
 * @owed: the sleepers that those hand-offs are meant for
 * @hurry: cut long loops short, as for a dying task
 *
 * The semaphore's lock guards everything but the sleep itself.
 */
struct ksem_count {
	struct semaphore sem;
	int spare;
	unsigned int sleepers;
	unsigned int in_transit, unsent;
	struct hlist_head owed;
	bool hurry;
};

/**
 * struct ksem_sleeper - a task that waits for a request to be decided
 * @task: the task; NULL unless it waits
 * @owed: in ksem_count.owed, or unhashed
 * @on_count: it is one of ksem_count.sleepers
 * @flagged: its TIF_NOTIFY_SIGNAL was set by ksem_sleeper_interrupt()
 */
struct ksem_sleeper {
	struct task_struct *task;
	struct hlist_node owed;
	bool on_count;
	bool flagged;
};

void ksem_count_init(struct ksem_count *count, unsigned int permits);
bool ksem_count_take(struct ksem_count *count, unsigned int permits);
bool ksem_count_settle(struct ksem_count *count);
bool ksem_count_join(struct ksem_count *count, struct ksem_sleeper *sleeper);
void ksem_count_hand_off(struct ksem_count *count, struct ksem_sleeper *sleeper);
void ksem_count_unlock(struct ksem_count *count, struct mutex *lock);
void ksem_count_leave(struct ksem_count *count, struct ksem_sleeper *sleeper, bool downed);
void ksem_sleeper_interrupt(struct ksem_sleeper *sleeper);
void ksem_sleeper_finish(struct ksem_sleeper *sleeper);

/* Free permits, or take some away. ksem_count_settle() tells the semaphore. */
static inline void ksem_count_adjust(struct ksem_count *count, int permits)
{
	count->spare += permits;
}

#endif /* _KSEM_COUNT_H */
