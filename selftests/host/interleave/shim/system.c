// SPDX-License-Identifier: GPL-2.0-only
/* Processes, descriptors and system calls. */
#include "shim.h"

#include <linux/ksem.h>

#include "dev/dev.h"
#include "system.h"

#define FDS_EACH 2

struct thread {
	struct task_struct task;
	struct pid pid;
	struct sighand_struct sighand;
	struct signal_struct signal;	/* a leader's counts */
	int running;			/* likewise: its threads that have not begun to exit */
	bool signalled;
	struct file *files[FDS_EACH];	/* those that this thread opened */
};

const struct cred init_user_ns;
struct task_struct *all_tasks[TASKS_MAX];
static int nr_threads, worker;

static struct thread *thread_of(struct task_struct *task)
{
	return container_of(task, struct thread, task);
}

#define NO_IOCTL(name)							\
	long ksem_ioctl_##name(const struct ksem_call *call)		\
	{								\
		explore_fail("a call that is not modelled");		\
	}

NO_IOCTL(slots)
NO_IOCTL(features) NO_IOCTL(stat) NO_IOCTL(info) NO_IOCTL(list) NO_IOCTL(who) NO_IOCTL(keep)

int system_spawn(const char *name, int process)
{
	int number = task_new(name);
	struct thread *thread = state_alloc(number, sizeof(*thread));
	struct thread *leader = process == NEW_PROCESS ? thread : thread_of(all_tasks[process]);

	thread->task = (struct task_struct){
		.pid = &thread->pid,
		.group_leader = &leader->task,
		.signal = &leader->signal,
		.sighand = &thread->sighand,
		.cred.uid = process == NEW_PROCESS ? number : process,
		.cred.user_ns = &init_user_ns,
	};
	strscpy(thread->task.comm, name, TASK_COMM_LEN);
	thread->pid.task = &thread->task;
	leader->signal.threads++;
	leader->running++;
	all_tasks[number] = &thread->task;
	nr_threads++;
	return number;
}

void system_set_realtime(int task, int priority)
{
	all_tasks[task]->policy = SCHED_FIFO;
	all_tasks[task]->rt_priority = priority;
}

int system_realtime(int task)
{
	return all_tasks[task]->rt_priority;
}

long long system_clock_ns(void)
{
	return clock_ns;
}

/* Signals */

void system_signal(int task, bool restart)
{
	struct task_struct *target = all_tasks[task];

	target->sighand->action[0].sa = (struct sigaction){ restart ? SA_RESTART : 0, SIG_HANDLED };
	target->pending.signal = true;
	target->asleep = false;
	thread_of(target)->signalled = !restart;
}

bool system_was_signalled(int task)
{
	return thread_of(all_tasks[task])->signalled;
}

int kill_pid(struct pid *pid, int signal, int privileged)
{
	for (int i = 0; signal && i < nr_threads; i++) {
		if (task_tgid(all_tasks[i]) == pid) {
			all_tasks[i]->killed = true;
			all_tasks[i]->asleep = false;
		}
	}
	return pid->task ? 0 : -ESRCH;
}

void system_notify(int task)
{
	all_tasks[task]->has_work = true;
	all_tasks[task]->TIF_NOTIFY_SIGNAL = true;
	all_tasks[task]->asleep = false;
}

void system_kill(int task)
{
	kill_pid(task_tgid(all_tasks[task]), SIGKILL, 0);
}

/* Returns whether an interrupted call starts again. */
static bool deliver_signals(void)
{
	bool restart = !current->pending.signal || current->sighand->action[0].sa.sa_flags;

	CHECK(!current->TIF_SIGPENDING || has_real_signal(current),
	      "the module has left TIF_SIGPENDING set");
	CHECK(current->TIF_NOTIFY_SIGNAL == current->has_work, "another's notification is lost");
	current->TIF_SIGPENDING = false;
	current->TIF_NOTIFY_SIGNAL = false;
	current->has_work = false;
	if (current->killed)
		sys_exit();
	current->pending.signal = false;
	return restart;
}

void sys_pause(enum pause kind, const char *what)
{
	task_pause(kind, what, NULL);
	deliver_signals();
}

#define SYSTEM_CALL(call) ({						\
	bool restart;							\
	long ret;							\
									\
	do {								\
		ret = (call);						\
		CHECK(ret != -ERESTARTSYS || has_real_signal(current),\
		      "a call is interrupted by nothing");		\
		restart = deliver_signals();				\
	} while (ret == -ERESTARTSYS && restart);			\
	if (ret < 0)							\
		errno = ret == -ERESTARTSYS ? EINTR : -ret;		\
	ret < 0 ? -1 : ret;						\
})

/* Files */

static struct file **file_of(int fd)
{
	return &thread_of(all_tasks[fd / FDS_EACH])->files[fd % FDS_EACH];
}

int shim_unused_fd(void)
{
	return this_task * FDS_EACH + !!*file_of(this_task * FDS_EACH);
}

void fd_install(int fd, struct file *file)
{
	CHECK(!*file_of(fd), "too many descriptors");
	*file_of(fd) = file;
}

struct file *anon_inode_getfile(const char *name, const struct file_operations *fops, void *data,
				int flags)
{
	struct file *file = kzalloc(sizeof(*file), 0);

	*file = (struct file){ fops, data };
	return file;
}

void fput(struct file *file)
{
	file->f_op->release(NULL, file);
	kfree(file);
}

int sys_open(void)
{
	struct file *file = anon_inode_getfile("ksem", ksem_device.fops, NULL, 0);
	int fd = shim_unused_fd();

	file->f_op->open(NULL, file);
	fd_install(fd, file);
	return fd;
}

int sys_close(int fd)
{
	struct file *file = __atomic_exchange_n(file_of(fd), NULL, 0);

	if (file && file->f_op->flush)
		file->f_op->flush(file, NULL);
	if (file)
		fput(file);
	return 0;
}

int sys_ioctl(int fd, unsigned long call, unsigned long arg)
{
	struct file *file = *file_of(fd);

	return SYSTEM_CALL(file->f_op->unlocked_ioctl(file, call, arg));
}

static int poll_wake(struct wait_queue_entry *entry, unsigned int mode, int flags, void *key)
{
	struct poll_table_struct *table = container_of(entry, struct poll_table_struct, entry);

	table->triggered = true;
	table->task->asleep = false;
	return 0;
}

void poll_wait(struct file *file, struct wait_queue_head *head, struct poll_table_struct *table)
{
	if (!table->head)
		add_wait_queue(head, &table->entry);
	table->head = head;
}

struct poller {
	struct poll_table_struct table;
	struct hrtimer timer;
};

static enum hrtimer_restart poll_time_out(struct hrtimer *timer)
{
	poll_wake(&container_of(timer, struct poller, timer)->table.entry, 0, 0, NULL);
	return HRTIMER_NORESTART;
}

static int poll_file(struct file *file, ktime_t deadline)
{
	struct poller poller = {
		.table = { .entry.func = poll_wake, .task = current },
		.timer.function = poll_time_out,
	};
	int ret = 0;

	if (deadline)
		shim_start_timer(&poller.timer, deadline);
	while (!ret && !file->f_op->poll(file, &poller.table)) {
		if (signal_pending(current))
			ret = -ERESTARTSYS;
		else if (deadline && clock_ns >= deadline)
			ret = -ETIMEDOUT;
		else if (!poller.table.triggered)
			shim_sleep("wake in poll()");
		poller.table.triggered = false;
	}
	if (deadline)
		hrtimer_cancel(&poller.timer);
	remove_wait_queue(poller.table.head, &poller.table.entry);
	return ret;
}

/* Returns 0 once @fd is readable. A deadline of 0 is none. */
int sys_poll(int fd, long long deadline_ns)
{
	return SYSTEM_CALL(poll_file(*file_of(fd), deadline_ns));
}

/* Exiting */

int sys_getpid(void)
{
	return current_uid() + 1;
}

/* The last thread closes the files. A leader that went first is reaped with that one. */
static void exit_thread(void)
{
	struct task_struct *leader = current->group_leader;

	at_death();
	if (!--thread_of(leader)->running) {
		for (int fd = 0; fd < nr_threads * FDS_EACH; fd++) {
			if (all_tasks[fd / FDS_EACH]->group_leader == leader)
				sys_close(fd);
		}
	}
	WRITE_ONCE(current->exit_state, true);
	if (current != leader) {
		current->pid->task = NULL;
		current->signal->threads--;
	}
	if (!leader->exit_state)
		return;
	wake_up_all(&leader->pid->wait_pidfd);
	if (thread_group_empty(leader))
		WRITE_ONCE(leader->pid->task, NULL);
}

void sys_exit(void)
{
	exit_thread();
	task_end();
}

/* A driver */

void *driver_open(const char *name)
{
	return ksem_client_open(name, "driver");
}

void driver_close(void *client)
{
	ksem_client_close(client);
}

int driver_acquire(void *client, unsigned int permits, long long deadline_ns)
{
	if (!deadline_ns)
		return SYSTEM_CALL(ksem_client_acquire(client, permits));
	return SYSTEM_CALL(ksem_client_acquire_timeout(client, permits,
						       max(deadline_ns - clock_ns, 0LL) / TICK_NSEC));
}

int driver_release(void *client, unsigned int permits)
{
	return ksem_client_release(client, permits);
}

/* The whole */

void system_boot(bool preempt_rt, int timer_events)
{
	config_preempt_rt = preempt_rt;
	CHECK(!ksem_holder_init() && !ksem_names_init() && !ksem_sem_init(), "it does not load");
	worker = system_spawn("worker", NEW_PROCESS);
	shim_start_tasks(worker, system_spawn("timer", NEW_PROCESS), timer_events);
}

void system_halt(void)
{
	for (this_task = 0; this_task < nr_threads; this_task++) {
		if (!current->exit_state)
			exit_thread();
	}
	this_task = worker;
	shim_run_work();
	CHECK(!module_refs && !pinned_pages, "the module or a page stays pinned");
	ksem_names_empty();
	ksem_sem_exit();
	ksem_names_exit();
	ksem_holder_exit();
	for (int i = 0; i < nr_threads; i++) {
		CHECK(!all_tasks[i]->refs && !all_tasks[i]->pid->refs, "a task or a pid has leaked");
		kfree(all_tasks[i]);
	}
}

/* No scenario has a supervisor. */
struct pid *ksem_job_supervisor(const struct ksem_hold *hold)
{
	return NULL;
}

int ksem_job_access(const struct ksem_hold *hold)
{
	return hold->holder->dead ? -ESRCH : ksem_access_process(hold->holder->pid);
}

bool ksem_job_expire(const struct ksem_hold *hold, int signal)
{
	abort();
}
