/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_NODE_H
#define _KSEM_GATE_NODE_H

#include "gate/types.h"

int ksem_node_init(void);
void ksem_node_exit(void);
bool ksem_is_node(const struct inode *inode);
int ksem_node_add(struct ksem_gate *gate, struct inode *real);

#endif /* _KSEM_GATE_NODE_H */
