/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_LABELS_H
#define _KSEM_LABELS_H

#include "core/types.h"

struct ksem_slots *ksem_slots_parse(char *text);
void ksem_slots_free(struct ksem_slots *slots);
struct ksem_slot *ksem_slot_find(const struct ksem_slots *slots, const char *label);
u64 ksem_slot_size_from(const struct ksem_slots *old, const struct ksem_slot *slot);
int ksem_slots_check_change(const struct ksem_sem *sem, const struct ksem_slots *slots);
unsigned int ksem_slots_bytes_after(const struct ksem_options *options,
				    const struct ksem_slots *slots);
void ksem_slots_replace(struct ksem_options *options, struct ksem_slots *slots);

struct ksem_group *ksem_group_parse(const char *wants, const char *with, bool distinct);
void ksem_group_prune(struct ksem_group *group, const struct ksem_slots *slots);
int ksem_group_look_up(struct ksem_group *group, const struct ksem_slots *slots);
void ksem_group_free(struct ksem_sem *sem, struct ksem_group *group);

int ksem_uses_prepare(struct ksem_request *request, const struct ksem_ask *ask);
int ksem_uses_prepare_merge(struct ksem_request *request);
int ksem_uses_prepare_waiters(struct ksem_sem *sem, const struct ksem_slots *slots);
u32 ksem_uses_releasable(const struct ksem_uses *uses, const struct ksem_which *which);
struct ksem_use *ksem_uses_next_to_release(const struct ksem_uses *uses,
					   const struct ksem_which *which);
u32 ksem_uses_slotless(const struct ksem_hold *hold, u32 permits);
void ksem_uses_return(struct ksem_hold *hold, u32 permits, struct ksem_use *use);
void ksem_uses_enlarge(struct ksem_uses *uses, struct ksem_uses *spare);

/* drain.c */
struct ksem_drain *ksem_drain_new(const char *note);
bool ksem_drain_is_repair(const struct ksem_sem *sem, const struct ksem_group *group);
int ksem_drain(struct ksem_sem *sem, const char *label, struct ksem_drain **drain);
struct ksem_slot *ksem_slot_peek(const struct ksem_holder *holder);
void ksem_slot_take(struct ksem_holder *holder, struct ksem_slot *slot);

#endif /* _KSEM_LABELS_H */
