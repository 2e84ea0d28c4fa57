/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's tools/include lacks this header. */
#include <stdlib.h>

#define sort(base, count, size, compare, swap) ((void)(swap), qsort(base, count, size, compare))
