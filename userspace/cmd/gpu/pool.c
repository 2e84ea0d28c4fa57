// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/pool.h"
#include "output/say.h"
#include "sem/open.h"

#define DRIVER_SECONDS	60
#define OF_SLOTS (KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT | KSEM_CONFIG_SIZES | KSEM_CONFIG_ROTATE)

/* Nothing is taken over from a user who has only taken the name that ksem.conf has. */
static struct ksem_info *read_existing(const struct sem_spec *spec, bool stored)
{
	struct ksem *sem = ksem_open_with(spec->name, KSEM_OPEN_LOOK, NULL);
	struct ksem_info *info = sem ? ksem_get_info(sem) : NULL;

	ksem_close(sem);
	if (!info || !stored || is_system(info->stat) || info->stat->owner == spec->config.owner)
		return info;
	ksem_free(info);
	return NULL;
}

/*
 * A card's label is its number. But if a card goes, the vendor renumbers the rest, and they must
 * keep the labels under which they are held, drained and gated.
 */
static void give_labels(struct cards *cards, const struct cards *before)
{
	for_each_card(card, cards) {
		const struct card *same = card_with_id(before, card->id);

		if (same)
			memcpy(card->label, same->label, sizeof(card->label));
	}
	for_each_card(card, cards) {
		for (unsigned char number = card - cards->list; !*card->label; number++) {
			char label[CARD_LABEL_SIZE];

			snprintf(label, sizeof(label), "%u", number);
			if (!card_labelled(cards, label))
				memcpy(card->label, label, sizeof(label));
		}
	}
}

static void add_slot(struct gpu_pool *pool, const struct card *card)
{
	const char *comma = *pool->slots ? "," : "";

	sprintf(strchr(pool->slots, '\0'), "%s%s", comma, card->label);
	sprintf(strchr(pool->sizes, '\0'), "%s%" PRIu64, comma, card->size);
}

/* Those that --slots names, or else all. Returns a card whose memory is not known, if any. */
static const struct card *add_slots(struct gpu_pool *pool, const struct sem_spec *spec,
				    const struct cards *cards, struct problem *missing)
{
	char *chosen = must(strdup(spec->config.slots)), *rest = chosen;
	const struct card *card, *unknown = NULL;

	for (unsigned int i = 0; spec->typed_slots ? !!rest : i < cards->count; i++) {
		const char *label = spec->typed_slots ? strsep(&rest, ",") : cards->list[i].label;

		card = card_labelled(cards, label);
		if (!card) {
			refuse(missing, "--slots has " QUOTED ", but none of the %u cards has that number",
			       label, cards->count);
			continue;
		}
		add_slot(pool, card);
		unknown = card->size && card->size <= KSEM_SIZE_MAX ? unknown : card;
	}
	free(chosen);
	return unknown;
}

static int use_cards(struct sem_spec *spec, struct gpu_pool *pool, const struct cards *cards,
		     struct problem *problem)
{
	struct ksem_config *config = &spec->config;
	const struct card *unknown;

	*problem->text = '\0';
	unknown = add_slots(pool, spec, cards, problem);
	if (*problem->text)
		return -1;
	pool->data = describe_cards(cards);
	config->data = pool->data;
	config->slots = pool->slots;
	if (!(config->set & KSEM_CONFIG_SIZES) && config->per_slot <= 1) {
		config->sizes = unknown ? "" : pool->sizes;
		if (unknown)
			say("warning: %s: the memory of card %s is not known, so --need will not work; give --size",
			    spec->name, unknown->label);
		/* Sizes replace a share by count. */
		if (!unknown && pool->before && pool->before->per_slot > 1)
			config->set |= KSEM_CONFIG_PER_SLOT;
	}
	config->set |= KSEM_CONFIG_SLOTS | KSEM_CONFIG_SIZES;
	return 0;
}

static void do_without(struct sem_spec *spec, const struct ksem_info *before)
{
	struct ksem_config *config = &spec->config;

	if (before && before->nr_slots) {
		config->set |= KSEM_CONFIG_SLOTS | KSEM_CONFIG_SIZES;
		config->slots = before->slots;
		config->sizes = config->per_slot > 1 ? "" : before->sizes;
		config->data = before->data;
		return;
	}
	config->set = (config->set & ~OF_SLOTS) | KSEM_CONFIG_LIMIT;
	config->slots = "";
	config->data = AWAITS_CARDS;
}

int resolve_gpus(struct sem_spec *spec, struct gpu_pool *pool, bool stored)
{
	struct cards cards, before;
	struct problem problem;
	bool found = false;

	*pool = (struct gpu_pool){ };
	if (!spec->gpus)
		return EXIT_SUCCESS;
	pool->before = read_existing(spec, stored);
	read_cards(&before, pool->before ? pool->before->data : "");
	if (!find_cards(&cards, spec->vendor ? vendor_named(spec->vendor) :
			before.count ? before.vendor : NULL, &problem)) {
		give_labels(&cards, &before);
		found = !use_cards(spec, pool, &cards, &problem);
	}
	if (found)
		return check_settings(&spec->config, ~0U, false, &problem) ?
		       say("%s: %s", spec->name, problem.text) : EXIT_SUCCESS;
	if (!stored)
		return say("%s: --gpus: %s; load the driver, name it with --vendor, or give --slots and --size",
			   spec->name, problem.text);
	do_without(spec, pool->before);
	say("warning: %s: --gpus: %s; %s until 'ksem apply --gpus' finds the cards", spec->name,
	    problem.text, *spec->config.slots ? "its slots stay" : "jobs wait");
	return EXIT_SUCCESS;
}

bool has_cards(const char *name)
{
	struct ksem_info *info = read_existing(&(struct sem_spec){ .name = name }, false);
	bool has = info && info->nr_slots;

	ksem_free(info);
	return has;
}

void await_driver(const struct sem_spec *spec)
{
	const struct vendor *vendor = spec->vendor ? vendor_named(spec->vendor) : NULL;
	unsigned int before = 0;
	struct problem problem;
	struct cards cards;

	for (int second = 0; second < DRIVER_SECONDS; second++) {
		unsigned int count = find_cards(&cards, vendor, &problem) ? 0 : cards.count;

		if (count && count == before)
			break;
		before = count;
		sleep(1);
	}
}

void gpu_pool_free(struct gpu_pool *pool)
{
	free(pool->data);
	ksem_free(pool->before);
}
