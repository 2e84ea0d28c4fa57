// SPDX-License-Identifier: GPL-2.0-only
/* AMD's cards, from the topology that the amdgpu driver keeps for ROCm, in ROCm's order. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/cards.h"

#define NODES	"/sys/class/kfd/kfd/topology/nodes"

/* From a file of lines "NAME NUMBER". 0 if it is missing, or if a device cgroup hides the card. */
static uint64_t read_property(unsigned int node, const char *file, const char *name)
{
	size_t length = strlen(name);
	char path[128], line[128];
	uint64_t value = 0;
	FILE *in;

	snprintf(path, sizeof(path), NODES "/%u/%s", node, file);
	in = fopen(path, "re");
	if (!in)
		return 0;
	while (fgets(line, sizeof(line), in))
		if (!strncmp(line, name, length) && line[length] == ' ')
			value = strtoull(line + length, NULL, 10);
	fclose(in);
	return value;
}

static unsigned int count_nodes(void)
{
	unsigned int count = 0;
	char path[64];

	do
		snprintf(path, sizeof(path), NODES "/%u", count);
	while (!access(path, F_OK) && ++count);
	return count;
}

/* Not every card has a serial number, and the partitions of one have the same. */
static void identify(unsigned int node, unsigned int nodes, char id[CARD_ID_SIZE])
{
	uint64_t serial = read_property(node, "properties", "unique_id");

	for (unsigned int other = 0; serial && other < nodes; other++)
		if (other != node && read_property(other, "properties", "unique_id") == serial)
			serial = 0;
	if (serial)
		snprintf(id, CARD_ID_SIZE, UUID_START "%016" PRIx64, serial);
	else
		snprintf(id, CARD_ID_SIZE, "renderD%" PRIu64,
			 read_property(node, "properties", "drm_render_minor"));
}

static int find(struct cards *cards, struct problem *problem)
{
	unsigned int nodes = count_nodes();

	for (unsigned int node = 0; node < nodes; node++) {
		char id[CARD_ID_SIZE];
		struct card *card;

		/* Processors are nodes too. */
		if (!read_property(node, "properties", "simd_count"))
			continue;
		identify(node, nodes, id);
		card = add_card(cards, id);
		if (!card)
			return refuse(problem, NODES " has more than %d cards, or one twice", CARDS_MAX);
		card->size = read_property(node, "mem_banks/0/properties", "size_in_bytes");
	}
	return cards->count ? 0 : refuse(problem, "there is no AMD card in " NODES);
}

const struct vendor amd = {
	"amd", { "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES" }, find, NULL
};
