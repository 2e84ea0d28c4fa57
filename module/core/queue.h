/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_QUEUE_H
#define _KSEM_QUEUE_H

#include "core/types.h"

#define ksem_for_each_waiting(request, next, sem) \
	list_for_each_entry_safe(request, next, &(sem)->queue->policy.waiters, waiter.node)

struct ksem_queue *ksem_queue_new(void);
void ksem_queue_attach(struct ksem_sem *sem, struct ksem_queue **spare);
bool ksem_queue_take(struct ksem_holder *holder, u32 permits);
bool ksem_queue_is_needed(const struct ksem_sem *sem, u32 permits);
int ksem_queue_submit(struct ksem_request *request, struct ksem_group **group, ktime_t deadline);
void ksem_queue_end(struct ksem_request *request, int err, enum ksem_reason reason);
void ksem_queue_suspend(struct ksem_request *request, int err);
void ksem_queue_end_all(struct hlist_head *requests, int err, enum ksem_reason reason);
void ksem_queue_restart_tagged(struct ksem_holder *holder);
void ksem_queue_restart_if(struct ksem_sem *sem, bool (*match)(const void *tag, const void *data),
			   const void *data);
void ksem_queue_refuse_all(struct ksem_sem *sem);
struct ksem_request *ksem_queue_find(struct ksem_sem *sem, u64 id);
void ksem_queue_update(struct ksem_queue *queue);

#endif /* _KSEM_QUEUE_H */
