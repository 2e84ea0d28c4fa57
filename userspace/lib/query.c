// SPDX-License-Identifier: MIT
/*
 * Turning the module's records into results. A result is one allocation:
 *
 *	array of pointers (lists only) | items | the records, which hold the items' text
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "internal.h"

#define FIRST_GUESS 4096

struct query {
	unsigned long call;
	bool is_list;
	size_t item_size;
	void (*unpack)(void *item, const void *record);
};

struct info_item {
	struct ksem_info info;
	struct ksem_stat stat;
};

static const char *text(const void *record, uint32_t offset)
{
	return (const char *)record + offset;
}

static struct ksem_stat unpack_stat(const struct ksem_ioc_stat *stat)
{
	return (struct ksem_stat){
		.id = stat->id,
		.kind = stat->kind,
		.mode = stat->mode,
		.owner = stat->owner,
		.group = stat->group,
	};
}

static void unpack_info(void *item, const void *record)
{
	const struct ksem_rec_info *rec = record;
	struct info_item *out = item;

	out->stat = unpack_stat(&rec->stat);
	out->info = (struct ksem_info){
		.name = text(rec, rec->name),
		.slots = text(rec, rec->slots),
		.stat = &out->stat,
		.nr_slots = rec->nr_slots,
		.per_slot = rec->per_slot,
		.limit = rec->limit,
		.held = rec->held,
		.free = rec->limit > rec->held ? rec->limit - rec->held : 0,
		.holders = rec->holders,
		.waiters = rec->waiters,
		.max_waiters = rec->max_waiters,
		.grants = rec->grants,
		.timeouts = rec->timeouts,
		.refusals = rec->refusals,
		.wait_total_ns = rec->wait_total_ns,
		.wait_max_ns = rec->wait_max_ns,
	};
}

static void unpack_entry(void *item, const void *record)
{
	const struct ksem_rec_who *rec = record;

	*(struct ksem_entry *)item = (struct ksem_entry){
		.id = rec->id,
		.age_ns = rec->age_ns,
		.flags = rec->flags,
		.permits = rec->permits,
		.pid = rec->pid,
		.uid = rec->uid,
		.command = text(rec, rec->command),
		.note = text(rec, rec->note),
		.slots = text(rec, rec->slots),
	};
}

static void unpack_gate(void *item, const void *record)
{
	const struct ksem_rec_gate *rec = record;

	*(struct ksem_gate *)item = (struct ksem_gate){
		.name = text(rec, rec->name),
		.semaphore = text(rec, rec->semaphore),
		.device = text(rec, rec->device),
		.flags = rec->flags,
		.block = rec->block,
		.major = rec->major,
		.minor = rec->minor,
		.opens = rec->opens,
	};
}

/* Returns the number of records, which fill *@size bytes of a new *@records. */
static int fetch(int fd, unsigned long call, char **records, size_t *size)
{
	uint64_t room = FIRST_GUESS;

	for (;;) {
		struct ksem_ioc_query args = { .size = room };
		int count;

		/* Leaves room for the items, so that no later sum overflows a 32-bit size_t. */
		if (room > SIZE_MAX / 4)
			return fail(ENOMEM);
		*records = malloc(room);
		if (!*records)
			return -1;
		args.buffer = to_u64(*records);
		count = ioctl(fd, call, &args);
		if (count >= 0) {
			*size = args.size;
			return count;
		}
		ksem_free(*records);
		if (errno != ENOSPC)
			return -1;
		/* With slack, or an answer that keeps growing would never fit. */
		room = args.size + args.size / 4;
	}
}

static size_t align8(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

static void *run_query(int fd, const struct query *query)
{
	size_t size, items_at, records_at;
	char *block, *record;
	void **pointers;
	int count;

	count = fetch(fd, query->call, &record, &size);
	if (count < 0)
		return NULL;
	items_at = query->is_list ? align8((count + 1UL) * sizeof(*pointers)) : 0;
	records_at = align8(items_at + count * query->item_size);
	block = realloc(record, records_at + size);
	if (!block) {
		ksem_free(record);
		return NULL;
	}
	record = memmove(block + records_at, block, size);

	pointers = (void **)block;
	for (int i = 0; i < count; i++) {
		char *item = block + items_at + i * query->item_size;

		query->unpack(item, record);
		if (query->is_list)
			pointers[i] = item;
		record += *(const uint32_t *)record;
	}
	if (query->is_list)
		pointers[count] = NULL;
	return block;
}

static void *run_unbound_query(const struct query *query)
{
	int fd = ksem__open_device();
	void *result;

	if (fd < 0)
		return NULL;
	result = run_query(fd, query);
	ksem__close(fd);
	return result;
}

struct ksem_info *ksem_get_info(struct ksem *sem)
{
	struct query query = { KSEM_IOC_INFO, false, sizeof(struct info_item), unpack_info };

	return run_query(sem->fd, &query);
}

struct ksem_info **ksem_list(void)
{
	struct query query = { KSEM_IOC_LIST, true, sizeof(struct info_item), unpack_info };

	return run_unbound_query(&query);
}

struct ksem_entry **ksem_who(struct ksem *sem)
{
	struct query query = { KSEM_IOC_WHO, true, sizeof(struct ksem_entry), unpack_entry };

	return run_query(sem->fd, &query);
}

struct ksem_gate **ksem_gate_list(void)
{
	struct query query = { KSEM_IOC_GATE_LIST, true, sizeof(struct ksem_gate), unpack_gate };

	return run_unbound_query(&query);
}

struct ksem_stat *ksem_get_stat(struct ksem *sem)
{
	struct ksem_ioc_stat args = { 0 };
	struct ksem_stat *stat;

	if (ioctl(sem->fd, KSEM_IOC_STAT, &args))
		return NULL;
	stat = malloc(sizeof(*stat));
	if (stat)
		*stat = unpack_stat(&args);
	return stat;
}

struct ksem_features *ksem_get_features(void)
{
	struct ksem_ioc_features args = { 0 };
	struct ksem_features *features;

	if (ksem__call_unbound(KSEM_IOC_FEATURES, &args))
		return NULL;
	features = malloc(sizeof(*features));
	if (!features)
		return NULL;
	*features = (struct ksem_features){
		.features = args.features,
		.limit_max = args.limit_max,
		.slots_max = args.slots_max,
		.user_semaphores = args.user_semaphores,
		.user_label_bytes = args.user_label_bytes,
	};
	return features;
}

void ksem_free(void *result)
{
	int error = errno;

	free(result);
	errno = error;
}
