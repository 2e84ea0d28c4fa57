/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_PLACE_H
#define _KSEM_PLACE_H

#include "core/types.h"

struct ksem_place;

bool ksem_place_wanted(void);
struct ksem_place *ksem_place_new(const struct ksem_request *request, u32 permits, int priority);
void ksem_place_keep(struct ksem_holder *holder, struct ksem_place *place);
void ksem_place_resume(struct ksem_request *request);
void ksem_place_drop(struct ksem_holder *holder);
void ksem_place_drop_all(struct ksem_holder *holder);

#endif /* _KSEM_PLACE_H */
