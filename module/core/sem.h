/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_SEM_H
#define _KSEM_SEM_H

#include "core/types.h"

#define KSEM_ID_BLOCK	64

extern unsigned int ksem_max_refs;

int ksem_sem_init(void);
void ksem_sem_exit(void);
struct ksem_sem *ksem_sem_new(const char *name, work_func_t work);
void ksem_sem_put(struct ksem_sem *sem);
void ksem_sem_defer(struct ksem_sem *sem);
int ksem_sem_check_refs(const struct ksem_sem *sem, bool may_acquire);
u64 ksem_id_block(void);

static inline struct ksem_sem *ksem_sem_get(struct ksem_sem *sem)
{
	refcount_inc(&sem->refs);
	return sem;
}

/*
 * A semaphore's ids only grow, so they serve as tickets too. They come in blocks so that
 * semaphores rarely share a cache line over them.
 */
static inline u64 ksem_sem_new_id(struct ksem_sem *sem)
{
	if (unlikely(!(++sem->last_id % KSEM_ID_BLOCK)))
		sem->last_id = ksem_id_block();
	return sem->last_id;
}

#endif /* _KSEM_SEM_H */
