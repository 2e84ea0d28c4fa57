/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * ksem_probe.ko: the driver API, call by call, for tests.
 *
 * An open file of PROBE_DEVICE is one client, from PROBE_IOC_OPEN or
 * PROBE_IOC_CREATE (EISCONN the second time; the other calls are EBADFD before)
 * to its last close(), which calls ksem_client_close(). Threads and children
 * may share it. Each ioctl returns what the call behind it returned.
 *
 * PROBE_STRAYS counts the acquires that came back with a signal seemingly
 * pending though there was neither a signal nor task work. Write 0 to reset.
 */
#ifndef PROBE_H
#define PROBE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PROBE_DEVICE	"/dev/ksem-probe"
#define PROBE_STRAYS	"/sys/module/ksem_probe/parameters/strays"

/* The strings have room for more than ksem accepts. */
struct probe_client {
	char name[128];
	char who[128];
	__u32 limit;	/* PROBE_IOC_CREATE only */
};

#define PROBE_FOREVER	0xffffffffU	/* passed on as MAX_SCHEDULE_TIMEOUT */

struct probe_timed {
	__u32 permits;
	__u32 timeout_ms;	/* or PROBE_FOREVER */
};

#define PROBE_IOC_OPEN		_IOW(0xBD, 0x10, struct probe_client)
#define PROBE_IOC_CREATE	_IOW(0xBD, 0x11, struct probe_client)
#define PROBE_IOC_TIMED		_IOW(0xBD, 0x12, struct probe_timed)

/* These take the number of permits by value. */
#define PROBE_IOC_ACQUIRE	_IO(0xBD, 0x13)
#define PROBE_IOC_TRY		_IO(0xBD, 0x14)
#define PROBE_IOC_RELEASE	_IO(0xBD, 0x15)
#define PROBE_IOC_RELEASE_IRQ	_IO(0xBD, 0x16)	/* in a hard interrupt, on PREEMPT_RT too */
/* A kernel thread acquires. A signal to the caller stops that thread, and gets its result. */
#define PROBE_IOC_IN_KTHREAD	_IO(0xBD, 0x17)

#endif /* PROBE_H */
