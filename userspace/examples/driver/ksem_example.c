// SPDX-License-Identifier: MIT
/*
 * A driver that limits its commands in flight with ksem. A command takes a
 * permit in the ioctl that submits it, and gives it back in the interrupt that
 * completes it. A timer stands in for the hardware.
 *
 *	ksem who example-commands		shows the commands in flight
 *	ksem set example-commands --limit 8	tunes the driver while it runs
 */
#include <linux/fs.h>
#include <linux/ksem.h>
#include <linux/list.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/timer.h>

#include "ksem_example.h"

#define DEFAULT_LIMIT 2

struct command {
	struct list_head link;
	unsigned long due;
};

static struct ksem_client *client;
static struct timer_list hardware;
static DEFINE_SPINLOCK(lock);
static LIST_HEAD(in_flight);	/* under lock */

static void example_interrupt(struct timer_list *timer)
{
	struct command *command, *next;

	spin_lock(&lock);
	list_for_each_entry_safe(command, next, &in_flight, link) {
		if (time_before(jiffies, command->due)) {
			timer_reduce(timer, command->due);
			continue;
		}
		list_del(&command->link);
		kfree(command);
		/* Fails only after a revoke, which has returned the permit already. */
		ksem_client_release(client, 1);
	}
	spin_unlock(&lock);
}

static long example_ioctl(struct file *file, unsigned int cmd, unsigned long ms)
{
	struct command *command;
	int err;

	if (cmd != EXAMPLE_IOC_SUBMIT)
		return -ENOTTY;
	if (ms > EXAMPLE_MAX_MS)
		return -EINVAL;
	command = kmalloc(sizeof(*command), GFP_KERNEL_ACCOUNT);
	if (!command)
		return -ENOMEM;

	if (file->f_flags & O_NONBLOCK)
		err = ksem_client_try_acquire(client, 1);
	else
		err = ksem_client_acquire(client, 1);
	if (err) {
		kfree(command);
		return err;
	}

	command->due = jiffies + msecs_to_jiffies(ms);
	spin_lock_bh(&lock);
	list_add_tail(&command->link, &in_flight);
	timer_reduce(&hardware, command->due);
	spin_unlock_bh(&lock);
	return 0;
}

static const struct file_operations example_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = example_ioctl,
	.compat_ioctl = example_ioctl,
};

static struct miscdevice example_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ksem-example",
	.fops = &example_fops,
};

static int __init example_init(void)
{
	int err;

	client = ksem_client_create(EXAMPLE_SEMAPHORE, KBUILD_MODNAME, DEFAULT_LIMIT);
	if (IS_ERR(client))
		return PTR_ERR(client);
	timer_setup(&hardware, example_interrupt, 0);
	err = misc_register(&example_device);
	if (err)
		ksem_client_close(client);
	return err;
}

static void __exit example_exit(void)
{
	struct command *command, *next;

	/* Stop whatever uses the client first. Closing it returns the permits still out. */
	misc_deregister(&example_device);
	timer_delete_sync(&hardware);
	ksem_client_close(client);
	list_for_each_entry_safe(command, next, &in_flight, link)
		kfree(command);
}

module_init(example_init);
module_exit(example_exit);
MODULE_DESCRIPTION("Example of ksem's driver API");
MODULE_LICENSE("Dual MIT/GPL");
