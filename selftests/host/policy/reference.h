/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_POLICY_REFERENCE_H
#define SELFTESTS_POLICY_REFERENCE_H

#include "model.h"

unsigned int reference_listed(const struct model *model);
int reference_used(const struct model *model, int label);
uint64_t reference_left(const struct model *model, int label);
int64_t reference_weight(const struct model *model, int user);
unsigned int reference_usable(const struct model *model, const struct request *request);
bool reference_servable(const struct model *model, const struct request *request);
int reference_free(const struct model *model);
bool reference_before(const struct model *model, const struct request *a, const struct request *b);
bool reference_takes_part(const struct model *model, const struct request *request);
bool reference_fits(const struct model *model, const struct request *request, unsigned int kept);
int reference_refusal(const struct model *model, const struct request *request);
int reference_grant_next(struct model *model);
int reference_forecast(const struct model *model, int order[REQUESTS]);

#endif
