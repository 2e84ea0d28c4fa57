// SPDX-License-Identifier: GPL-2.0-only
/* The set of gates. Only an administrator adds to it, so nothing here is charged. */
#include <linux/hashtable.h>
#include <linux/slab.h>

#include "core/sem.h"
#include "gate/table.h"

DEFINE_MUTEX(ksem_gates_lock);
DEFINE_XARRAY_ALLOC(ksem_gates);
static DEFINE_HASHTABLE(ksem_gates_in_place, 6);

/* A new gate, to be in place over @covered unless that is NULL. Give it a route before unlocking. */
struct ksem_gate *ksem_table_add(const char *name, const struct inode *covered)
{
	/* A bind mount of a node can outlive its gate, and must not lead to the next one. */
	static u32 next_index;
	struct ksem_gate *gate = kzalloc(sizeof(*gate), GFP_KERNEL);
	int err;

	lockdep_assert_held(&ksem_gates_lock);
	if (!gate)
		return ERR_PTR(-ENOMEM);
	refcount_set(&gate->refs, 1);
	memcpy(gate->name, name, KSEM_NAME_SIZE);
	err = xa_alloc_cyclic(&ksem_gates, &gate->index, gate, XA_LIMIT(0, KSEM_GATES_MAX - 1),
			      &next_index, GFP_KERNEL);
	if (err < 0) {
		kfree(gate);
		return ERR_PTR(err);
	}
	if (covered)
		hash_add(ksem_gates_in_place, &gate->by_inode, (unsigned long)covered);
	return gate;
}

void ksem_table_delete(struct ksem_gate *gate)
{
	lockdep_assert_held(&ksem_gates_lock);
	hash_del(&gate->by_inode);
	xa_erase(&ksem_gates, gate->index);
	ksem_gate_put(gate);
}

struct ksem_gate *ksem_table_by_name(const char *name)
{
	struct ksem_gate *gate;
	unsigned long index;

	lockdep_assert_held(&ksem_gates_lock);
	xa_for_each(&ksem_gates, index, gate)
		if (!strcmp(gate->name, name))
			return gate;
	return NULL;
}

/* The gate that is in place for the node @real, or NULL. */
struct ksem_gate *ksem_table_by_inode(const struct inode *real)
{
	struct ksem_gate *gate;

	lockdep_assert_held(&ksem_gates_lock);
	hash_for_each_possible(ksem_gates_in_place, gate, by_inode, (unsigned long)real)
		if (d_inode(gate->route.target.dentry) == real)
			return gate;
	return NULL;
}

/* The gate whose node has the minor number @index, for ksem_gate_put(); or NULL. */
struct ksem_gate *ksem_gate_get(u32 index)
{
	struct ksem_gate *gate;

	mutex_lock(&ksem_gates_lock);
	gate = xa_load(&ksem_gates, index);
	if (gate && gate->node)
		refcount_inc(&gate->refs);
	else
		gate = NULL;
	mutex_unlock(&ksem_gates_lock);
	return gate;
}

struct ksem_gate *ksem_gate_get_in_place(const struct inode *real)
{
	struct ksem_gate *gate;

	mutex_lock(&ksem_gates_lock);
	gate = ksem_table_by_inode(real);
	if (gate)
		refcount_inc(&gate->refs);
	mutex_unlock(&ksem_gates_lock);
	return gate;
}

void ksem_gate_put(struct ksem_gate *gate)
{
	if (refcount_dec_and_test(&gate->refs))
		kfree(gate);
}

/* Copy where @gate leads now, for ksem_route_put(). */
int ksem_gate_route(struct ksem_gate *gate, struct ksem_route *route)
{
	int err = -ENODEV;

	mutex_lock(&ksem_gates_lock);
	if (gate->route.sem && !ksem_target_unplugged(&gate->route.target)) {
		*route = gate->route;
		ksem_sem_get(route->sem);
		path_get(&route->target);
		err = 0;
	}
	mutex_unlock(&ksem_gates_lock);
	return err;
}

void ksem_route_put(struct ksem_route *route)
{
	path_put(&route->target);
	ksem_sem_put(route->sem);
}
