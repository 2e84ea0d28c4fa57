/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_RECORDS_H
#define _KSEM_RECORDS_H

#include <linux/types.h>
#include <uapi/linux/ksem.h>

/**
 * struct ksem_records - the answer to a struct ksem_ioc_query
 * @argp: the query
 * @buffer: the user's buffer
 * @room: its size
 * @gfp: how to allocate batches
 * @size: bytes in the batches so far, whether or not they fitted
 * @count: records in them
 * @batch: where records are being written; NULL while they are only measured
 * @batch_room: its size
 * @batch_size: bytes of it so far
 * @record: the offset in it of the record being written
 * @err: the first error
 */
struct ksem_records {
	struct ksem_ioc_query __user *argp;
	char __user *buffer;
	u64 room;
	gfp_t gfp;
	u64 size;
	unsigned int count;
	char *batch;
	size_t batch_room, batch_size, record;
	int err;
};

/* Writes some records. It is called twice, and must write the same amount. */
typedef void ksem_records_fn(struct ksem_records *report, void *subject);

int ksem_records_begin(struct ksem_records *report, void __user *argp, gfp_t gfp);
void ksem_records_batch(struct ksem_records *report, ksem_records_fn *write, void *subject);
void ksem_records_flush(struct ksem_records *report);
long ksem_records_end(struct ksem_records *report);

void ksem_record_begin(struct ksem_records *report, size_t header_size);
u32 ksem_record_text(struct ksem_records *report, const char *text);
void ksem_record_join(struct ksem_records *report, const char *text);
void ksem_record_end(struct ksem_records *report, const void *header, size_t header_size);

#endif /* _KSEM_RECORDS_H */
