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

/* A record's fields end where its strings start, so none starts among fields that it has. */
static bool has_fields(size_t size, uint32_t a, uint32_t b, uint32_t c)
{
	return a >= size && b >= size && c >= size;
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

static void unpack_info_v2(struct info_item *out, const struct ksem_rec_info_v2 *rec)
{
	struct ksem_info *info = &out->info;

	out->stat.rank = rec->rank;
	info->free = rec->free;
	info->order = rec->order;
	info->per_user = rec->per_user;
	info->max_hold_ns = rec->max_hold_ns;
	info->grace_ns = rec->grace_ns;
	info->rate_period_ns = rec->rate_period_ns;
	info->rate = rec->rate;
	info->burst = rec->burst;
	info->inherit = rec->inherit;
	info->expiries = rec->expiries;
	for (int i = 0; i < KSEM_WAIT_BUCKETS; i++)
		info->waits[i] = rec->waits[i];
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
		.order = KSEM_ORDER_FIFO,
		.per_user = KSEM_UNLIMITED,
	};
	if (has_fields(sizeof(struct ksem_rec_info_v2), rec->name, rec->slots, rec->slots))
		unpack_info_v2(out, record);
}

static void unpack_entry(void *item, const void *record)
{
	const struct ksem_rec_who_v2 *more = record;
	const struct ksem_rec_who *rec = record;
	struct ksem_entry *entry = item;

	*entry = (struct ksem_entry){
		.id = rec->id,
		.age_ns = rec->age_ns,
		.flags = rec->flags,
		.permits = rec->permits,
		.pid = rec->pid,
		.uid = rec->uid,
		.command = text(rec, rec->command),
		.note = text(rec, rec->note),
		.slots = text(rec, rec->slots),
		.slot_permits = "",
		.wants = "",
		.with = "",
	};
	if (!has_fields(sizeof(*more), rec->command, rec->note, rec->slots))
		return;
	entry->slot_permits = text(rec, more->slot_permits);
	entry->wants = text(rec, more->wants);
	entry->with = text(rec, more->with);
	entry->priority = more->priority;
	entry->expires_ns = more->expires_ns;
}

static void unpack_gate(void *item, const void *record)
{
	const struct ksem_rec_gate_v2 *more = record;
	const struct ksem_rec_gate *rec = record;
	struct ksem_gate *gate = item;

	*gate = (struct ksem_gate){
		.name = text(rec, rec->name),
		.semaphore = text(rec, rec->semaphore),
		.device = text(rec, rec->device),
		.flags = rec->flags,
		.block = rec->block,
		.major = rec->major,
		.minor = rec->minor,
		.opens = rec->opens,
		.slot = "",
	};
	if (!has_fields(sizeof(*more), rec->name, rec->semaphore, rec->device))
		return;
	gate->slot = text(rec, more->slot);
	gate->wait_ns = more->wait_ns;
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

struct ksem_entry **ksem_holders(struct ksem *sem)
{
	struct query query = {
		KSEM_IOC_WHO_V2, KSEM_ONLY_HOLDERS,
		{ true, sizeof(struct ksem_entry), unpack_entry }
	};
	struct ksem_entry **entries = run_query(sem->fd, &query);
	size_t count = 0;

	if (entries || errno != ENOTTY)
		return entries;

	/* A module without KSEM_FEATURE_V2 always lists the waiters, after the holders. */
	entries = ksem_who(sem);
	if (!entries)
		return NULL;
	while (entries[count] && !(entries[count]->flags & KSEM_WHO_WAITING))
		count++;
	entries[count] = NULL;
	return entries;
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
	struct ksem_ioc_stat_v2 args = { 0 };

	/* Without KSEM_FEATURE_V2 every rank is 0. */
	if (ioctl(sem->fd, KSEM_IOC_STAT_V2, &args) &&
	    (errno != ENOTTY || ioctl(sem->fd, KSEM_IOC_STAT, &args)))
		return -1;
	*stat = unpack_stat(&args.base);
	stat->rank = args.rank;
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
