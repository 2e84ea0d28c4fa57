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

/* Are enough of the slots that the request takes large enough? */
static int check_need(const struct ksem_info *info, unsigned int permits, uint64_t need,
		      const struct labels *wanted, const char *with)
{
	const char *slots = info->slots;
	char *sizes = (char *)info->sizes;
	unsigned int count = 0;

	if (!*sizes)
		return fail(ENXIO);
	for (unsigned int i = 0; i < info->nr_slots; i++, sizes++) {
		size_t length = strcspn(slots, ",");
		char label[KSEM_LABEL_SIZE] = "";

		memcpy(label, slots, length);
		slots += length + 1;
		if (strtoull(sizes, &sizes, 10) >= need)
			count += !wanted->count || contains(wanted, label);
		else if (with && !strcmp(with, label))
			return fail(ERANGE);
	}
	return permits > count ? fail(ERANGE) : 0;
}

static int check_slots(const struct ksem_info *info, unsigned int permits,
		       const struct ksem_ioc_acquire_v3 *how)
{
	unsigned int each = how->base.want_flags & KSEM_WANT_DISTINCT ? 1 : info->per_slot;
	struct labels all = { 0 }, wanted = { 0 };
	int ret;

	if (!info->nr_slots)
		return fail(ENXIO);

	ret = split(&all, info->slots, strlen(info->slots));
	if (!ret && how->base.wants_len)
		ret = split(&wanted, from_u64(how->base.wants), how->base.wants_len);
	if (!ret)
		ret = check_choice(&all, &wanted, from_u64(how->base.with));
	if (!ret && how->need)
		ret = check_need(info, permits, how->need, &wanted, from_u64(how->base.with));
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
			 const struct ksem_ioc_acquire_v3 *how)
{
	struct ksem_info *info = ksem_get_info(sem);
	int ret;

	if (!info)
		return -1;
	ret = chooses_slots(how) ? check_slots(info, permits, how) : 0;
	if (!ret && (permits > KSEM_LIMIT_MAX || exceeds(permits, info->limit) ||
		     (!how->need && exceeds(permits, info->per_user)) ||
		     exceeds(permits, info->burst)))
		ret = fail(ERANGE);
	ksem_free(info);
	return ret;
}
