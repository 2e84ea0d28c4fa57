/* SPDX-License-Identifier: GPL-2.0-only */
/* What "set --wait" waits for. */
#ifndef CMD_COMMANDS_FIT_H
#define CMD_COMMANDS_FIT_H

#include <ksem.h>

/*
 * 1 if no dropped label is held, and the holds are within the limit and the bounds for
 * each label and each user; else 0, or -1 with errno set.
 */
int holders_fit(struct ksem *sem);

#endif
