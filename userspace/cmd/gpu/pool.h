/* SPDX-License-Identifier: GPL-2.0-only */
/* The settings that --gpus stands for. */
#ifndef CMD_GPU_POOL_H
#define CMD_GPU_POOL_H

#include "gpu/cards.h"
#include "parse/settings.h"

/* What a spec's config points to after resolve_gpus(). */
struct gpu_pool {
	char slots[CARDS_MAX * CARD_LABEL_SIZE], sizes[CARDS_MAX * 24];
	char *data;
	struct ksem_info *before;	/* the semaphore as it is, or NULL */
};

/*
 * If @spec has --gpus, gives it the cards as its slots, sizes and data. A @stored line gets no
 * more than a warning if there are none: its pool stays as it is, or starts as a pause. Reports
 * its failure. Call gpu_pool_free() in any case.
 */
int resolve_gpus(struct sem_spec *spec, struct gpu_pool *pool, bool stored);
void gpu_pool_free(struct gpu_pool *pool);
/* Whether the semaphore @name exists and has its cards. */
bool has_cards(const char *name);
/* A driver that has just begun to load shows its cards one by one. Waits for that, up to a minute. */
void await_driver(const struct sem_spec *spec);

#endif
