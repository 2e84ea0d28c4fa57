/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_HOLDER_H
#define _KSEM_HOLDER_H

#include "core/types.h"

int ksem_holder_init(void);
void ksem_holder_exit(void);
struct ksem_holder *ksem_holder_new(void);
void ksem_holder_discard(struct ksem_holder *holder);
int ksem_holder_attach(struct ksem_holder *holder, struct ksem_sem *sem, struct pid *pid,
		       struct ksem_user **spare);
void ksem_holder_free(struct ksem_holder *holder);
void ksem_holder_let_go(struct ksem_holder *holder, enum ksem_reason reason);
void ksem_holder_dismiss(struct ksem_holder *holder);
void ksem_holder_dismiss_all(struct ksem_sem *sem);
void ksem_holder_read_news(struct ksem_holder *holder);

static inline struct ksem_holder *ksem_holder_find(struct ksem_sem *sem, const struct pid *pid)
{
	struct rb_node *node = sem->holders.rb_node;

	lockdep_assert_held(&sem->lock);
	while (node) {
		struct ksem_holder *holder = rb_entry(node, struct ksem_holder, node);

		if (holder->pid == pid)
			return holder;
		node = pid < holder->pid ? node->rb_left : node->rb_right;
	}
	return NULL;
}

/* It holds and awaits nothing, unless it has permits cached. */
static inline bool ksem_holder_idle(const struct ksem_holder *holder)
{
	return !holder->hold.permits && hlist_empty(&holder->shares) &&
	       hlist_empty(&holder->requests) && hlist_empty(&holder->tagged);
}

/* Keep the current process's @holder for its next acquire, if there can be one. */
static inline void ksem_holder_keep(struct ksem_holder *holder)
{
	holder->keep = !holder->sem->removed;
}

/* Free @holder if nothing needs it. One that has permits cached is always kept. */
static inline void ksem_holder_tidy(struct ksem_holder *holder)
{
	if (!holder->keep && ksem_holder_idle(holder) && RB_EMPTY_ROOT(&holder->places))
		ksem_holder_free(holder);
}

#endif /* _KSEM_HOLDER_H */
