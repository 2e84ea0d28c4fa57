/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_FORECAST_H
#define _KSEM_FORECAST_H

#include "core/policy.h"

void ksem_forecast_sort(struct ksem_policy *policy);

#endif /* _KSEM_FORECAST_H */
