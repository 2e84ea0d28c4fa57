/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_PLACE_H
#define _KSEM_PLACE_H

#include "core/types.h"

void ksem_place_resume(struct ksem_request *request, const struct ksem_ask *ask);
void ksem_place_drop(struct ksem_holder *holder);
void ksem_place_drop_all(struct ksem_holder *holder);

#endif /* _KSEM_PLACE_H */
