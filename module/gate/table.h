/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_TABLE_H
#define _KSEM_GATE_TABLE_H

#include <linux/xarray.h>

#include "gate/types.h"

#define KSEM_GATES_MAX	(MINORMASK + 1)

/* Guards the table and where each gate leads. Taken before ksem_sem.lock. */
extern struct mutex ksem_gates_lock;
extern struct xarray ksem_gates;

/* These need that lock. */
struct ksem_gate *ksem_table_add(const char *name, const struct inode *covered);
void ksem_table_delete(struct ksem_gate *gate);
struct ksem_gate *ksem_table_by_name(const char *name);
struct ksem_gate *ksem_table_by_inode(const struct inode *real);

/* These take it. */
struct ksem_gate *ksem_gate_get(u32 index);
struct ksem_gate *ksem_gate_get_in_place(const struct inode *real);
int ksem_gate_route(struct ksem_gate *gate, struct ksem_route *route);

void ksem_gate_put(struct ksem_gate *gate);
void ksem_route_put(struct ksem_route *route);

#endif /* _KSEM_GATE_TABLE_H */
