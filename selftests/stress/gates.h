/* SPDX-License-Identifier: GPL-2.0-only */
/* The gates that the stress tests use. The calls return 0 or -errno. */
#ifndef STRESS_GATES_H
#define STRESS_GATES_H

#include "runner.h"

struct gate {
	const char *name;
	const char *node;	/* what a program opens */
	const char *copy_of;	/* if not NULL, @node is made with this node's number */
};

/* What a gate may be added with. @slot and @pass may be NULL. */
struct gate_terms {
	unsigned int options;
	uint64_t wait_ns;
	const char *slot, *pass;
};

#define TERMS(...) ((struct gate_terms){ __VA_ARGS__ })

/* Two of the witness driver, and three of a device that bears any number of users */
extern const struct gate witness_gate, second_gate, zero_gate, pool_gates[2];

/* On a node of the witness driver that can be unplugged */
extern const struct gate plug_gate;

/* A descriptor of the real node, for KSEM_IOC_GATE_ADD */
int gate_device(const struct gate *gate);
/* The module's half of gate_add_with() */
int gate_register(const struct gate *gate, int sem, int device, struct gate_terms terms);
int gate_cover(const struct gate *gate, int device);
bool gate_is_covered(const struct gate *gate);
int gate_add_with(const struct gate *gate, int sem, struct gate_terms terms);
int gate_unregister(const struct gate *gate, int handle);
/* The files that are counted as open */
unsigned int gate_opens(const struct gate *gate, int handle);
int gate_uncover(const struct gate *gate);
int gate_remove(const struct gate *gate);
/* Remove them all, and the nodes that were made for them. */
void gates_clear_away(void);

static inline int gate_add(const struct gate *gate, int sem)
{
	return gate_add_with(gate, sem, TERMS());
}

#endif
