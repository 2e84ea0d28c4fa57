/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_SLEEP_H
#define _KSEM_SLEEP_H

#include "core/types.h"

bool ksem_sleep_signalled(struct ksem_sem *sem);
void ksem_sleep(struct ksem_request *request, ktime_t deadline);

#endif /* _KSEM_SLEEP_H */
