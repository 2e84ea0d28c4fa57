// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "commands/fit.h"
#include "output/users.h"
#include "sem/slot-map.h"

static bool labels_fit(const struct slot_map *map, unsigned int per_slot)
{
	for (const struct slot *slot = map->slots; slot; slot = slot->next)
		if (slot->dropped || (*slot->label && slot->held > per_slot))
			return false;
	return true;
}

static bool users_fit(struct ksem_entry **holds, unsigned int per_user)
{
	uint64_t held = 0;

	sort_by_user(holds);
	for (; *holds; holds++) {
		/* Drivers have no cap. */
		held += (*holds)->flags & KSEM_WHO_DRIVER ? 0 : (*holds)->permits;
		if (held > per_user)
			return false;
		if (holds[1] && holds[1]->uid != (*holds)->uid)
			held = 0;
	}
	return true;
}

int holders_fit(struct ksem *sem)
{
	struct ksem_info *info = ksem_get_info(sem);
	struct slot_map map;
	int fit = -1;

	if (!info)
		return -1;
	if (info->stat->kind & KSEM_KIND_REMOVED) {
		errno = EIDRM;
	} else if (info->held > info->limit) {
		fit = 0;
	} else if (!slot_map_take(&map, sem, info)) {
		fit = labels_fit(&map, info->per_slot) && users_fit(map.holds, info->per_user);
		slot_map_free(&map);
	}
	ksem_free(info);
	return fit;
}
