/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's tools/include has these elsewhere. */
#include <linux/kernel.h>
