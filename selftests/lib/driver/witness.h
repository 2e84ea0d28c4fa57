/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * ksem_witness.ko: a device that bears only so many users. It knows nothing of
 * ksem, so its count is independent evidence.
 *
 * A user is an open file of any of its nodes, from open() to the end of the
 * driver's release. The files in WITNESS_PARAMETERS hold one number each:
 *
 *   capacity	an open past this many users fails with EBUSY (1)
 *   close_ms	how long the release takes (20)
 *   stall	while 1, no release finishes (0)
 *   plugged	0 deletes WITNESS_PLUG; 1 makes it anew with the same number (1)
 *   users	users now; read-only
 *   closing	those of them that are in the release; read-only
 *   peak	the most users at once; write 0 to reset, as for the rest
 *   opens	opens that succeeded
 *   refused	opens that got EBUSY
 *   signalled	opens that began with a signal pending, which would fail a driver that sleeps
 */
#ifndef WITNESS_H
#define WITNESS_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define WITNESS_PARAMETERS	"/sys/module/ksem_witness/parameters/"

/* WITNESS_SIZE bytes of memory: .read, .write, seek, mmap, ioctl */
#define WITNESS_DEVICE		"/dev/ksem-witness"
/* A second node like it */
#define WITNESS_OTHER		"/dev/ksem-witness-other"
/* A queue of bytes with no position, empty after the last close: poll, ioctl */
#define WITNESS_STREAM		"/dev/ksem-witness-stream"
/* Like WITNESS_DEVICE, but can be unplugged */
#define WITNESS_PLUG		"/dev/ksem-witness-plug"

#define WITNESS_SIZE		16384

/**
 * struct witness_state - what the driver sees of the calling file
 * @f_flags: its flags
 * @uid: the effective uid of the credentials that it was opened with
 * @minor: its node's minor number
 */
struct witness_state {
	__u32 f_flags;
	__u32 uid;
	__u32 minor;
};

#define WITNESS_IOC_STATE	_IOR(0xBD, 0x00, struct witness_state)
/* Returns its argument, which is taken by value. */
#define WITNESS_IOC_ECHO	_IO(0xBD, 0x01)

#endif /* WITNESS_H */
