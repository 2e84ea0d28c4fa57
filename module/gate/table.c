// SPDX-License-Identifier: GPL-2.0-only
/* The set of gates: adding, changing, removing and listing them. */
#include <linux/hashtable.h>
#include <linux/mount.h>
#include <linux/slab.h>

#include "core/core.h"
#include "gate/internal.h"
#include "options/labels.h"

#define KSEM_GATES_MAX	(1 << 20)

static DEFINE_MUTEX(ksem_gates_lock);
static DEFINE_XARRAY_ALLOC(ksem_gates);
static DEFINE_HASHTABLE(ksem_gates_by_inode, 6);

/* A new gate for the node @covered. Give it a route before unlocking. */
static struct ksem_gate *ksem_table_add(const char *name, const struct inode *covered)
{
	struct ksem_gate *gate = kzalloc(sizeof(*gate), GFP_KERNEL);
	int err;

	lockdep_assert_held(&ksem_gates_lock);
	if (!gate)
		return ERR_PTR(-ENOMEM);
	refcount_set(&gate->refs, 1);
	memcpy(gate->name, name, KSEM_NAME_SIZE);
	err = xa_alloc(&ksem_gates, &gate->index, gate, XA_LIMIT(0, KSEM_GATES_MAX - 1), GFP_KERNEL);
	if (err < 0) {
		kfree(gate);
		return ERR_PTR(err);
	}
	hash_add(ksem_gates_by_inode, &gate->by_inode, (unsigned long)covered);
	return gate;
}

static void ksem_table_delete(struct ksem_gate *gate)
{
	lockdep_assert_held(&ksem_gates_lock);
	hash_del(&gate->by_inode);
	xa_erase(&ksem_gates, gate->index);
	ksem_gate_put(gate);
}

static struct ksem_gate *ksem_table_by_name(const char *name)
{
	struct ksem_gate *gate;
	unsigned long index;

	lockdep_assert_held(&ksem_gates_lock);
	xa_for_each(&ksem_gates, index, gate)
		if (!strcmp(gate->name, name))
			return gate;
	return NULL;
}

/* The gate of the node @real, or NULL. */
static struct ksem_gate *ksem_table_by_inode(const struct inode *real)
{
	struct ksem_gate *gate;

	lockdep_assert_held(&ksem_gates_lock);
	hash_for_each_possible(ksem_gates_by_inode, gate, by_inode, (unsigned long)real)
		if (d_inode(gate->route.target.dentry) == real)
			return gate;
	return NULL;
}

struct ksem_gate *ksem_gate_get(const struct inode *real)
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

/* Count a gate against @sem, which must have @label unless that is "". For ksem_gate_unclaim(). */
static int ksem_gate_claim(struct ksem_sem *sem, const char *label)
{
	struct ksem_group *group = ksem_group_parse(label, "", false);
	int err = 0;

	if (IS_ERR(group))
		return PTR_ERR(group);
	ksem_lock(sem);
	if (sem->removed)
		err = -EIDRM;
	else if (group)
		err = ksem_group_look_up(group, ksem_sem_slots(sem));
	if (!err) {
		ksem_sem_get(sem);
		sem->nr_gates++;
		ksem_cache_recall_all(sem);
	}
	ksem_unlock(sem);
	kvfree(group);
	return err;
}

/* If @changed is not NULL, the opens of that gate that wait for @sem start again. */
static void ksem_gate_unclaim(struct ksem_sem *sem, const struct ksem_gate *changed)
{
	ksem_lock(sem);
	sem->nr_gates--;
	if (changed)
		ksem_admit_restart(sem, changed);
	ksem_unlock(sem);
	ksem_sem_put(sem);
}

/* Lead @gate to @sem, which has been claimed for it, or to nothing. */
static void ksem_gate_switch(struct ksem_gate *gate, struct ksem_sem *sem,
			     const struct ksem_gate_terms *terms)
{
	struct ksem_route *route = &gate->route;
	bool changed = sem != route->sem || strcmp(terms->slot, route->terms.slot);
	struct ksem_sem *old = route->sem;

	lockdep_assert_held(&ksem_gates_lock);
	route->sem = sem;
	route->terms = *terms;
	WRITE_ONCE(route->version, route->version + changed);
	if (old)
		ksem_gate_unclaim(old, changed ? gate : NULL);
}

static void ksem_gate_remove(struct ksem_gate *gate)
{
	ksem_gate_switch(gate, NULL, &gate->route.terms);
	path_put(&gate->route.target);
	kfree(gate->target_name);
	ksem_table_delete(gate);
}

static char *ksem_gate_target_name(const struct path *target)
{
	char *name, *buffer = kmalloc(PATH_MAX, GFP_KERNEL);

	if (!buffer)
		return ERR_PTR(-ENOMEM);
	name = d_path(target, buffer, PATH_MAX);
	if (!IS_ERR(name))
		name = kstrdup(name, GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
	kfree(buffer);
	return name;
}

/* @old if it leads to @real, or else a new gate. A gate has one node for life. */
static struct ksem_gate *ksem_gate_for(struct ksem_gate *old, const char *name, struct inode *real)
{
	struct ksem_gate *gate = ksem_table_by_inode(real);

	if (!gate)
		return ksem_table_add(name, real);
	return gate == old ? old : ERR_PTR(-EEXIST);
}

/* On success, the gate has taken the claim on @sem. */
static int ksem_gate_add_locked(struct ksem_sem *sem, const struct ksem_gate_config *config)
{
	const struct path *target = ksem_cover_unwrap(config->target);
	struct ksem_gate *gate, *old = ksem_table_by_name(config->name);
	struct inode *real = d_inode(target->dentry);
	char *target_name;
	int err;

	err = ksem_cover_check(target);
	if (err)
		return err;
	target_name = ksem_gate_target_name(target);
	if (IS_ERR(target_name))
		return PTR_ERR(target_name);

	gate = ksem_gate_for(old, config->name, real);
	if (!IS_ERR(gate)) {
		path_put(&gate->route.target);
		gate->route.target = *target;
		path_get(target);
		swap(gate->target_name, target_name);
		ksem_gate_switch(gate, sem, &config->terms);
		if (old && old != gate)
			ksem_gate_remove(old);
	}
	kfree(target_name);
	return PTR_ERR_OR_ZERO(gate);
}

int ksem_gate_add(struct ksem_sem *sem, const struct ksem_gate_config *config)
{
	int err = ksem_gate_claim(sem, config->terms.slot);

	if (err)
		return err;
	mutex_lock(&ksem_gates_lock);
	err = ksem_gate_add_locked(sem, config);
	if (!err) {
		ksem_lock(sem);
		sem->temporary = false;
		ksem_unlock(sem);
	}
	mutex_unlock(&ksem_gates_lock);
	if (err)
		ksem_gate_unclaim(sem, NULL);
	return err;
}

int ksem_gate_remove_named(const char *name)
{
	struct ksem_gate *gate;

	mutex_lock(&ksem_gates_lock);
	gate = ksem_table_by_name(name);
	if (gate)
		ksem_gate_remove(gate);
	mutex_unlock(&ksem_gates_lock);
	return gate ? 0 : -ENOENT;
}

static u32 ksem_gate_state(const struct ksem_gate *gate)
{
	const struct path *target = &gate->route.target;
	u32 flags = S_ISBLK(d_inode(target->dentry)->i_mode) ? KSEM_GATE_BLOCK_DEVICE : 0;

	if (ksem_target_unplugged(target))
		return flags | KSEM_GATE_UNPLUGGED;
	return flags | (ksem_is_covered(target) ? KSEM_GATE_COVERING : 0);
}

void ksem_gate_list(void (*each)(const struct ksem_gate_info *info, void *data), void *data)
{
	struct ksem_gate *gate;
	unsigned long index;

	mutex_lock(&ksem_gates_lock);
	xa_for_each(&ksem_gates, index, gate) {
		const struct ksem_route *route = &gate->route;
		struct ksem_gate_info info = {
			.name = gate->name,
			.semaphore = route->sem->name,
			.device = gate->target_name,
			.terms = &route->terms,
			.state = ksem_gate_state(gate),
			.rdev = d_inode(route->target.dentry)->i_rdev,
			.opens = atomic_read(&gate->opens),
		};

		each(&info, data);
	}
	mutex_unlock(&ksem_gates_lock);
}

int __init ksem_gate_init(void)
{
	return register_filesystem(&ksem_cover_fs);
}

/* No cover is left, as each pins the module. */
void ksem_gate_exit(void)
{
	struct ksem_gate *gate;
	unsigned long index;

	unregister_filesystem(&ksem_cover_fs);
	mutex_lock(&ksem_gates_lock);
	xa_for_each(&ksem_gates, index, gate)
		ksem_gate_remove(gate);
	mutex_unlock(&ksem_gates_lock);
	xa_destroy(&ksem_gates);
}
