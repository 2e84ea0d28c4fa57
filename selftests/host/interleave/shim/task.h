/* SPDX-License-Identifier: GPL-2.0-only */
/* Tasks and processes. All have every right, and one signal can be handled. */

typedef unsigned short umode_t;
typedef u32 kuid_t, kgid_t;
#define INVALID_UID ((kuid_t)-1)
#define GLOBAL_ROOT_UID 0
#define GLOBAL_ROOT_GID 0
#define __kuid_val(uid) (uid)
#define uid_eq(a, b) ((a) == (b))
#define uid_valid(uid) ((uid) != INVALID_UID)
#define gid_eq uid_eq
#define gid_valid uid_valid
#define make_kuid(namespace, uid) (uid)
#define make_kgid make_kuid
#define from_kuid make_kuid
#define from_kuid_munged make_kuid

struct cred {
	kuid_t uid;
	const void *user_ns;
};

extern const struct cred init_user_ns;
#define capable(capability) true
#define ns_capable_noaudit(namespace, capability) true
#define cap_raised(set, capability) true
#define in_group_p(gid) true
#define task_rlimit(task, resource) 0
#define task_uid(task) ((task)->cred.uid)
#define current_uid() task_uid(current)
#define current_fsuid current_uid
#define current_fsgid current_uid
#define get_task_cred(task) (&(task)->cred)
#define get_current_cred() get_task_cred(current)
#define put_cred(cred) ((void)0)
#define override_creds(cred) NULL
#define revert_creds(cred) ((void)0)
#define task_active_pid_ns(task) NULL
#define get_pid_ns(namespace) (namespace)
#define put_pid_ns(namespace) ((void)0)

#define _NSIG 1
#define SIGKILL 9
#define SIGTERM 15
#define SA_RESTART 1
#define SIG_DFL 0
#define SIG_IGN 1
#define SIG_HANDLED 2
#define sigset_t bool
#define sigorsets(to, a, b) (*(to) = *(a) || *(b))
#define sigandnsets(to, a, b) (*(to) = *(a) && !*(b))
#define sigismember(set, signal) (*(set))

struct sigaction {
	char sa_flags, sa_handler;
};

struct sighand_struct {
	spinlock_t siglock;
	struct {
		struct sigaction sa;
	} action[_NSIG];
};

struct sigpending {
	sigset_t signal;
};

struct signal_struct {
	struct sigpending shared_pending;
	int threads;
};

struct pid {
	struct task_struct *task;	/* NULL once it has been reaped */
	struct wait_queue_head wait_pidfd;
	int refs;
};

#define TASK_COMM_LEN 16

struct task_struct {
	struct pid *pid;
	struct task_struct *group_leader;
	struct signal_struct *signal;
	struct sighand_struct *sighand;
	struct cred cred;
	struct sigpending pending;
	sigset_t blocked;
	bool TIF_SIGPENDING, TIF_NOTIFY_SIGNAL, has_work;
	bool killed, asleep, exit_state, sched_reset_on_fork;
	u32 flags, policy, rt_priority, refs;
	u64 timer_slack_ns;
	struct {
		u64 sum_exec_runtime;
	} se;
	char comm[TASK_COMM_LEN];
};

extern struct task_struct *all_tasks[TASKS_MAX];
#define current (all_tasks[this_task])
#define PF_KTHREAD 1
#define kthread_should_stop() false
#define user_stack_pointer(registers) 0
#define get_task_comm(to, task) memcpy(to, (task)->comm, TASK_COMM_LEN)
#define task_is_stopped_or_traced(task) false
#define get_nr_threads(task) ((task)->signal->threads)
#define thread_group_empty(leader) ((leader)->signal->threads == 1)

#define task_pid(task) ((task)->pid)
#define task_tgid(task) ((task)->group_leader->pid)
#define pid_nr(pid) 1
#define pid_vnr(pid) 1
#define pid_nr_ns(pid, namespace) 1
#define pid_task(pid, type) ((pid) ? READ_ONCE((pid)->task) : NULL)
#define pid_has_task pid_task
#define get_pid_task(pid, type) get_task_struct(pid_task(pid, type))
#define get_task_pid(task, type) get_pid(task_tgid(task))

static inline struct pid *get_pid(struct pid *pid)
{
	if (pid)
		pid->refs++;
	return pid;
}

static inline void put_pid(struct pid *pid)
{
	CHECK(!pid || pid->refs-- > 0, "a pid is put too often");
}

static inline struct task_struct *get_task_struct(struct task_struct *task)
{
	if (task)
		task->refs++;
	return task;
}

#define put_task_struct(task) ((task)->refs--)

/* TIF_SIGPENDING stands only for what the module sets; real signals have their own fields. */
#define set_tsk_thread_flag(task, flag) WRITE_ONCE((task)->flag, true)
#define recalc_sigpending() WRITE_ONCE(current->TIF_SIGPENDING, false)
#define has_real_signal(task) ((task)->TIF_NOTIFY_SIGNAL || (task)->pending.signal || (task)->killed)
#define has_signal(task) ((task)->TIF_SIGPENDING || has_real_signal(task))
#define signal_pending(task) (STEP("signal_pending"), has_signal(task))
#define fatal_signal_pending(task) READ_ONCE((task)->killed)
#define wake_up_process(task) (STEP("wake_up_process"), (task)->asleep = false)

void shim_sleep(const char *what);
int kill_pid(struct pid *pid, int signal, int privileged);

#define SCHED_FIFO 1
#define SCHED_DEADLINE 6
#define SCHED_FLAG_RESET_ON_FORK 1
#define MAX_RT_PRIO 100
#define task_nice(task) 0

struct sched_attr {
	u32 size, sched_policy, sched_flags, sched_priority;
	s32 sched_nice;
};

static inline int sched_setattr_nocheck(struct task_struct *task, const struct sched_attr *attr)
{
	task->policy = attr->sched_policy;
	task->rt_priority = attr->sched_priority;
	return 0;
}
