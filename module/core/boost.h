/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_BOOST_H
#define _KSEM_BOOST_H

#include "core/types.h"

u32 ksem_boost_current_priority(void);
void ksem_boost_update(struct ksem_queue *queue, u32 priority);
void ksem_boost_end(struct ksem_queue *queue, struct ksem_hold *hold);
void ksem_boost_take_away(struct hlist_head *ended);

#endif /* _KSEM_BOOST_H */
