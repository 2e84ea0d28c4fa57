/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_POLICY_SUBJECT_H
#define SELFTESTS_POLICY_SUBJECT_H

#include "model.h"

void subject_start(void);
void subject_configure(const struct model *settings);
void subject_add(int number, const struct request *request);
void subject_remove(int number);
void subject_set_priority(int number, int priority);
int subject_refusal(int number, int limit);
int subject_free(int limit);
int subject_grant_next(int limit, uint64_t now_ns, int on[LABELS]);
void subject_release(int number, int label, int permits);
void subject_forget(void);
int subject_draining(void);
int subject_forecast(int order[REQUESTS]);

#endif
