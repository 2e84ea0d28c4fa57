/* SPDX-License-Identifier: GPL-2.0-only */
/* The devices that are gated for what a job was granted. */
#ifndef CMD_JOB_DEVICES_H
#define CMD_JOB_DEVICES_H

#include "job/claims.h"

#define DEVICES_VARIABLE	"KSEM_DEVICES"

/* Their paths in the order of the slots, as a list to free(); NULL for none. */
char *join_devices(const struct ksem_claim *claims, size_t count);
void export_devices(const struct wait *wait);

#endif
