// SPDX-License-Identifier: MIT
/* Asking the module about semaphores and gates. */
#include <stdlib.h>
#include <sys/ioctl.h>

#include "internal.h"
#include "result.h"

#define FIRST_GUESS 4096

struct query {
	unsigned long call;
	unsigned int only;	/* KSEM_ONLY_* */
	struct result_type type;
};

struct info_item {
	struct ksem_info info;
	struct ksem_stat stat;
};

static struct ksem_stat unpack_stat(const struct ksem_ioc_stat *stat, int rank)
{
	return (struct ksem_stat){
		.id = stat->id,
		.kind = stat->kind,
		.mode = stat->mode,
		.owner = stat->owner,
		.group = stat->group,
		.rank = rank,
	};
}

static void unpack_info(void *item, const void *record)
{
	const struct ksem_rec_info_v2 *rec = record;
	struct info_item *out = item;

	out->stat = unpack_stat(&rec->base.stat, rec->rank);
	out->info = (struct ksem_info){
		.name = text(rec, rec->base.name),
		.slots = text(rec, rec->base.slots),
		.stat = &out->stat,
		.nr_slots = rec->base.nr_slots,
		.per_slot = rec->base.per_slot,
		.limit = rec->base.limit,
		.held = rec->base.held,
		.free = rec->free,
		.holders = rec->base.holders,
		.waiters = rec->base.waiters,
		.max_waiters = rec->base.max_waiters,
		.grants = rec->base.grants,
		.timeouts = rec->base.timeouts,
		.refusals = rec->base.refusals,
		.wait_total_ns = rec->base.wait_total_ns,
		.wait_max_ns = rec->base.wait_max_ns,
		.order = rec->order,
		.per_user = rec->per_user,
		.max_hold_ns = rec->max_hold_ns,
		.grace_ns = rec->grace_ns,
		.rate_period_ns = rec->rate_period_ns,
		.rate = rec->rate,
		.burst = rec->burst,
		.inherit = rec->inherit,
		.expiries = rec->expiries,
		.sizes = text(rec, rec->sizes),
		.data = text(rec, rec->data),
		.rotate = rec->rotate,
	};
	for (int i = 0; i < KSEM_WAIT_BUCKETS; i++)
		out->info.waits[i] = rec->waits[i];
}

static void unpack_entry(void *item, const void *record)
{
	const struct ksem_rec_who_v2 *rec = record;

	*(struct ksem_entry *)item = (struct ksem_entry){
		.id = rec->base.id,
		.age_ns = rec->base.age_ns,
		.flags = rec->base.flags,
		.permits = rec->base.permits,
		.pid = rec->base.pid,
		.uid = rec->base.uid,
		.command = text(rec, rec->base.command),
		.note = text(rec, rec->base.note),
		.slots = text(rec, rec->base.slots),
		.slot_permits = text(rec, rec->slot_permits),
		.wants = text(rec, rec->wants),
		.with = text(rec, rec->with),
		.priority = rec->priority,
		.expires_ns = rec->expires_ns,
		.supervisor = rec->supervisor,
		.slot_needs = text(rec, rec->slot_needs),
		.need = rec->need,
	};
}

static void unpack_slot(void *item, const void *record)
{
	const struct ksem_rec_slot *rec = record;

	*(struct ksem_slot_info *)item = (struct ksem_slot_info){
		.label = text(rec, rec->label),
		.note = text(rec, rec->note),
		.flags = rec->flags,
		.permits = rec->permits,
		.uid = rec->uid,
		.since_ns = rec->since_ns,
		.size = rec->capacity,
		.used = rec->used,
	};
}

static void unpack_gate(void *item, const void *record)
{
	const struct ksem_rec_gate_v3 *all = record;
	const struct ksem_rec_gate_v2 *rec = &all->base;

	*(struct ksem_gate *)item = (struct ksem_gate){
		.name = text(rec, rec->base.name),
		.semaphore = text(rec, rec->base.semaphore),
		.device = text(rec, rec->base.device),
		.flags = rec->base.flags,
		.block = rec->base.block,
		.major = rec->base.major,
		.minor = rec->base.minor,
		.opens = rec->base.opens,
		.slot = text(rec, rec->slot),
		.wait_ns = rec->wait_ns,
		.pass = text(rec, all->pass),
	};
}

/* Returns the number of records, which fill *@size bytes of a new *@records. */
static int fetch(int fd, const struct query *query, char **records, size_t *size)
{
	uint64_t room = FIRST_GUESS;

	for (;;) {
		struct ksem_ioc_query_v2 args = { .base.size = room, .only = query->only };
		int count;

		/* Leaves room for the items, so that no later sum overflows a 32-bit size_t. */
		if (room > SIZE_MAX / 4)
			return fail(ENOMEM);
		*records = malloc(room);
		if (!*records)
			return -1;
		args.base.buffer = to_u64(*records);
		count = ioctl(fd, query->call, &args);
		if (count >= 0) {
			*size = args.base.size;
			return count;
		}
		ksem_free(*records);
		if (errno != ENOSPC)
			return -1;
		/* With slack, or an answer that keeps growing would never fit. */
		room = args.base.size + args.base.size / 4;
	}
}

static void *run_query(int fd, const struct query *query)
{
	char *records;
	size_t size;
	int count;

	count = fetch(fd, query, &records, &size);
	return count < 0 ? NULL : ksem__make_result(&query->type, records, size, count);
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
	struct query query = { KSEM_IOC_INFO, 0, { false, sizeof(struct info_item), unpack_info } };

	return run_query(sem->fd, &query);
}

struct ksem_slot_info **ksem_list_slots(struct ksem *sem)
{
	struct query query = {
		KSEM_IOC_SLOTS, 0, { true, sizeof(struct ksem_slot_info), unpack_slot }
	};

	return run_query(sem->fd, &query);
}

struct ksem_info **ksem_list(void)
{
	struct query query = { KSEM_IOC_LIST, 0, { true, sizeof(struct info_item), unpack_info } };

	return run_unbound_query(&query);
}

struct ksem_entry **ksem_who(struct ksem *sem)
{
	struct query query = { KSEM_IOC_WHO, 0, { true, sizeof(struct ksem_entry), unpack_entry } };

	return run_query(sem->fd, &query);
}

struct ksem_entry **ksem_who_with(struct ksem *sem, unsigned int only)
{
	struct query query = {
		KSEM_IOC_WHO_V2, only, { true, sizeof(struct ksem_entry), unpack_entry }
	};

	return run_query(sem->fd, &query);
}

struct ksem_entry **ksem_holders(struct ksem *sem)
{
	return ksem_who_with(sem, KSEM_ONLY_HOLDERS);
}

struct ksem_gate **ksem_gate_list(void)
{
	struct query query = {
		KSEM_IOC_GATE_LIST, 0, { true, sizeof(struct ksem_gate), unpack_gate }
	};

	return run_unbound_query(&query);
}

int ksem__stat(struct ksem *sem, struct ksem_stat *stat)
{
	struct ksem_ioc_stat_v2 args;

	if (ioctl(sem->fd, KSEM_IOC_STAT_V2, &args))
		return -1;
	*stat = unpack_stat(&args.base, args.rank);
	return 0;
}

struct ksem_stat *ksem_get_stat(struct ksem *sem)
{
	struct ksem_stat *stat = malloc(sizeof(*stat));

	if (stat && ksem__stat(sem, stat)) {
		ksem_free(stat);
		return NULL;
	}
	return stat;
}
