/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_OPS_H
#define _KSEM_GATE_OPS_H

#include <linux/types.h>

struct ksem_sem;
struct path;

/**
 * struct ksem_gate_config - a gate to add or re-point
 * @name: checked
 * @target: the real node
 * @block: KSEM_GATE_BLOCK_*
 */
struct ksem_gate_config {
	const char *name;
	const struct path *target;
	u32 block;
};

/**
 * struct ksem_gate_info - a gate as struct ksem_rec_gate describes it
 * @name: the gate
 * @semaphore: its semaphore
 * @device: the real node's path
 * @flags: KSEM_GATE_*
 * @block: KSEM_GATE_BLOCK_*
 * @rdev: the real device's number
 * @opens: real files open through it
 */
struct ksem_gate_info {
	const char *name, *semaphore, *device;
	u32 flags, block;
	dev_t rdev;
	u32 opens;
};

/**
 * struct ksem_gate_ops - what dev/ asks of gate/; main.c joins the two
 * @add: add or re-point a gate
 * @remove: remove one
 * @list: call @each for every gate, under a lock, so it must neither allocate nor fault
 */
struct ksem_gate_ops {
	int (*add)(struct ksem_sem *sem, const struct ksem_gate_config *config);
	int (*remove)(const char *name);
	void (*list)(void (*each)(const struct ksem_gate_info *info, void *data), void *data);
};

#endif /* _KSEM_GATE_OPS_H */
