// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "parse/items.h"

const char *next_item(const char *list)
{
	list = strchrnul(list, ',');
	return list + !!*list;
}

void copy_item(char label[KSEM_LABEL_SIZE], const char *list)
{
	size_t length = strcspn(list, ",");

	*(char *)mempcpy(label, list, length < KSEM_LABEL_SIZE ? length : KSEM_LABEL_SIZE - 1) = '\0';
}

bool has_item(const char *list, const char *item)
{
	size_t length = strcspn(item, ",");

	for (; list && *list; list = next_item(list))
		if (!strncmp(list, item, length) && (!list[length] || list[length] == ','))
			return true;
	return false;
}
