/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_RECORDS_H
#define _KSEM_RECORDS_H

#include "dev/args.h"

/**
 * struct ksem_records - the answer to a struct ksem_ioc_query
 * @query: the caller's
 * @buffer: the caller's buffer
 * @room: its size
 * @size: bytes in the batches so far, whether or not they fitted
 * @count: records in them
 * @batch: where records are written, as far as they fit
 * @batch_room: its size
 * @batch_size: the bytes that the current batch needs so far
 * @batch_count: its records
 * @record: the offset in it of the record being written
 * @err: the first error
 */
struct ksem_records {
	struct ksem_ioc_query __user *query;
	char __user *buffer;
	u64 room, size;
	unsigned int count;
	char *batch;
	size_t batch_room, batch_size;
	unsigned int batch_count;
	size_t record;
	int err;
};

int ksem_records_begin(struct ksem_records *records, const struct ksem_call *call, u32 *only);
bool ksem_records_flush(struct ksem_records *records);
long ksem_records_end(struct ksem_records *records);

void ksem_record_begin(struct ksem_records *records, size_t header_size);
u32 ksem_record_text(struct ksem_records *records, const char *text);
void ksem_record_join(struct ksem_records *records, const char *text);
void ksem_record_end(struct ksem_records *records, const void *header, size_t header_size);

#endif /* _KSEM_RECORDS_H */
