// SPDX-License-Identifier: GPL-2.0-only
/* The driver API as ioctls. See probe.h. */
#include <linux/fs.h>
#include <linux/irq_work.h>
#include <linux/ksem.h>
#include <linux/kthread.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "probe.h"

/* Racing increments may be lost, but never all of them. */
static unsigned int strays;
module_param(strays, uint, 0644);

static int probe_note_stray(int result)
{
	/* Only the current task could replace it. */
	struct sighand_struct *sighand = rcu_dereference_protected(current->sighand, true);
	bool flagged;

	spin_lock_irq(&sighand->siglock);
	flagged = signal_pending(current);
	recalc_sigpending();
	flagged = flagged && !signal_pending(current);
	if (flagged)
		set_thread_flag(TIF_SIGPENDING);
	spin_unlock_irq(&sighand->siglock);
	/* The flag says that there is a signal, and there is none. */
	if (flagged && result != -ERESTARTSYS)
		WRITE_ONCE(strays, READ_ONCE(strays) + 1);
	return result;
}

static int probe_bind(struct file *file, const void __user *from, bool create)
{
	struct ksem_client *client;
	struct probe_client arg;

	if (copy_from_user(&arg, from, sizeof(arg)))
		return -EFAULT;
	arg.name[sizeof(arg.name) - 1] = '\0';
	arg.who[sizeof(arg.who) - 1] = '\0';

	client = create ? ksem_client_create(arg.name, arg.who, arg.limit) :
			  ksem_client_open(arg.name, arg.who);
	if (!IS_ERR(client) && !cmpxchg(&file->private_data, NULL, client))
		return 0;
	/* On purpose with an ERR_PTR() too, which the API allows. */
	ksem_client_close(client);
	return IS_ERR(client) ? PTR_ERR(client) : -EISCONN;
}

static int probe_timed(struct ksem_client *client, const void __user *from)
{
	struct probe_timed arg;
	unsigned long timeout;

	if (copy_from_user(&arg, from, sizeof(arg)))
		return -EFAULT;
	timeout = arg.timeout_ms == PROBE_FOREVER ? MAX_SCHEDULE_TIMEOUT :
						    msecs_to_jiffies(arg.timeout_ms);
	return ksem_client_acquire_timeout(client, arg.permits, timeout);
}

struct probe_irq {
	struct irq_work work;
	struct ksem_client *client;
	unsigned int permits;
	int result;
};

static void probe_interrupt(struct irq_work *work)
{
	struct probe_irq *irq = container_of(work, struct probe_irq, work);

	WARN_ON_ONCE(!in_hardirq());
	irq->result = ksem_client_release(irq->client, irq->permits);
}

static int probe_release_irq(struct ksem_client *client, unsigned int permits)
{
	struct probe_irq irq = {
		.work = IRQ_WORK_INIT_HARD(probe_interrupt),
		.client = client,
		.permits = permits,
	};

	irq_work_queue(&irq.work);
	irq_work_sync(&irq.work);
	return irq.result;
}

struct probe_thread {
	struct ksem_client *client;
	unsigned int permits;
	int result;
};

static int probe_thread_main(void *data)
{
	struct probe_thread *thread = data;

	thread->result = ksem_client_acquire(thread->client, thread->permits);
	return 0;
}

static int probe_in_kthread(struct ksem_client *client, unsigned int permits)
{
	struct probe_thread thread = { .client = client, .permits = permits, .result = -ESRCH };
	struct task_struct *task = kthread_create(probe_thread_main, &thread, "ksem-probe");

	if (IS_ERR(task))
		return PTR_ERR(task);
	get_task_struct(task);
	wake_up_process(task);
	while (!signal_pending(current))
		schedule_timeout_interruptible(MAX_SCHEDULE_TIMEOUT);
	kthread_stop(task);
	put_task_struct(task);
	return thread.result;
}

static long probe_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	/* Pairs with the cmpxchg() in probe_bind(). */
	struct ksem_client *client = smp_load_acquire(&file->private_data);

	if (cmd == PROBE_IOC_OPEN || cmd == PROBE_IOC_CREATE)
		return probe_bind(file, (void __user *)arg, cmd == PROBE_IOC_CREATE);
	if (!client)
		return -EBADFD;

	switch (cmd) {
	case PROBE_IOC_TIMED:
		return probe_note_stray(probe_timed(client, (void __user *)arg));
	case PROBE_IOC_ACQUIRE:
		return probe_note_stray(ksem_client_acquire(client, arg));
	case PROBE_IOC_TRY:
		return probe_note_stray(ksem_client_try_acquire(client, arg));
	case PROBE_IOC_RELEASE:
		return ksem_client_release(client, arg);
	case PROBE_IOC_RELEASE_IRQ:
		return probe_release_irq(client, arg);
	case PROBE_IOC_IN_KTHREAD:
		return probe_in_kthread(client, arg);
	default:
		return -ENOTTY;
	}
}

static int probe_open(struct inode *inode, struct file *file)
{
	file->private_data = NULL;
	return 0;
}

static int probe_close(struct inode *inode, struct file *file)
{
	ksem_client_close(file->private_data);
	return 0;
}

static const struct file_operations probe_fops = {
	.owner = THIS_MODULE,
	.open = probe_open,
	.release = probe_close,
	.unlocked_ioctl = probe_ioctl,
};

/* Root only: the driver API checks no permission. */
static struct miscdevice probe_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ksem-probe",
	.fops = &probe_fops,
	.mode = 0600,
};
module_misc_device(probe_device);

MODULE_DESCRIPTION("ksem's driver API as ioctls, for its tests");
MODULE_LICENSE("GPL");
