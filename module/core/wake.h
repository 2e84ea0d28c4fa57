/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_WAKE_H
#define _KSEM_WAKE_H

#include "core/types.h"

void ksem_wake_add(struct ksem_queue *queue, struct ksem_request *request);
void ksem_wake_remove(struct ksem_queue *queue, struct ksem_request *request);
u32 ksem_wake_rt_priority(const struct ksem_queue *queue);
void ksem_wake(struct ksem_sem *sem, struct ksem_holder *holder);
void ksem_wake_poller(struct ksem_sem *sem);
struct ksem_holder *ksem_wake_next(struct ksem_sem *sem);
void ksem_wake_forget(struct ksem_holder *holder);

#endif /* _KSEM_WAKE_H */
