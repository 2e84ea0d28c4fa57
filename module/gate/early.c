// SPDX-License-Identifier: GPL-2.0-only
/*
 * Early files: those that were open before their gate was there, as after a boot or a replug.
 *
 * Adding a gate finds them in the descriptor tables and gives each a permit, or the first place in
 * the queue. A file in use cannot be given a hook, so its record takes a reference and polls for
 * the moment when that is the last. It then closes the file itself, and so still returns the
 * permit after the driver's release.
 */
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "gate/internal.h"
#include "options/share.h"

#define KSEM_EARLY_MAX	1024

/**
 * struct ksem_early - the record of an early file
 * @node: in ksem_early_files
 * @file: a reference; NULL once @work is closing it. Under ksem_early_lock.
 * @route: a reference
 * @opener: has references to its task and its gate. Its request lasts until it is decided.
 * @decided: the request needs one; nobody waits on it
 * @counted: under the semaphore's lock, while there is a @file
 * @work: polls
 *
 * The request, and then the share, pins the module.
 */
struct ksem_early {
	struct list_head node;
	struct file *file;
	struct ksem_route *route;
	struct ksem_opener opener;
	struct wait_queue_head decided;
	struct ksem_counted counted;
	struct delayed_work work;
};

/* Nests outside a semaphore's lock. */
static DEFINE_MUTEX(ksem_early_lock);
static LIST_HEAD(ksem_early_files);
static unsigned int ksem_nr_early_files;
static struct workqueue_struct *ksem_early_wq;

static struct ksem_early *ksem_early_of(const struct file *file)
{
	struct ksem_early *early;

	lockdep_assert_held(&ksem_early_lock);
	list_for_each_entry(early, &ksem_early_files, node)
		if (early->file == file)
			return early;
	return NULL;
}

/* Every 50 ms, or less often where that would be more than 640 polls a second in all. */
static void ksem_early_poll_later(struct ksem_early *early)
{
	lockdep_assert_held(&ksem_early_lock);
	queue_delayed_work(ksem_early_wq, &early->work, DIV_ROUND_UP(ksem_nr_early_files, 32) * HZ / 20);
}

static bool ksem_early_is_over(const struct ksem_early *early)
{
	lockdep_assert_held(&ksem_early_lock);
	return !early->file || file_count(early->file) == 1 ||
	       ksem_route_is_stale(early->opener.gate, early->route);
}

/* Count the file if it has a permit now, and finish the request unless it still waits. */
static void ksem_early_decide(struct ksem_early *early, struct ksem_share *share)
{
	struct ksem_opener *opener = &early->opener;

	if (!share && opener->request.result == KSEM_WAITING)
		return;
	if (!share && !opener->request.result)
		share = ksem_share_grant(&opener->request, &opener->spare);
	ksem_request_finish(&opener->request);
	if (share)
		ksem_opener_count(opener, share, &early->counted);
}

/* Is it counted, or in the queue? Only its maker and then its work change either. */
static bool ksem_early_is_live(const struct ksem_early *early)
{
	return early->counted.share || early->opener.request.hold.holder;
}

static void ksem_early_free(struct ksem_early *early)
{
	ksem_opener_destroy(&early->opener);
	put_task_struct(early->opener.task);
	ksem_gate_put(early->opener.gate);
	ksem_route_put(early->route);
	kfree(early);
}

static void ksem_early_poll(struct work_struct *work)
{
	struct ksem_early *early = container_of(to_delayed_work(work), struct ksem_early, work);
	struct ksem_request *request = &early->opener.request;
	struct ksem_sem *sem = early->route->sem;
	struct file *file = NULL;

	if (request->hold.holder) {
		ksem_lock(sem);
		ksem_early_decide(early, ksem_opener_join(&early->opener));
		ksem_unlock(sem);
	}

	mutex_lock(&ksem_early_lock);
	if (ksem_early_is_over(early) || !ksem_early_is_live(early))
		swap(file, early->file);
	else
		ksem_early_poll_later(early);
	mutex_unlock(&ksem_early_lock);
	if (!file)
		return;

	__fput_sync(file);
	if (request->hold.holder) {
		ksem_lock(sem);
		ksem_request_finish(request);
		ksem_unlock(sem);
	}
	ksem_uncount(&early->counted);
	mutex_lock(&ksem_early_lock);
	list_del(&early->node);
	ksem_nr_early_files--;
	mutex_unlock(&ksem_early_lock);
	ksem_early_free(early);
}

static int ksem_early_ask(struct ksem_early *early)
{
	struct ksem_opener *opener = &early->opener;
	struct ksem_share *share = NULL;
	int err;

	opener->ask.opt.priority = KSEM_PRIORITY_MAX;
	opener->ask.deadline = KSEM_FOREVER;
	opener->ask.poll = &early->decided;
	err = ksem_opener_start(opener);
	if (err)
		return err;
	err = ksem_opener_prepare(opener, early->route->terms.slot);
	if (!err)
		share = ksem_opener_join(opener);
	if (!err && !share)
		err = ksem_request_run(&opener->request, &opener->ask);
	ksem_early_decide(early, share);
	return err == KSEM_WAITING ? 0 : err;
}

static int ksem_early_add(struct ksem_gate *gate, struct ksem_route *route,
			  struct task_struct *task, struct file *file)
{
	struct ksem_early *early = kzalloc(sizeof(*early), GFP_KERNEL);
	int err;

	if (!early || ksem_opener_init(&early->opener, gate, route, task)) {
		kfree(early);
		return -ENOMEM;
	}
	get_task_struct(task);
	refcount_inc(&gate->refs);
	refcount_inc(&route->refs);
	early->route = route;
	init_waitqueue_head(&early->decided);
	INIT_DELAYED_WORK(&early->work, ksem_early_poll);

	ksem_lock(route->sem);
	err = ksem_early_ask(early);
	ksem_unlock(route->sem);
	if (err) {
		ksem_early_free(early);
		/* A process that has exited has closed its files. */
		return err == -ESRCH ? 0 : err;
	}
	early->file = get_file(file);
	list_add(&early->node, &ksem_early_files);
	ksem_nr_early_files++;
	ksem_early_poll_later(early);
	return 0;
}

/* A search of every process for the uncounted files of one node. It has references to its finds. */
struct ksem_scan {
	const struct ksem_route *route;
	struct task_struct *task;
	unsigned int nr;
	struct {
		struct task_struct *task;
		struct file *file;
	} found[KSEM_EARLY_MAX];
};

static int ksem_scan_file(const void *data, struct file *file, unsigned int fd)
{
	struct ksem_scan *scan = (struct ksem_scan *)data;
	const struct inode *inode = d_inode(ksem_cover_unwrap(&file->f_path)->dentry);
	unsigned int i;

	if (inode != d_inode(scan->route->real.dentry) || file->f_mode & FMODE_PATH ||
	    ksem_hook_counted(file) || ksem_early_of(file) ||
	    ksem_opener_passes(scan->route, scan->task, file))
		return 0;
	for (i = 0; i < scan->nr; i++)
		if (scan->found[i].file == file)
			return 0;
	if (ksem_nr_early_files + scan->nr == KSEM_EARLY_MAX)
		return -EUSERS;
	scan->found[i].task = get_task_struct(scan->task);
	scan->found[i].file = get_file(file);
	scan->nr++;
	return 0;
}

static int ksem_scan_processes(struct ksem_scan *scan)
{
	struct task_struct *process, *thread;
	bool searched;
	int err = 0;

	rcu_read_lock();
	for_each_process(process) {
		/* The leader has no table once it has exited. */
		for_each_thread(process, thread) {
			scan->task = thread;
			task_lock(thread);
			searched = thread->files;
			err = err ?: iterate_fd(thread->files, 0, ksem_scan_file, scan);
			task_unlock(thread);
			if (searched)
				break;
		}
	}
	rcu_read_unlock();
	return err;
}

/* Count the early files of @gate. After an error, it has counted those that it could. */
int ksem_early_count(struct ksem_gate *gate, struct ksem_route *route)
{
	struct ksem_scan *scan = kvzalloc(sizeof(*scan), GFP_KERNEL);
	unsigned int i;
	int err, ret;

	if (!scan)
		return -ENOMEM;
	scan->route = route;
	ksem_early_settle(gate);
	mutex_lock(&ksem_early_lock);
	ret = ksem_scan_processes(scan);
	for (i = 0; i < scan->nr; i++) {
		err = ksem_early_add(gate, route, scan->found[i].task, scan->found[i].file);
		ret = ret ?: err;
		put_task_struct(scan->found[i].task);
		fput(scan->found[i].file);
	}
	mutex_unlock(&ksem_early_lock);
	kvfree(scan);
	return ret;
}

/* Have those of @gate's files that are over polled at once. Are there any? */
static bool ksem_early_hurry(const struct ksem_gate *gate)
{
	struct ksem_early *early;
	bool any = false;

	mutex_lock(&ksem_early_lock);
	list_for_each_entry(early, &ksem_early_files, node) {
		if (early->opener.gate != gate || !ksem_early_is_over(early))
			continue;
		any = true;
		/* A work that is running may be about to free its record. */
		if (cancel_delayed_work(&early->work))
			queue_delayed_work(ksem_early_wq, &early->work, 0);
	}
	mutex_unlock(&ksem_early_lock);
	return any;
}

/*
 * Wait, unless killed, until the files that are over have been closed: a program that closes a
 * device may at once open it again.
 */
void ksem_early_settle(const struct ksem_gate *gate)
{
	while (!list_empty(&ksem_early_files) && ksem_early_hurry(gate) &&
	       !fatal_signal_pending(current))
		schedule_timeout_killable(1);
}

struct ksem_early_search {
	const struct ksem_sem *sem;
	struct ksem_early *found;
};

static int ksem_early_search_file(const void *data, struct file *file, unsigned int fd)
{
	struct ksem_early_search *search = (struct ksem_early_search *)data;
	struct ksem_early *early = file_inode(file)->i_rdev ? ksem_early_of(file) : NULL;

	if (early && early->route->sem == search->sem)
		search->found = early;
	return !!search->found;
}

/*
 * Become a sharer with an early file that the current process has, or return NULL. If that file is
 * still in the queue, returns ERR_PTR(KSEM_WAITING).
 */
struct ksem_share *ksem_early_inherited(struct ksem_sem *sem)
{
	struct ksem_early_search search = { .sem = sem };
	struct ksem_share *share = NULL;

	if (list_empty(&ksem_early_files))
		return NULL;
	mutex_lock(&ksem_early_lock);
	if (iterate_fd(current->files, 0, ksem_early_search_file, &search)) {
		ksem_lock(sem);
		share = search.found->counted.share;
		share = share ? ksem_share_get(share) : ERR_PTR(KSEM_WAITING);
		ksem_unlock(sem);
	}
	mutex_unlock(&ksem_early_lock);
	return share;
}

int __init ksem_early_init(void)
{
	ksem_early_wq = alloc_workqueue("ksem-early", WQ_UNBOUND, 0);
	return ksem_early_wq ? 0 : -ENOMEM;
}

/* The work that dropped the last reference to the module may still be running. */
void ksem_early_exit(void)
{
	destroy_workqueue(ksem_early_wq);
}
