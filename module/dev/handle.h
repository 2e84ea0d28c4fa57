/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_HANDLE_H
#define _KSEM_HANDLE_H

#include <linux/miscdevice.h>

extern struct miscdevice ksem_device;

#endif /* _KSEM_HANDLE_H */
