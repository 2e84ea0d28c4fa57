// SPDX-License-Identifier: MIT
/* Where programs choose the width of time_t, the ksem_*_time64 symbols serve the wide one. */
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#define _FILE_OFFSET_BITS 64
#define _TIME_BITS 64
#define KSEM_BUILDING_TIME64

#include <ksem.h>

#ifdef KSEM_TIME64
#include "deadline.c"
#endif
