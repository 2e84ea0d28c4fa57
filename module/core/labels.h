/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_LABELS_H
#define _KSEM_LABELS_H

#include "core/types.h"

/* The room that a grant of @permits needs for its labels. @slots and @group may be NULL. */
static inline u32 ksem_uses_needed(const struct ksem_slots *slots, const struct ksem_group *group,
				   u32 permits)
{
	if (!slots)
		return 0;
	return group && group->nr ? group->nr : min(permits, slots->nr);
}

struct ksem_slots *ksem_slots_parse(char *text);
void ksem_slots_free(struct ksem_slots *slots);
int ksem_slots_check_change(const struct ksem_sem *sem, const struct ksem_slots *slots);
unsigned int ksem_slots_bytes_after(const struct ksem_queue *queue, const struct ksem_slots *slots);
void ksem_slots_replace(struct ksem_queue *queue, struct ksem_slots *slots);
void ksem_slot_tidy(struct ksem_sem *sem, struct ksem_slot *slot);
struct ksem_group *ksem_group_parse(const char *wants, const char *with, bool distinct);
void ksem_group_prune(struct ksem_group *group, const struct ksem_slots *slots);
int ksem_group_look_up(struct ksem_group *group, const struct ksem_slots *slots);
void ksem_group_free(struct ksem_sem *sem, struct ksem_group *group);
int ksem_uses_alloc(struct ksem_uses *uses, u32 room);
void ksem_uses_enlarge(struct ksem_uses *uses, struct ksem_uses *spare);

#endif /* _KSEM_LABELS_H */
