/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/ksem. Each ioctl copies its arguments in, checks them, calls the core, and copies out. */
#ifndef _KSEM_DEV_H
#define _KSEM_DEV_H

#include <linux/miscdevice.h>
#include <linux/seq_file.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "core/core.h"

/**
 * struct ksem_call - one ioctl
 * @file: what it was made on
 * @sem: that file's semaphore, or NULL
 * @rights: that file's KSEM_OPEN_LOOK and KSEM_OPEN_USE
 * @size: of the caller's structure
 * @arg: a pointer to it, or a value
 */
struct ksem_call {
	struct file *file;
	struct ksem_sem *sem;
	u32 rights, size;
	unsigned long arg;
};

/* handle.c */

extern struct miscdevice ksem_device;

/* The line that every descriptor with a semaphore shows in /proc/PID/fdinfo. */
static inline void ksem_show_fdinfo(struct seq_file *m, const struct ksem_sem *sem)
{
	if (sem)
		seq_printf(m, "ksem-name:\t%s\n", sem->name);
}

/* args.c */

/* Is an array of reserved fields, or any other field, not all zero? */
#define ksem_nonzero(field)	(!!memchr_inv(&(field), 0, sizeof(field)))

/* 0 if @cmd is the call @first, or that call with a longer structure. */
static inline int ksem_args_match(unsigned int cmd, unsigned int first)
{
	if (cmd == first)
		return 0;
	if ((cmd ^ first) & ~IOCSIZE_MASK || !_IOC_SIZE(first) || _IOC_SIZE(cmd) < _IOC_SIZE(first))
		return -ENOTTY;
	return _IOC_SIZE(cmd) > PAGE_SIZE ? -E2BIG : 0;
}

int ksem_args_read(const struct ksem_call *call, void *args, size_t size);
int ksem_args_write(const struct ksem_call *call, const void *args, size_t size);
int ksem_args_text(char *text, size_t size, u64 pointer, u32 len);
char *ksem_args_labels(u64 pointer, u32 len);
struct pid *ksem_args_process(bool by_pidfd, int pidfd);

/* acquire.c and ask.c */

/**
 * struct ksem_user_ask - a struct ksem_ioc_acquire_v2, checked and copied in
 * @ask: what it asks for
 * @pid: the process that is to hold the permits
 * @by_pidfd: it was named, and @pid is a reference
 * @grant: where the labels go
 */
struct ksem_user_ask {
	struct ksem_ask ask;
	struct pid *pid;
	bool by_pidfd;
	struct ksem_ioc_grant grant;
};

int ksem_ask_check_grant(const struct ksem_ioc_grant *grant, u32 permits);
int ksem_ask_read(struct ksem_user_ask *user_ask, const struct ksem_call *call, u32 allowed);
void ksem_ask_free(struct ksem_user_ask *user_ask);
int ksem_acquire_start(struct ksem_sem *sem, struct ksem_user_ask *user_ask,
		       struct ksem_request *request);
int ksem_acquire_deliver(struct ksem_sem *sem, struct ksem_request *request,
			 const struct ksem_ioc_grant *grant);
long ksem_down(struct ksem_sem *sem, u32 permits, ktime_t deadline);
long ksem_up(struct ksem_sem *sem, u32 permits);
long ksem_ioctl_acquire(const struct ksem_call *call);
long ksem_ioctl_release(const struct ksem_call *call);
long ksem_ioctl_cache(const struct ksem_call *call);

/* records.c */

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

/* manage.c, query.c, and a file for each kind of descriptor */

int ksem_config_read(struct ksem_config *config, size_t size);
long ksem_ioctl_set(const struct ksem_call *call);
long ksem_ioctl_drain(const struct ksem_call *call);
long ksem_ioctl_revoke(const struct ksem_call *call);
long ksem_ioctl_end_wait(const struct ksem_call *call);
long ksem_ioctl_priority(const struct ksem_call *call);
long ksem_ioctl_extend(const struct ksem_call *call);
long ksem_ioctl_remove(const struct ksem_call *call);
long ksem_ioctl_features(const struct ksem_call *call);
long ksem_ioctl_stat(const struct ksem_call *call);
long ksem_ioctl_info(const struct ksem_call *call);
long ksem_ioctl_slots(const struct ksem_call *call);
long ksem_ioctl_list(const struct ksem_call *call);
long ksem_ioctl_who(const struct ksem_call *call);
long ksem_ioctl_request(const struct ksem_call *call);
long ksem_ioctl_keep(const struct ksem_call *call);

#ifdef CONFIG_KSEM_WATCH
long ksem_ioctl_watch(const struct ksem_call *call);
#else
static inline long ksem_ioctl_watch(const struct ksem_call *call) { return -EOPNOTSUPP; }
#endif

#ifdef CONFIG_KSEM_JOBSERVER
long ksem_ioctl_jobserver(const struct ksem_call *call);
#else
static inline long ksem_ioctl_jobserver(const struct ksem_call *call) { return -EOPNOTSUPP; }
#endif

#ifdef CONFIG_KSEM_GATES
long ksem_ioctl_gate_add(const struct ksem_call *call);
long ksem_ioctl_gate_remove(const struct ksem_call *call);
long ksem_ioctl_gate_list(const struct ksem_call *call);
#else
static inline long ksem_ioctl_gate_add(const struct ksem_call *call) { return -EOPNOTSUPP; }
static inline long ksem_ioctl_gate_remove(const struct ksem_call *call) { return -EOPNOTSUPP; }
static inline long ksem_ioctl_gate_list(const struct ksem_call *call) { return -EOPNOTSUPP; }
#endif

#endif /* _KSEM_DEV_H */
