/* SPDX-License-Identifier: MIT */
#ifndef KSEM_EXAMPLE_H
#define KSEM_EXAMPLE_H

#include <linux/ioctl.h>

#define EXAMPLE_DEVICE		"/dev/ksem-example"
#define EXAMPLE_SEMAPHORE	"example-commands"
#define EXAMPLE_MAX_MS		600000

/*
 * Start a command that takes as many milliseconds as the argument says. Waits
 * for room, not for the command; with O_NONBLOCK, fails with EAGAIN instead.
 */
#define EXAMPLE_IOC_SUBMIT	_IO(0xBD, 0x20)

#endif /* KSEM_EXAMPLE_H */
