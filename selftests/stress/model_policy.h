/* SPDX-License-Identifier: GPL-2.0-only */
/* The reference's "Who is next", by looking at every request every time. */
#ifndef STRESS_MODEL_POLICY_H
#define STRESS_MODEL_POLICY_H

#include "model_reference.h"

struct policy_choice {
	struct ref_entry *next;		/* NULL if nobody can be granted */
	struct ref_labels labels;
	int nr_passed;
	struct ref_entry *passed[REF_ENTRIES];
};

struct policy_choice policy_choose(struct ref *ref);

/* 0, or the error of a request that can never be granted */
int policy_impossible(const struct ref *ref, const struct ref_wish *wish, bool waiting);

unsigned int policy_free(struct ref *ref);
unsigned int policy_free_in_service(struct ref *ref);
/* How much of the size of the slot with @label is granted; 0 without sizes */
uint64_t policy_taken(struct ref *ref, char label);

/* Fill @order with the waiters as WHO lists them. Returns how many are within their user's cap. */
int policy_listing(struct ref *ref, struct ref_entry **order);

#endif
