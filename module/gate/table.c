// SPDX-License-Identifier: GPL-2.0-only
/* The set of gates: adding, changing, removing and listing them. */
#include <linux/hashtable.h>
#include <linux/mount.h>
#include <linux/slab.h>

#include "gate/internal.h"
#include "options/labels.h"

#define KSEM_GATES_MAX	(1 << 20)

/* Guards the two below, and where each gate leads. Only an administrator adds to them. */
static DEFINE_MUTEX(ksem_gates_lock);
static DEFINE_XARRAY_ALLOC(ksem_gates);
static DEFINE_HASHTABLE(ksem_gates_by_inode, 6);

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

static struct ksem_gate *ksem_table_by_inode(const struct inode *real)
{
	struct ksem_gate *gate;

	lockdep_assert_held(&ksem_gates_lock);
	hash_for_each_possible(ksem_gates_by_inode, gate, by_inode, (unsigned long)real)
		if (d_inode(gate->route->real.dentry) == real)
			return gate;
	return NULL;
}

/* A new gate for the node @real. Give it a route before unlocking. */
static struct ksem_gate *ksem_table_add(const char *name, const struct inode *real)
{
	struct ksem_gate *gate = kzalloc(sizeof(*gate), GFP_KERNEL);
	int err;

	lockdep_assert_held(&ksem_gates_lock);
	if (!gate)
		return ERR_PTR(-ENOMEM);
	refcount_set(&gate->refs, 1);
	memcpy(gate->name, name, KSEM_NAME_SIZE);
	err = xa_alloc(&ksem_gates, &gate->index, gate, XA_LIMIT(0, KSEM_GATES_MAX - 1), GFP_KERNEL);
	if (err) {
		kfree(gate);
		return ERR_PTR(err);
	}
	hash_add(ksem_gates_by_inode, &gate->by_inode, (unsigned long)real);
	return gate;
}

/* Get the gate of the node @real and its @route, or return NULL. */
struct ksem_gate *ksem_gate_find(const struct inode *real, struct ksem_route **route)
{
	struct ksem_gate *gate;

	mutex_lock(&ksem_gates_lock);
	gate = ksem_table_by_inode(real);
	if (gate) {
		refcount_inc(&gate->refs);
		refcount_inc(&gate->route->refs);
		*route = gate->route;
	}
	mutex_unlock(&ksem_gates_lock);
	return gate;
}

/* Get the route that @gate has now, or return NULL if it is removed. */
struct ksem_route *ksem_gate_route(struct ksem_gate *gate)
{
	struct ksem_route *route;

	mutex_lock(&ksem_gates_lock);
	route = gate->route;
	if (route)
		refcount_inc(&route->refs);
	mutex_unlock(&ksem_gates_lock);
	return route;
}

void ksem_gate_put(struct ksem_gate *gate)
{
	if (refcount_dec_and_test(&gate->refs))
		kfree(gate);
}

void ksem_route_put(struct ksem_route *route)
{
	if (!refcount_dec_and_test(&route->refs))
		return;
	path_put(&route->real);
	ksem_sem_put(route->sem);
	kfree(route->device);
	kfree(route);
}

static char *ksem_path_text(const struct path *path)
{
	char *text, *buffer = kmalloc(PATH_MAX, GFP_KERNEL);

	if (!buffer)
		return ERR_PTR(-ENOMEM);
	text = d_path(path, buffer, PATH_MAX);
	if (!IS_ERR(text))
		text = kstrdup(text, GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
	kfree(buffer);
	return text;
}

static struct ksem_route *ksem_route_new(struct ksem_sem *sem, const struct ksem_gate_config *config)
{
	const struct path *real = ksem_cover_unwrap(config->target);
	int err = ksem_cover_check(real);
	struct ksem_route *route;
	char *device;

	device = err ? ERR_PTR(err) : ksem_path_text(real);
	if (IS_ERR(device))
		return ERR_CAST(device);
	route = kzalloc(sizeof(*route), GFP_KERNEL);
	if (!route) {
		kfree(device);
		return ERR_PTR(-ENOMEM);
	}
	refcount_set(&route->refs, 1);
	route->sem = ksem_sem_get(sem);
	route->real = *real;
	path_get(real);
	route->device = device;
	route->terms = *config->terms;
	return route;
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
		ksem_opener_restart_all(sem, changed);
	ksem_unlock(sem);
}

/* Give @gate the @route, whose semaphore has been claimed for it, or none. */
static void ksem_gate_switch(struct ksem_gate *gate, struct ksem_route *route)
{
	struct ksem_route *old = gate->route;
	bool changed = !old || !route || route->sem != old->sem ||
		       strcmp(route->terms.slot, old->terms.slot);

	lockdep_assert_held(&ksem_gates_lock);
	WRITE_ONCE(gate->version, gate->version + changed);
	gate->route = route;
	if (route) {
		route->version = gate->version;
		refcount_inc(&route->refs);
	}
	if (old) {
		ksem_gate_unclaim(old->sem, changed ? gate : NULL);
		ksem_route_put(old);
	}
}

/* The caller gets the table's reference, for ksem_gate_retire(). */
static void ksem_table_delete(struct ksem_gate *gate)
{
	hash_del(&gate->by_inode);
	xa_erase(&ksem_gates, gate->index);
	ksem_gate_switch(gate, NULL);
}

/* Not under the lock, since this may wait for a driver. */
static void ksem_gate_retire(struct ksem_gate *gate)
{
	ksem_early_settle(gate);
	ksem_gate_put(gate);
}

/* Get the gate @name, with @route. A gate has one node for life, so another may be @replaced. */
static struct ksem_gate *ksem_table_set(const char *name, struct ksem_route *route,
					struct ksem_gate **replaced)
{
	const struct inode *real = d_inode(route->real.dentry);
	struct ksem_gate *gate = ksem_table_by_inode(real), *old = ksem_table_by_name(name);

	if (gate && gate != old)
		return ERR_PTR(-EEXIST);
	gate = gate ?: ksem_table_add(name, real);
	if (IS_ERR(gate))
		return gate;
	ksem_gate_switch(gate, route);
	if (old && old != gate) {
		ksem_table_delete(old);
		*replaced = old;
	}
	ksem_lock(route->sem);
	route->sem->temporary = false;
	ksem_unlock(route->sem);
	refcount_inc(&gate->refs);
	return gate;
}

static int ksem_gate_add_route(const char *name, struct ksem_route *route)
{
	struct ksem_gate *gate, *replaced = NULL;
	int err;

	mutex_lock(&ksem_gates_lock);
	gate = ksem_table_set(name, route, &replaced);
	mutex_unlock(&ksem_gates_lock);
	if (IS_ERR(gate))
		return PTR_ERR(gate);
	if (replaced)
		ksem_gate_retire(replaced);

	/* That is no reason to let later opens pass too. Adding the gate again counts the rest. */
	err = ksem_early_count(gate, route);
	if (err)
		pr_warn("ksem: gate %s: not all files that are open already are counted: error %d\n",
			name, err);
	ksem_gate_put(gate);
	return 0;
}

int ksem_gate_add(struct ksem_sem *sem, const struct ksem_gate_config *config)
{
	int err = ksem_gate_claim(sem, config->terms->slot);
	struct ksem_route *route;

	if (err)
		return err;
	route = ksem_route_new(sem, config);
	err = PTR_ERR_OR_ZERO(route);
	if (!err) {
		err = ksem_gate_add_route(config->name, route);
		ksem_route_put(route);
	}
	if (err)
		ksem_gate_unclaim(sem, NULL);
	return err;
}

int ksem_gate_remove(const char *name)
{
	struct ksem_gate *gate;

	mutex_lock(&ksem_gates_lock);
	gate = ksem_table_by_name(name);
	if (gate)
		ksem_table_delete(gate);
	mutex_unlock(&ksem_gates_lock);
	if (!gate)
		return -ENOENT;
	ksem_gate_retire(gate);
	return 0;
}

static u32 ksem_gate_state(const struct path *real)
{
	u32 flags = S_ISBLK(d_inode(real->dentry)->i_mode) ? KSEM_GATE_BLOCK_DEVICE : 0;

	if (ksem_node_unplugged(real))
		return flags | KSEM_GATE_UNPLUGGED;
	return flags | (ksem_is_covered(real) ? KSEM_GATE_COVERING : 0);
}

void ksem_gate_list(void (*each)(const struct ksem_gate_info *info, void *data), void *data)
{
	struct ksem_gate *gate;
	unsigned long index;

	mutex_lock(&ksem_gates_lock);
	xa_for_each(&ksem_gates, index, gate) {
		const struct ksem_route *route = gate->route;
		struct ksem_gate_info info = {
			.name = gate->name,
			.semaphore = route->sem->name,
			.device = route->device,
			.terms = &route->terms,
			.state = ksem_gate_state(&route->real),
			.rdev = d_inode(route->real.dentry)->i_rdev,
			.opens = atomic_read(&gate->opens),
		};

		each(&info, data);
	}
	mutex_unlock(&ksem_gates_lock);
}

int __init ksem_gate_init(void)
{
	int err = ksem_early_init();

	if (err)
		return err;
	err = register_filesystem(&ksem_cover_fs);
	if (err)
		ksem_early_exit();
	return err;
}

/* No cover or early file is left, as each pins the module. */
void ksem_gate_exit(void)
{
	struct ksem_gate *gate;
	unsigned long index;

	unregister_filesystem(&ksem_cover_fs);
	ksem_early_exit();
	mutex_lock(&ksem_gates_lock);
	xa_for_each(&ksem_gates, index, gate) {
		ksem_table_delete(gate);
		ksem_gate_put(gate);
	}
	mutex_unlock(&ksem_gates_lock);
	xa_destroy(&ksem_gates);
	/* A task that has dropped the last cover in ksem_hook_release() may not have left it yet. */
	synchronize_rcu_tasks();
}
