// SPDX-License-Identifier: MIT
/*
 * Turning the module's records into results. A result is one allocation:
 *
 *	array of pointers (lists only) | items | the records, which hold the items' text
 */
#include <stdlib.h>
#include <string.h>

#include "internal.h"
#include "result.h"

static size_t align8(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

void *ksem__make_result(const struct result_type *type, char *records, size_t size, size_t count)
{
	size_t items_at = type->is_list ? align8((count + 1) * sizeof(void *)) : 0;
	size_t records_at = align8(items_at + count * type->item_size);
	char *block = realloc(records, records_at + size);
	void **pointers = (void **)block;
	const char *record;

	if (!block) {
		ksem_free(records);
		return NULL;
	}
	record = memmove(block + records_at, block, size);

	for (size_t i = 0; i < count; i++) {
		char *item = block + items_at + i * type->item_size;

		type->unpack(item, record);
		if (type->is_list)
			pointers[i] = item;
		record += *(const uint32_t *)record;
	}
	if (type->is_list)
		pointers[count] = NULL;
	return block;
}

void ksem_free(void *result)
{
	int error = errno;

	free(result);
	errno = error;
}
