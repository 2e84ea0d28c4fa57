/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_REPORT_H
#define _KSEM_REPORT_H

#include <linux/types.h>
#include <uapi/linux/ksem.h>

/**
 * struct ksem_report - the answer to a struct ksem_ioc_query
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
struct ksem_report {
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
typedef void ksem_report_fn(struct ksem_report *report, void *subject);

int ksem_report_begin(struct ksem_report *report, void __user *argp, gfp_t gfp);
void ksem_report_batch(struct ksem_report *report, ksem_report_fn *write, void *subject);
void ksem_report_flush(struct ksem_report *report);
long ksem_report_end(struct ksem_report *report);

void ksem_record_begin(struct ksem_report *report, size_t header_size);
u32 ksem_record_text(struct ksem_report *report, const char *text);
void ksem_record_join(struct ksem_report *report, const char *text);
void ksem_record_end(struct ksem_report *report, const void *header, size_t header_size);

#endif /* _KSEM_REPORT_H */
