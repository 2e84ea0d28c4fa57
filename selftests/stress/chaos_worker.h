/* SPDX-License-Identifier: GPL-2.0-only */
/* A worker of the chaos test. */
#ifndef STRESS_CHAOS_WORKER_H
#define STRESS_CHAOS_WORKER_H

#include "chaos.h"

NORETURN void worker_main(unsigned int seat, uint64_t generation);

#endif
