/* SPDX-License-Identifier: GPL-2.0-only */
/* What "apply" shares with "remove". */
#ifndef CMD_COMMANDS_REMOVE_H
#define CMD_COMMANDS_REMOVE_H

#include <ksem.h>

int explain_removal(struct ksem *sem, int error);

#endif
