/* SPDX-License-Identifier: GPL-2.0-only */
/* The layer that knows files and user pointers. */
#ifndef _KSEM_DEVICE_H
#define _KSEM_DEVICE_H

#include <linux/miscdevice.h>

#include "core/queue.h"

struct seq_file;

/**
 * struct ksem_ask - a struct ksem_ioc_acquire, checked and copied in
 * @permits: how many
 * @deadline: as for ksem_request_submit()
 * @pid: the process that is to hold them; a reference
 * @note: or NULL
 * @grant: where the labels go
 */
struct ksem_ask {
	u32 permits;
	ktime_t deadline;
	struct pid *pid;
	char *note;
	struct ksem_ioc_grant grant;
};

/* handle.c */
extern struct miscdevice ksem_device;
void ksem_show_fdinfo(struct seq_file *m, const struct ksem_sem *sem);

/* input.c */
int ksem_args_config(struct ksem_config *config, const struct ksem_ioc_config *args);
int ksem_args_grant(const struct ksem_ioc_grant *grant, u32 permits);
int ksem_args_ask(struct ksem_ask *ask, const struct ksem_sem *sem, const void __user *argp,
		   u32 allowed);
void ksem_ask_free(struct ksem_ask *ask);
int ksem_args_text(char *text, size_t size, u64 pointer, u32 len);
struct pid *ksem_args_process(bool by_pidfd, int pidfd);

/* acquire.c */
int ksem_ask_begin(struct ksem_sem *sem, struct ksem_ask *ask, struct ksem_request *request);
int ksem_request_deliver(struct ksem_sem *sem, struct ksem_request *request,
			 const struct ksem_ioc_grant *grant);
long ksem_ioctl_down(struct ksem_sem *sem, unsigned long permits, ktime_t deadline);
long ksem_ioctl_up(struct ksem_sem *sem, unsigned long permits);
long ksem_ioctl_acquire(struct ksem_sem *sem, const void __user *argp);
long ksem_ioctl_release(struct ksem_sem *sem, const void __user *argp);

/* polled.c */
long ksem_ioctl_request(struct ksem_sem *sem, const void __user *argp);

/* query.c */
long ksem_ioctl_features(void __user *argp);
long ksem_ioctl_stat(struct ksem_sem *sem, void __user *argp);
long ksem_ioctl_info(struct ksem_sem *sem, void __user *argp);
long ksem_ioctl_who(struct ksem_sem *sem, void __user *argp);
long ksem_ioctl_list(void __user *argp);

/* Is an array of reserved fields, or any other field, not all zero? */
#define ksem_nonzero(field)	(!!memchr_inv(&(field), 0, sizeof(field)))

#endif /* _KSEM_DEVICE_H */
