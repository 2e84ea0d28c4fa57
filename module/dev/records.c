// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writing records to a user's buffer. A batch is written under its subject's lock, to memory
 * that was allocated before, and is copied out after. If that memory proves too small, the
 * batch is written again:
 *
 *	do {
 *		lock, write records, unlock
 *	} while (!ksem_records_flush(&records));
 */
#include <linux/slab.h>

#include "dev/dev.h"

static void ksem_records_grow(struct ksem_records *records, size_t size)
{
	kvfree(records->batch);
	records->batch = size <= INT_MAX ? kvmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN) : NULL;
	records->batch_room = records->batch ? size : 0;
	if (!records->batch)
		records->err = -ENOMEM;
}

/* @only is for the KSEM_ONLY_* flags, if the call has any. On success, call ksem_records_end(). */
int ksem_records_begin(struct ksem_records *records, const struct ksem_call *call, u32 *only)
{
	struct ksem_ioc_query_v2 args = {};
	int err = ksem_args_read(call, &args, only ? sizeof(args) : sizeof(args.base));

	if (err)
		return err;
	if (args.base.flags || args.base.reserved || args.reserved ||
	    args.only & ~(KSEM_ONLY_HOLDERS | KSEM_ONLY_OWN))
		return -EINVAL;
	if (only)
		*only = args.only;
	*records = (struct ksem_records){
		.query = (void __user *)call->arg,
		.buffer = u64_to_user_ptr(args.base.buffer),
		.room = args.base.size,
	};
	ksem_records_grow(records, min_t(u64, records->room, PAGE_SIZE));
	return records->err;
}

/* Not under a lock. False if the batch must be written again. */
bool ksem_records_flush(struct ksem_records *records)
{
	size_t size = records->batch_size;
	unsigned int count = records->batch_count;
	bool fits = records->size + size <= records->room;

	records->batch_size = 0;
	records->batch_count = 0;
	if (fatal_signal_pending(current))
		records->err = -EINTR;
	if (records->err)
		return true;
	if (fits && size > records->batch_room) {
		/* With some to spare, as the subject may grow meanwhile. */
		ksem_records_grow(records, size + size / 4);
		return records->err;
	}
	if (fits && copy_to_user(records->buffer + records->size, records->batch, size))
		records->err = -EFAULT;
	records->size += size;
	records->count += count;
	return true;
}

long ksem_records_end(struct ksem_records *records)
{
	kvfree(records->batch);
	if (records->err)
		return records->err;
	if (put_user(records->size, &records->query->size))
		return -EFAULT;
	return records->size > records->room ? -ENOSPC : (long)records->count;
}

static void ksem_records_store(struct ksem_records *records, size_t offset, const void *data,
			       size_t size)
{
	if (offset + size <= records->batch_room)
		memcpy(records->batch + offset, data, size);
}

static void ksem_records_append(struct ksem_records *records, const void *data, size_t size)
{
	ksem_records_store(records, records->batch_size, data, size);
	records->batch_size += size;
}

void ksem_record_begin(struct ksem_records *records, size_t header_size)
{
	records->record = records->batch_size;
	records->batch_size += header_size;
}

/* Add a string to the record, and return its offset there. */
u32 ksem_record_text(struct ksem_records *records, const char *text)
{
	u32 offset = records->batch_size - records->record;

	ksem_records_append(records, text, strlen(text) + 1);
	return offset;
}

/* Add a comma and @text to the latest string. */
void ksem_record_join(struct ksem_records *records, const char *text)
{
	ksem_records_store(records, records->batch_size - 1, ",", 1);
	ksem_record_text(records, text);
}

/* Store @header, filling in the size with which every header starts. */
void ksem_record_end(struct ksem_records *records, const void *header, size_t header_size)
{
	static const char zeros[sizeof(u64)];
	u32 size;

	ksem_records_append(records, zeros, -records->batch_size % sizeof(u64));
	size = records->batch_size - records->record;
	ksem_records_store(records, records->record, header, header_size);
	ksem_records_store(records, records->record, &size, sizeof(size));
	records->batch_count++;
}
