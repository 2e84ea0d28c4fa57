// SPDX-License-Identifier: GPL-2.0-only
#include "shim.h"

bool config_preempt_rt;
int module_refs, pinned_pages;
ktime_t clock_ns = NSEC_PER_SEC;

void shim_lock(struct mutex *lock, const char *what)
{
	CHECK(*(char *)lock < 2, "%s has been freed", what);
	task_pause(PAUSE_STEP, what, &lock->locked);
	*lock = (struct mutex){ .locked = true, .owner = this_task };
}

void shim_unlock(struct mutex *lock)
{
	lockdep_assert_held(lock);
	mutex_init(lock);
}

void shim_sleep(const char *what)
{
	current->asleep = true;
	task_pause(PAUSE_STEP, what, &current->asleep);
}

/* As kernel/locking/semaphore.c behaves, where a spinlock makes one step of each call. */
struct semaphore_waiter {
	struct list_head node;
	struct task_struct *task;
	bool has_permit;
};

void sema_init(struct semaphore *sem, int value)
{
	CHECK(!sem->waiters.next || list_empty(&sem->waiters), "the count is reset under a sleeper");
	sem->count = value;
	INIT_LIST_HEAD(&sem->waiters);
}

int shim_down(struct semaphore *sem, bool interruptible)
{
	struct semaphore_waiter waiter = { .task = current };

	if (sem->count) {
		sem->count--;
		return 0;
	}
	list_add_tail(&waiter.node, &sem->waiters);
	while (!waiter.has_permit) {
		if (interruptible && has_signal(current)) {
			list_del(&waiter.node);
			return -EINTR;
		}
		shim_sleep("wake in down()");
	}
	return 0;
}

void shim_up(struct semaphore *sem)
{
	struct semaphore_waiter *first;

	first = list_first_entry_or_null(&sem->waiters, struct semaphore_waiter, node);
	if (!first) {
		sem->count++;
		return;
	}
	list_del(&first->node);
	first->has_permit = true;
	first->task->asleep = false;
}

void add_wait_queue(struct wait_queue_head *head, struct wait_queue_entry *entry)
{
	spin_lock(&head->lock);
	hlist_add_head(&entry->node, &head->entries);
	spin_unlock(&head->lock);
}

void remove_wait_queue(struct wait_queue_head *head, struct wait_queue_entry *entry)
{
	spin_lock(&head->lock);
	hlist_del(&entry->node);
	spin_unlock(&head->lock);
}

void wake_up_all(struct wait_queue_head *head)
{
	struct wait_queue_entry *entry;

	spin_lock(&head->lock);
	hlist_for_each_entry(entry, &head->entries, node)
		entry->func(entry, 0, 0, NULL);
	spin_unlock(&head->lock);
}

void timerqueue_add(struct timerqueue_head *head, struct timerqueue_node *node)
{
	struct timerqueue_node **link = &head->first;

	CHECK(!node->queued, "a timer is queued twice");
	while (*link && (*link)->expires <= node->expires)
		link = &(*link)->next;
	node->next = *link;
	node->node = (struct rb_node){};
	node->queued = true;
	*link = node;
}

void timerqueue_del(struct timerqueue_head *head, struct timerqueue_node *node)
{
	struct timerqueue_node **link = &head->first;

	while (*link != node)
		link = &(*link)->next;
	*link = node->next;
	node->next = NULL;
	timerqueue_init(node);
}

/* So that of the holds with a time limit of a second, only the first ones expire. */
#define LAST_RING_NS (5 * NSEC_PER_SEC / 2)

static struct timerqueue_head timers;
static bool no_timer = true;
static int timer_events;

static void stop_timer(struct hrtimer *timer)
{
	if (timer->node.queued)
		timerqueue_del(&timers, &timer->node);
	no_timer = !timers.first || timers.first->expires > LAST_RING_NS;
}

void shim_start_timer(struct hrtimer *timer, ktime_t due)
{
	stop_timer(timer);
	timer->node.expires = due;
	timerqueue_add(&timers, &timer->node);
	no_timer = timers.first->expires > LAST_RING_NS;
}

int hrtimer_cancel(struct hrtimer *timer)
{
	bool queued;

	task_pause(PAUSE_STEP, "hrtimer_cancel", &timer->ringing);
	queued = timer->node.queued;
	stop_timer(timer);
	return queued;
}

bool shim_timer_is_due(void)
{
	return timers.first && timers.first->expires <= clock_ns;
}

static void ring_timers(void)
{
	for (;;) {
		struct hrtimer *timer;

		task_pause(timer_events ? PAUSE_EVENT : PAUSE_REST, "a timer's time comes", &no_timer);
		timer_events -= !!timer_events;
		timer = container_of(timers.first, struct hrtimer, node);
		clock_ns = max(clock_ns, timer->node.expires);
		stop_timer(timer);
		timer->ringing = true;
		if (timer->function(timer) == HRTIMER_RESTART)
			shim_start_timer(timer, timer->node.expires);
		task_pause(PAUSE_STEP, "the timer returns", NULL);
		timer->ringing = false;
	}
}

/* There is one semaphore, and so one piece of work. */
static struct work_struct *queued_work;
static bool no_work = true;

bool shim_queue_work(struct work_struct *work)
{
	queued_work = work;
	return __atomic_exchange_n(&no_work, false, 0);
}

void shim_run_work(void)
{
	if (!__atomic_exchange_n(&no_work, true, 0))
		queued_work->function(queued_work);
}

static void do_work(void)
{
	for (;;) {
		task_pause(PAUSE_REST, "work begins", &no_work);
		shim_run_work();
	}
}

void shim_start_tasks(int worker, int timer, int events)
{
	timer_events = events;
	task_start(worker, do_work);
	task_start(timer, ring_timers);
}
