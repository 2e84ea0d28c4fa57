/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_COUNT_H
#define _KSEM_COUNT_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/semaphore.h>

/**
 * struct ksem_count - the free permits of a semaphore
 * @sem: holds them while nobody sleeps on it, and carries hand-offs otherwise
 * @sleepers: tasks between ksem_count_join() and ksem_count_leave(), in that order. Those that
 *	have a hand-off come first.
 * @value: what ksem_count_set() last made of @sem
 * @in_transit: hand-offs that no sleeper has yet brought back
 * @unsent: one of them waits for the lock to be dropped
 *
 * The semaphore's lock guards everything but the sleep itself. So that @sleepers can be woken from
 * anywhere, its wake_lock is also taken to add the first and to remove any.
 */
struct ksem_count {
	struct semaphore sem;
	struct list_head sleepers;
	unsigned int value;
	unsigned int in_transit : 31, unsent : 1;
};

/**
 * struct ksem_sleeper - a task that waits for a request to be decided
 * @task: the task
 * @node: in ksem_count.sleepers, or empty
 * @owed: it has a hand-off
 */
struct ksem_sleeper {
	struct task_struct *task;
	struct list_head node;
	bool owed;
};

/* If not, its task has the lock or has left, and needs no waking. */
static inline bool ksem_sleeper_joined(const struct ksem_sleeper *sleeper)
{
	return !list_empty(&sleeper->node);
}

void ksem_count_init(struct ksem_count *count, unsigned int value);
void ksem_count_set(struct ksem_count *count, unsigned int value);
void ksem_count_join(struct ksem_count *count, struct ksem_sleeper *sleeper,
		     raw_spinlock_t *wake_lock);
bool ksem_count_sleep(struct ksem_count *count);
void ksem_count_leave(struct ksem_count *count, struct ksem_sleeper *sleeper, bool downed,
		      raw_spinlock_t *wake_lock);
void ksem_count_hand_off(struct ksem_count *count, struct ksem_sleeper *sleeper);
void ksem_count_unlock(struct ksem_count *count, struct mutex *lock);
void ksem_sleeper_interrupt(struct ksem_sleeper *sleeper);

#endif /* _KSEM_COUNT_H */
