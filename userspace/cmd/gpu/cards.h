/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The machine's GPUs, and which of them a pool's slots stand for. The pool's data says so:
 *
 *	gpus nvidia 0=GPU-5d3f.. 1=GPU-90ab..
 *
 * It is the owner's text, so nothing is taken from it but a known vendor, numbers and plain words.
 */
#ifndef CMD_GPU_CARDS_H
#define CMD_GPU_CARDS_H

#include "parse/value.h"

/* So many fit a pool's data. */
#define CARDS_MAX	64
#define CARD_ID_SIZE	48
#define CARD_LABEL_SIZE	4
#define UUID_START	"GPU-"
/* The data of a pool that has yet to get its cards. */
#define AWAITS_CARDS	"gpus"

struct card {
	char label[CARD_LABEL_SIZE];	/* in a pool */
	char id[CARD_ID_SIZE];		/* its UUID; for an AMD card that has none, its render node */
	uint64_t size;			/* as found; 0 if that is not known */
};

/* A card's place in the list is the vendor's number for it. */
struct cards {
	const struct vendor *vendor;
	unsigned int count;
	struct card list[CARDS_MAX];
};

#define for_each_card(card, cards) \
	for (typeof(&(cards)->list[0]) card = (cards)->list; card < (cards)->list + (cards)->count; card++)

struct vendor {
	const char *name;
	/* Those that choose a program's cards. The first takes UUIDs too. Ends in NULL. */
	const char *variables[4];
	/* Adds the cards that this process can see. Fails with errno ENOENT if it is not installed. */
	int (*find)(struct cards *cards, struct problem *problem);
	/* Whether this process surely sees @count cards, if that is much cheaper to tell; or NULL. */
	bool (*sees_all)(unsigned int count);
};

extern const struct vendor nvidia, amd;

/* Or NULL. */
const struct vendor *vendor_named(const char *name);
/* With no @vendor, NVIDIA's if its driver is installed, and else AMD's. None is a failure. */
int find_cards(struct cards *cards, const struct vendor *vendor, struct problem *problem);
/* For a vendor's find(). NULL if @id is no plain word or is taken, or if @cards is full. */
struct card *add_card(struct cards *cards, const char *id);

/* False, with no cards, unless @data describes some. */
bool read_cards(struct cards *cards, const char *data);
/* Data to free(). */
char *describe_cards(const struct cards *cards);

/* These return NULL if there is none. */
const struct card *card_labelled(const struct cards *cards, const char *label);
const struct card *card_with_id(const struct cards *cards, const char *id);

#endif
