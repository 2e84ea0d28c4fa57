// SPDX-License-Identifier: GPL-2.0-only
/* A gate's node under /dev/ksem-gate: making it, and opening the real device through it. */
#include <linux/device.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "compat.h"
#include "gate/admit.h"
#include "gate/forward.h"
#include "gate/node.h"
#include "gate/open.h"
#include "gate/release_hook.h"
#include "gate/table.h"

/**
 * struct ksem_node - the device that makes a gate's node
 * @dev: counts the references
 * @name: the gate's
 * @uid: the node's first owner
 * @gid: its first group
 * @mode: its first mode
 * @made: the node exists
 */
struct ksem_node {
	struct device dev;
	char name[KSEM_NAME_SIZE];
	kuid_t uid;
	kgid_t gid;
	umode_t mode;
	bool made;
};

static unsigned int ksem_node_major;

static struct class ksem_node_class = {
	.name = "ksem-gate",
};

static char *ksem_node_devnode(ksem_devnode_const struct device *dev, umode_t *mode, kuid_t *uid,
			       kgid_t *gid)
{
	const struct ksem_node *node = container_of(dev, struct ksem_node, dev);

	/* Only for devtmpfs: if a uevent had them too, udev would undo a chmod at each one. */
	if (!READ_ONCE(node->made) && mode && uid && gid) {
		/* A mode of plain 0 would mean 0600. */
		*mode = S_IFCHR | node->mode;
		*uid = node->uid;
		*gid = node->gid;
	}
	/* The driver core ignores a failure, and would leave no node or a stale one. */
	return kasprintf(GFP_KERNEL | __GFP_NOFAIL, "ksem-gate/%s", node->name);
}

static void ksem_node_free(struct device *dev)
{
	kfree(container_of(dev, struct ksem_node, dev));
}

static const struct device_type ksem_node_type = {
	.devnode = ksem_node_devnode,
	.release = ksem_node_free,
};

bool ksem_is_node(const struct inode *inode)
{
	return S_ISCHR(inode->i_mode) && imajor(inode) == ksem_node_major;
}

/* Make a node like @real, for device_unregister(). Opens of it wait for the table's lock. */
int ksem_node_add(struct ksem_gate *gate, struct inode *real)
{
	struct ksem_node *node = kzalloc(sizeof(*node), GFP_KERNEL);
	int err;

	lockdep_assert_held(&ksem_gates_lock);
	if (!node)
		return -ENOMEM;
	memcpy(node->name, gate->name, KSEM_NAME_SIZE);
	node->uid = real->i_uid;
	node->gid = real->i_gid;
	/* Without the ACL, which libksem copies, the other bits could admit those whom it denies. */
	node->mode = real->i_mode & (ksem_may_have_acl(real) ? 0700 : 0777);
	device_initialize(&node->dev);
	node->dev.class = &ksem_node_class;
	node->dev.type = &ksem_node_type;
	node->dev.devt = MKDEV(ksem_node_major, gate->index);
	dev_set_uevent_suppress(&node->dev, true);

	/* The prefix keeps udev's rules for, say, "ttyS1" off a gate of that name. */
	err = dev_set_name(&node->dev, "gate-%s", gate->name) ?: device_add(&node->dev);
	if (err) {
		put_device(&node->dev);
		return err;
	}
	WRITE_ONCE(node->made, true);
	dev_set_uevent_suppress(&node->dev, false);
	kobject_uevent(&node->dev.kobj, KOBJ_ADD);
	gate->node = &node->dev;
	return 0;
}

/* Frees @open, now or with the real file. */
static int ksem_node_open_real(struct ksem_open *open, struct file *file)
{
	/*
	 * As a controlling terminal, the port could be reopened as /dev/tty, past the
	 * gate. The VFS refuses O_DIRECT only after the driver's open, when on 6.1 the
	 * real file has no hook yet; so let it refuse the node's file instead.
	 */
	int flags = (file->f_flags & ~(O_CREAT | O_TRUNC | O_DIRECT)) | O_NOCTTY;
	struct file *real, *hook = ksem_hook_new(open);

	if (IS_ERR(hook)) {
		ksem_open_free(open);
		return PTR_ERR(hook);
	}
	real = ksem_open_as(hook, flags, &open->target);

	/* If it went meanwhile, this may be another device with the same number. */
	if (ksem_target_unplugged(&open->target)) {
		if (!IS_ERR(real))
			fput(real);
		real = ERR_PTR(-ENODEV);
	}
	if (!IS_ERR(real)) {
		open->real = real;
		ksem_forward_start(file, open);
	}
	fput(hook);
	return PTR_ERR_OR_ZERO(real);
}

static int ksem_node_open(struct inode *inode, struct file *file)
{
	struct ksem_gate *gate = ksem_gate_get(iminor(inode));
	struct ksem_open *open;

	if (!gate)
		return -ENODEV;
	open = ksem_admit(gate, file);
	ksem_gate_put(gate);
	return IS_ERR(open) ? PTR_ERR(open) : ksem_node_open_real(open, file);
}

/* Not a misc device: misc_open() holds a global mutex, and these opens wait. */
static const struct file_operations ksem_node_fops = {
	.owner = THIS_MODULE,
	.open = ksem_node_open,
};

int __init ksem_node_init(void)
{
	int ret;

	ret = __register_chrdev(0, 0, KSEM_GATES_MAX, "ksem-gate", &ksem_node_fops);
	if (ret < 0)
		return ret;
	ksem_node_major = ret;
	ret = class_register(&ksem_node_class);
	if (ret)
		__unregister_chrdev(ksem_node_major, 0, KSEM_GATES_MAX, "ksem-gate");
	return ret;
}

void ksem_node_exit(void)
{
	class_unregister(&ksem_node_class);
	__unregister_chrdev(ksem_node_major, 0, KSEM_GATES_MAX, "ksem-gate");
}
