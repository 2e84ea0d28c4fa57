// SPDX-License-Identifier: GPL-2.0-only
/* The witness's nodes and its count of users. See witness.h. */
#include <linux/cdev.h>
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>
#include <linux/tracepoint.h>

#include "compat.h"
#include "witness_io.h"

static unsigned int capacity = 1, close_ms = 20;
static bool stall;
module_param(capacity, uint, 0644);
module_param(close_ms, uint, 0644);
module_param(stall, bool, 0644);

static DEFINE_SPINLOCK(count_lock);
static unsigned int users, closing, peak, opens, refused, signalled;	/* count_lock */
module_param(users, uint, 0444);
module_param(closing, uint, 0444);
module_param(peak, uint, 0644);
module_param(opens, uint, 0644);
module_param(refused, uint, 0644);
module_param(signalled, uint, 0644);

int witness_open(struct inode *inode, struct file *file)
{
	int err = 0;

	spin_lock(&count_lock);
	if (signal_pending(current))
		signalled++;
	if (users < READ_ONCE(capacity)) {
		users++;
		opens++;
		peak = max(peak, users);
	} else {
		refused++;
		err = -EBUSY;
	}
	spin_unlock(&count_lock);
	return err;
}

int witness_release(struct inode *inode, struct file *file)
{
	unsigned int ms = READ_ONCE(close_ms);

	spin_lock(&count_lock);
	closing++;
	spin_unlock(&count_lock);

	if (ms)
		msleep(ms);
	while (READ_ONCE(stall))
		msleep(20);

	spin_lock(&count_lock);
	closing--;
	users--;
	spin_unlock(&count_lock);
	return 0;
}

enum { NODE_CLASSIC, NODE_OTHER, NODE_STREAM, NODE_PLUG, NR_NODES };

static const struct {
	const char *name;
	const struct file_operations *fops;
} nodes[NR_NODES] = {
	[NODE_CLASSIC] = { "ksem-witness", &witness_classic_fops },
	[NODE_OTHER] = { "ksem-witness-other", &witness_classic_fops },
	[NODE_STREAM] = { "ksem-witness-stream", &witness_stream_fops },
	[NODE_PLUG] = { "ksem-witness-plug", &witness_classic_fops },
};

static struct cdev cdevs[NR_NODES];
static dev_t first;
static bool plugged;	/* the module's parameter lock, as is the next */
static bool pluggable;

static char *witness_devnode(devnode_device_t *dev, umode_t *mode)
{
	if (mode)
		*mode = 0666;
	return NULL;
}

static struct class witness_class = {
	.name = "ksem-witness",
	.devnode = witness_devnode,
};

static int node_create(int node)
{
	return PTR_ERR_OR_ZERO(device_create(&witness_class, NULL, first + node, NULL, "%s",
					     nodes[node].name));
}

/* The number stays live while unplugged, as if another device had taken it at once. */
static int plugged_set(const char *text, const struct kernel_param *kp)
{
	bool plug;
	int err;

	err = kstrtobool(text, &plug);
	if (err)
		return err;
	if (!pluggable)
		return -ENODEV;
	if (plug && !plugged)
		err = node_create(NODE_PLUG);
	else if (!plug && plugged)
		device_destroy(&witness_class, first + NODE_PLUG);
	if (!err)
		plugged = plug;
	return err;
}

static int plugged_get(char *text, const struct kernel_param *kp)
{
	return sysfs_emit(text, "%d\n", plugged);
}

static const struct kernel_param_ops plugged_ops = { .set = plugged_set, .get = plugged_get };
module_param_cb(plugged, &plugged_ops, NULL, 0644);

static void set_pluggable(bool on)
{
	kernel_param_lock(THIS_MODULE);
	pluggable = on;
	plugged = on;
	kernel_param_unlock(THIS_MODULE);
}

static void nodes_remove(int count)
{
	while (count--) {
		device_destroy(&witness_class, first + count);
		cdev_del(&cdevs[count]);
	}
}

static int nodes_add(void)
{
	int node, err;

	for (node = 0; node < NR_NODES; node++) {
		cdev_init(&cdevs[node], nodes[node].fops);
		cdevs[node].owner = THIS_MODULE;
		err = cdev_add(&cdevs[node], first + node, 1);
		if (err)
			goto remove;
		err = node_create(node);
		if (err)
			goto delete;
	}
	return 0;

delete:
	cdev_del(&cdevs[node]);
remove:
	nodes_remove(node);
	return err;
}

static int __init witness_init(void)
{
	int err;

	err = witness_io_init();
	if (err)
		return err;
	err = alloc_chrdev_region(&first, 0, NR_NODES, "ksem-witness");
	if (err)
		goto io;
	err = class_register(&witness_class);
	if (err)
		goto region;
	err = nodes_add();
	if (err)
		goto class;
	set_pluggable(true);
	return 0;

class:
	class_unregister(&witness_class);
region:
	unregister_chrdev_region(first, NR_NODES);
io:
	witness_io_exit();
	return err;
}

static void __exit witness_exit(void)
{
	set_pluggable(false);
	nodes_remove(NR_NODES);
	class_unregister(&witness_class);
	unregister_chrdev_region(first, NR_NODES);
	witness_io_exit();
}

module_init(witness_init);
module_exit(witness_exit);
MODULE_DESCRIPTION("A device that counts its users, for ksem's tests");
static void witness_count_probes(struct tracepoint *tracepoint, void *count)
{
	if (!strcmp(tracepoint->name, "task_newtask"))
		*(int *)count = !!rcu_access_pointer(tracepoint->funcs);
}

/* 1 if anything has a probe on every fork. */
static int witness_get_fork_probed(char *buffer, const struct kernel_param *param)
{
	int count = 0;

	for_each_kernel_tracepoint(witness_count_probes, &count);
	return sprintf(buffer, "%d\n", count);
}

static const struct kernel_param_ops witness_fork_probed_ops = { .get = witness_get_fork_probed };
module_param_cb(fork_probed, &witness_fork_probed_ops, NULL, 0444);

MODULE_LICENSE("GPL");
