/* SPDX-License-Identifier: GPL-2.0-only */
/* What can happen to the machine under the chaos test's workers. */
#ifndef STRESS_CHAOS_MACHINE_H
#define STRESS_CHAOS_MACHINE_H

#include "chaos.h"

void machine_set_up(void);
void machine_tear_down(void);
/* Leave the worker @pid no memory. It may have died of that when this returns. */
void machine_starve(pid_t pid);
/* Suspend, take a CPU away or give it back, or unplug and replug a gated device. */
void machine_upset(void);

#endif
