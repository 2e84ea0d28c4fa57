/* SPDX-License-Identifier: GPL-2.0-only */
/* run --tree: holding until the command's last descendant has exited. */
#ifndef CMD_JOB_TREE_H
#define CMD_JOB_TREE_H

#include "job/claims.h"

/* Returns 0 in a descendant that is to run the command, or -1. The caller stays until all exit. */
int supervise_tree(const struct wait *wait);

#endif
