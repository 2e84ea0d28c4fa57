// SPDX-License-Identifier: MIT
/* Telling, without asking for permits, that the module could never grant a request. */
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* A comma-joined list, split and sorted. */
struct labels {
	char **label;		/* one allocation, with the text after the pointers */
	size_t count;
};

static int by_text(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static int split(struct labels *list, const char *joined, size_t length)
{
	size_t count = 1;
	char *rest;

	for (size_t i = 0; i < length; i++)
		count += joined[i] == ',';
	list->label = malloc(count * sizeof(*list->label) + length + 1);
	if (!list->label)
		return -1;
	rest = memcpy(list->label + count, joined, length);
	rest[length] = '\0';
	for (list->count = 0; rest; list->count++)
		list->label[list->count] = strsep(&rest, ",");
	qsort(list->label, list->count, sizeof(*list->label), by_text);
	return 0;
}

static bool contains(const struct labels *list, const char *label)
{
	return bsearch(&label, list->label, list->count, sizeof(*list->label), by_text);
}

static bool is_label(const char *label)
{
	size_t length = strnlen(label, KSEM_LABEL_SIZE);

	for (size_t i = 0; i < length; i++) {
		unsigned char byte = label[i];

		if (byte <= ' ' || byte == ',' || byte == 0x7f)
			return false;
	}
	return length && length < KSEM_LABEL_SIZE;
}

static int check_choice(const struct labels *all, const struct labels *wanted, const char *with)
{
	for (size_t i = 0; i < wanted->count; i++) {
		if (!is_label(wanted->label[i]) ||
		    (i && !strcmp(wanted->label[i - 1], wanted->label[i])))
			return fail(EINVAL);
	}
	if (with && (!is_label(with) || (wanted->count && !contains(wanted, with))))
		return fail(EINVAL);

	for (size_t i = 0; i < wanted->count; i++) {
		if (!contains(all, wanted->label[i]))
			return fail(ENXIO);
	}
	return with && !contains(all, with) ? fail(ENXIO) : 0;
}

static const char *from_u64(uint64_t pointer)
{
	return (const char *)(uintptr_t)pointer;
}

static int check_slots(const struct ksem_info *info, unsigned int permits,
		       const struct ksem_ioc_acquire_v2 *how)
{
	unsigned int each = how->want_flags & KSEM_WANT_DISTINCT ? 1 : info->per_slot;
	struct labels all = { 0 }, wanted = { 0 };
	int ret;

	if (!info->nr_slots)
		return fail(ENXIO);

	ret = split(&all, info->slots, strlen(info->slots));
	if (!ret && how->wants_len)
		ret = split(&wanted, from_u64(how->wants), how->wants_len);
	if (!ret)
		ret = check_choice(&all, &wanted, from_u64(how->with));
	if (!ret && each && permits > (wanted.count ? wanted.count : all.count) * each)
		ret = fail(ERANGE);
	ksem_free(all.label);
	ksem_free(wanted.label);
	return ret;
}

static bool exceeds(unsigned int permits, unsigned int bound)
{
	return bound && permits > bound;
}

int ksem__check_possible(struct ksem *sem, unsigned int permits,
			 const struct ksem_ioc_acquire_v2 *how)
{
	struct ksem_info *info = ksem_get_info(sem);
	int ret;

	if (!info)
		return -1;
	ret = chooses_slots(how) ? check_slots(info, permits, how) : 0;
	if (!ret && (permits > KSEM_LIMIT_MAX || exceeds(permits, info->limit) ||
		     exceeds(permits, info->per_user) || exceeds(permits, info->burst)))
		ret = fail(ERANGE);
	ksem_free(info);
	return ret;
}
