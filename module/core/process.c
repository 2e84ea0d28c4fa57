// SPDX-License-Identifier: GPL-2.0-only
/* What the core needs to know of a process. */
#include <linux/cred.h>
#include <linux/sched/signal.h>

#include "core/process.h"

/* Has every thread exited? A leader that went first stays a zombie until then. */
bool ksem_process_exited(struct pid *pid)
{
	struct task_struct *leader;
	bool exited;

	rcu_read_lock();
	leader = pid_task(pid, PIDTYPE_TGID);
	exited = !leader || (READ_ONCE(leader->exit_state) && thread_group_empty(leader));
	rcu_read_unlock();
	return exited;
}

/* By a signal or by a tracer. @pid may be NULL. */
bool ksem_process_stopped(struct pid *pid)
{
	struct task_struct *leader;
	bool stopped;

	rcu_read_lock();
	leader = pid_task(pid, PIDTYPE_TGID);
	stopped = leader && task_is_stopped_or_traced(leader);
	rcu_read_unlock();
	return stopped;
}

kuid_t __ksem_process_uid(struct pid *pid)
{
	struct task_struct *leader;
	kuid_t uid;

	rcu_read_lock();
	leader = pid_task(pid, PIDTYPE_TGID);
	uid = leader ? task_uid(leader) : INVALID_UID;
	rcu_read_unlock();
	return uid;
}

/* Note the name and user of @holder's process, for listings and events that outlive it. */
void ksem_process_refresh(struct ksem_holder *holder)
{
	struct task_struct *leader;

	rcu_read_lock();
	leader = pid_task(holder->pid, PIDTYPE_TGID);
	if (leader) {
		holder->uid = task_uid(leader);
		get_task_comm(holder->comm, leader);
	}
	rcu_read_unlock();
}

/* The name of a process that has exited, which needs no lock. Leaves @comm if it is reaped. */
void ksem_process_last_name(struct pid *pid, char *comm)
{
	struct task_struct *leader;

	rcu_read_lock();
	leader = pid_task(pid, PIDTYPE_TGID);
	if (leader)
		strscpy(comm, leader->comm, TASK_COMM_LEN);
	rcu_read_unlock();
}
