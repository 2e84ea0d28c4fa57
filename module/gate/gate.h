/* SPDX-License-Identifier: GPL-2.0-only */
/* What dev/ and main.c ask of the gates. */
#ifndef _KSEM_GATE_H
#define _KSEM_GATE_H

#include <linux/types.h>
#include <uapi/linux/ksem.h>

struct ksem_sem;
struct path;

/**
 * struct ksem_gate_terms - how a gate's opens wait and are counted
 * @block: KSEM_GATE_BLOCK_*
 * @options: as in struct ksem_ioc_gate_v2
 * @wait_ns: the longest wait, or 0
 * @slot: the label of the device's slot, or ""
 * @pass: as in struct ksem_ioc_gate_v3
 */
struct ksem_gate_terms {
	u32 block, options;
	u64 wait_ns;
	char slot[KSEM_LABEL_SIZE];
	char pass[KSEM_GATE_PASS_SIZE];
};

/**
 * struct ksem_gate_config - a gate to add or re-point
 * @name: checked
 * @target: the real node
 * @terms: checked, but for the label
 */
struct ksem_gate_config {
	const char *name;
	const struct path *target;
	const struct ksem_gate_terms *terms;
};

/**
 * struct ksem_gate_info - a gate as struct ksem_rec_gate describes it
 * @name: the gate
 * @semaphore: its semaphore
 * @device: the real node's path
 * @terms: its terms
 * @state: the KSEM_GATE_* flags that are only listed
 * @rdev: the real device's number
 * @opens: real files open through it
 */
struct ksem_gate_info {
	const char *name, *semaphore, *device;
	const struct ksem_gate_terms *terms;
	u32 state;
	dev_t rdev;
	u32 opens;
};

#ifdef CONFIG_KSEM_GATES

int ksem_gate_init(void);
void ksem_gate_exit(void);
int ksem_gate_add(struct ksem_sem *sem, const struct ksem_gate_config *config);
int ksem_gate_remove(const char *name);
/* Calls @each for every gate under a lock, so that must neither allocate nor fault. */
void ksem_gate_list(void (*each)(const struct ksem_gate_info *info, void *data), void *data);

#else

static inline int ksem_gate_init(void) { return 0; }
static inline void ksem_gate_exit(void) { }

#endif /* CONFIG_KSEM_GATES */
#endif /* _KSEM_GATE_H */
