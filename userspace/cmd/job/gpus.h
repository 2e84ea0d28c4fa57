/* SPDX-License-Identifier: GPL-2.0-only */
/* A pool from --gpus as a job sees it, whose numbers for the cards need not be the pool's. */
#ifndef CMD_JOB_GPUS_H
#define CMD_JOB_GPUS_H

#include "gpu/cards.h"
#include "job/claims.h"

struct gpus {
	struct cards pool;	/* with their labels */
	struct cards seen;	/* those that this process can use, by its numbers */
	bool asked;		/* @seen comes from the vendor, and not from the pool */
};

/* Returns once no pool of @wait awaits its cards, or exits as the wait would if it gave up. */
void await_cards(struct wait *wait);
/* To free(); NULL unless @data is that of a pool from --gpus. */
struct gpus *gpus_of(const char *data);
/* Whether @variable is one of those that the vendor's libraries read. */
bool is_vendors(const struct gpus *gpus, const char *variable);
/* The labels of the cards that this process sees, to free(); NULL if it sees all. */
char *visible_labels(struct gpus *gpus);
/* The label of the card that @word stands for in a vendor's variable, or NULL. */
const char *label_of_card(struct gpus *gpus, const char *word);
/* The reverse, to free(): the card's UUID, unless it has none or its @number is wanted. */
char *word_for_card(struct gpus *gpus, const char *label, bool number);

#endif
