// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writing records to a user's buffer. A batch is put together in the kernel
 * under its subject's lock, and copied out after that lock is dropped.
 */
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "dev/records.h"

int ksem_records_begin(struct ksem_records *report, void __user *argp, gfp_t gfp)
{
	struct ksem_ioc_query args;

	if (copy_from_user(&args, argp, sizeof(args)))
		return -EFAULT;
	if (args.flags || args.reserved)
		return -EINVAL;
	*report = (struct ksem_records){
		.argp = argp,
		.buffer = u64_to_user_ptr(args.buffer),
		.room = args.size,
		.gfp = gfp,
	};
	return 0;
}

/* Measure what @write writes, and keep it if it fits. Then call ksem_records_flush(). */
void ksem_records_batch(struct ksem_records *report, ksem_records_fn *write, void *subject)
{
	write(report, subject);
	if (!report->batch_size || report->size + report->batch_size > report->room)
		return;

	report->batch = kvzalloc(report->batch_size, report->gfp | __GFP_NOWARN);
	if (!report->batch) {
		report->err = -ENOMEM;
		return;
	}
	report->batch_room = report->batch_size;
	report->batch_size = 0;
	write(report, subject);
}

void ksem_records_flush(struct ksem_records *report)
{
	if (report->batch && !report->err &&
	    copy_to_user(report->buffer + report->size, report->batch, report->batch_size))
		report->err = -EFAULT;
	kvfree(report->batch);
	report->size += report->batch_size;
	report->batch = NULL;
	report->batch_size = 0;
}

long ksem_records_end(struct ksem_records *report)
{
	if (report->err)
		return report->err;
	if (put_user(report->size, &report->argp->size))
		return -EFAULT;
	return report->size > report->room ? -ENOSPC : (long)report->count;
}

/* Write to the batch, if there is one, and never past what was measured. */
static void ksem_records_store(struct ksem_records *report, size_t offset, const void *data,
			      size_t size)
{
	if (!report->batch)
		return;
	if (WARN_ON_ONCE(offset + size > report->batch_room))
		report->err = -EIO;
	else
		memcpy(report->batch + offset, data, size);
}

void ksem_record_begin(struct ksem_records *report, size_t header_size)
{
	report->record = report->batch_size;
	report->batch_size += header_size;
}

/* Add a string to the record, and return its offset there. */
u32 ksem_record_text(struct ksem_records *report, const char *text)
{
	u32 offset = report->batch_size - report->record;
	size_t size = strlen(text) + 1;

	ksem_records_store(report, report->batch_size, text, size);
	report->batch_size += size;
	return offset;
}

/* Add a comma and @text to the latest string. */
void ksem_record_join(struct ksem_records *report, const char *text)
{
	ksem_records_store(report, report->batch_size - 1, ",", 1);
	ksem_record_text(report, text);
}

/* Store @header, filling in the size with which every header starts. */
void ksem_record_end(struct ksem_records *report, const void *header, size_t header_size)
{
	u32 size = ALIGN(report->batch_size - report->record, sizeof(u64));

	report->batch_size = report->record + size;
	ksem_records_store(report, report->record, header, header_size);
	ksem_records_store(report, report->record, &size, sizeof(size));
	if (report->batch)
		report->count++;
}
