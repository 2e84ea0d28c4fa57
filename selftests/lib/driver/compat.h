/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between kernels that the test drivers meet. */
#ifndef WITNESS_COMPAT_H
#define WITNESS_COMPAT_H

#include <linux/version.h>

#if KERNEL_VERSION(5, 11, 0) > LINUX_VERSION_CODE
#define in_hardirq in_irq
#define IRQ_WORK_INIT_HARD(function) { .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) }
#endif

#if KERNEL_VERSION(6, 2, 0) > LINUX_VERSION_CODE
#define devnode_device_t struct device
#else
#define devnode_device_t const struct device
#endif

#endif /* WITNESS_COMPAT_H */
