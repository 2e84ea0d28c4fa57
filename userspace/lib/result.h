/* SPDX-License-Identifier: MIT */
#ifndef KSEM_RESULT_H
#define KSEM_RESULT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct result_type {
	bool is_list;
	size_t item_size;
	void (*unpack)(void *item, const void *record);
};

static inline const char *text(const void *record, uint32_t offset)
{
	return (const char *)record + offset;
}

#pragma GCC visibility push(hidden)

/* Takes over @records, an allocation in which @count of them fill @size bytes. */
void *ksem__make_result(const struct result_type *type, char *records, size_t size, size_t count);

#pragma GCC visibility pop

#endif /* KSEM_RESULT_H */
