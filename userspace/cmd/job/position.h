/* SPDX-License-Identifier: GPL-2.0-only */
/* What stands between a request and its grant. Each result is a phrase to free(), perhaps "". */
#ifndef CMD_JOB_POSITION_H
#define CMD_JOB_POSITION_H

#include "job/claims.h"

/* As in "; position 3; starts by TIME at the latest", for the waiting request @id. */
char *describe_position(struct ksem *sem, uint64_t id);
/* As in "; rpi-2 is drained by alice: SD card dead", among @wants or, if that is NULL, all. */
char *describe_drains(struct ksem *sem, const char *wants);

#endif
