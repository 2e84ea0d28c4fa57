/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's tools/include lacks these divisions. */
#include <linux/math.h>
#include <linux/types.h>

#define div_u64(dividend, divisor) ((u64)(dividend) / (u32)(divisor))
#define div64_u64(dividend, divisor) ((u64)(dividend) / (u64)(divisor))
#define DIV64_U64_ROUND_UP(dividend, divisor) DIV_ROUND_UP((u64)(dividend), (u64)(divisor))
