// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "gpu/cards.h"
#include "output/say.h"

#define ID_BYTES	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

const struct vendor *vendor_named(const char *name)
{
	if (!strcasecmp(name, nvidia.name))
		return &nvidia;
	return strcasecmp(name, amd.name) ? NULL : &amd;
}

int find_cards(struct cards *cards, const struct vendor *vendor, struct problem *problem)
{
	struct problem first, second;

	*cards = (struct cards){ .vendor = vendor ?: &nvidia };
	if (!cards->vendor->find(cards, &first))
		return 0;
	/* While NVIDIA's driver is still to load, an AMD processor's graphics must not take the pool. */
	if (vendor || errno != ENOENT)
		return refuse(problem, "%s", first.text);
	return find_cards(cards, &amd, &second) ?
	       refuse(problem, "%s, and %s", first.text, second.text) : 0;
}

struct card *add_card(struct cards *cards, const char *id)
{
	struct card *card = &cards->list[cards->count];
	size_t length = strspn(id, ID_BYTES);

	if (cards->count == CARDS_MAX || !length || id[length] || length >= sizeof(card->id) ||
	    card_with_id(cards, id))
		return NULL;
	*card = (struct card){ };
	memcpy(card->id, id, length);
	cards->count++;
	return card;
}

static bool read_card(struct cards *cards, const char *word)
{
	size_t digits = strspn(word, "0123456789");
	struct card *card;

	if (!digits || digits >= CARD_LABEL_SIZE || word[digits] != '=')
		return false;
	card = add_card(cards, word + digits + 1);
	if (card)
		memcpy(card->label, word, digits);
	return card;
}

bool read_cards(struct cards *cards, const char *data)
{
	char *copy, *rest;
	bool good;

	cards->count = 0;
	if (strncmp(data, AWAITS_CARDS " ", sizeof(AWAITS_CARDS)))
		return false;
	copy = must(strdup(data + sizeof(AWAITS_CARDS)));
	rest = copy;
	cards->vendor = vendor_named(strsep(&rest, " "));
	good = cards->vendor;
	while (good && rest)
		good = read_card(cards, strsep(&rest, " "));
	free(copy);
	if (!good)
		cards->count = 0;
	return cards->count;
}

char *describe_cards(const struct cards *cards)
{
	char data[KSEM_DATA_SIZE], *end = data;

	end += sprintf(end, AWAITS_CARDS " %s", cards->vendor->name);
	for_each_card(card, cards)
		end += sprintf(end, " %s=%s", card->label, card->id);
	return must(strdup(data));
}

const struct card *card_labelled(const struct cards *cards, const char *label)
{
	for_each_card(card, cards)
		if (!strcmp(card->label, label))
			return card;
	return NULL;
}

const struct card *card_with_id(const struct cards *cards, const char *id)
{
	for_each_card(card, cards)
		if (!strcmp(card->id, id))
			return card;
	return NULL;
}
