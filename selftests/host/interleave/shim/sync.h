/* SPDX-License-Identifier: GPL-2.0-only */
/* Atomics, locks, sleeps, timers and work. Others may run before each. */

#define STEP(what) task_pause(PAUSE_STEP, AT(what), NULL)
/* The module's static words are parameters and counts of watchers, which never change here. */
#define STEP_ON(address, what) (state_is_static(address) ? (void)0 : STEP(what))

#undef READ_ONCE
#undef WRITE_ONCE
#undef RB_EMPTY_ROOT
#define RB_EMPTY_ROOT(root) (!(root)->rb_node)
#define READ_ONCE(word) ({ STEP_ON(&(word), "read"); (word); })
#define WRITE_ONCE(word, value) ({ STEP_ON(&(word), "write"); (word) = (value); })
#define smp_load_acquire(word) READ_ONCE(*(word))
#define smp_store_release(word, value) WRITE_ONCE(*(word), value)

#define ATOMIC(atomic, change) ({ STEP_ON(atomic, "atomic"); (atomic)->counter change; })
#define ATOMIC_INIT(value) { value }
#define ATOMIC64_INIT(value) { value }
typedef struct { s64 counter; } atomic64_t;
#define atomic_read(atomic) ATOMIC(atomic, + 0)
#define atomic_set(atomic, value) ATOMIC(atomic, = (value))
#define atomic_add(value, atomic) ATOMIC(atomic, += (value))
#define atomic_inc(atomic) atomic_add(1, atomic)
#define atomic_dec(atomic) atomic_add(-1, atomic)
#define atomic64_add_return atomic_add
#define atomic_try_cmpxchg(atomic, old, value) (STEP("compare and swap"),	\
	__atomic_compare_exchange_n(&(atomic)->counter, old, value, false, 0, 0))
#define atomic64_xchg(word, value) (STEP("exchange"), __atomic_exchange_n((u64 *)(word), value, 0))

typedef atomic_t refcount_t;
#define refcount_set(refs, value) ((refs)->counter = (value))
#define refcount_read(refs) ((refs)->counter)
#define refcount_inc(refs) CHECK(atomic_inc(refs) > 1, AT("a reference from nothing"))
#define refcount_dec(refs) CHECK(atomic_dec(refs) > 0, AT("an unexpected last reference"))
#define refcount_dec_and_test(refs) (!atomic_dec(refs))

/* Every task has a processor of its own, and memory is sequentially consistent. */
#define smp_mb__after_atomic() ((void)0)
#define cond_resched() ((void)0)
#define preempt_disable() ((void)0)
#define preempt_enable() ((void)0)
#define preemptible() true
#define rcu_read_lock() ((void)0)
#define rcu_read_unlock() ((void)0)
#define list_add_tail_rcu(node, head) (STEP("list_add_tail_rcu"), list_add_tail(node, head))
#define list_for_each_entry_rcu(entry, head, member, lock) list_for_each_entry(entry, head, member)
#define rcu_dereference_protected(pointer, condition) (pointer)

/* One kind of lock serves for all. */
struct mutex {
	bool locked;
	char owner;
};

void shim_lock(struct mutex *lock, const char *what);
void shim_unlock(struct mutex *lock);

typedef struct mutex spinlock_t, raw_spinlock_t;
#define DEFINE_MUTEX(lock) struct mutex lock
#define DEFINE_RT_MUTEX DEFINE_MUTEX
#define mutex_init(lock) (*(lock) = (struct mutex){})
#define mutex_destroy(lock) CHECK(!(lock)->locked, AT("freeing a lock that is held"))
#define mutex_lock(lock) shim_lock(lock, AT("lock"))
#define mutex_unlock(lock) (shim_unlock(lock), STEP("after unlock"))
#define lockdep_assert_held(lock) \
	CHECK((lock)->locked && (lock)->owner == this_task, AT("a lock is not held"))
#define rt_mutex_lock mutex_lock
#define rt_mutex_unlock shim_unlock
#define spin_lock_init mutex_init
#define spin_lock mutex_lock
#define spin_lock_irq mutex_lock
#define spin_lock_irqsave(lock, flags) mutex_lock(lock)
#define spin_unlock shim_unlock
#define spin_unlock_irq shim_unlock
#define spin_unlock_irqrestore(lock, flags) shim_unlock(lock)
#define raw_spin_lock_init mutex_init
#define raw_spin_lock_irq mutex_lock
#define raw_spin_lock_irqsave spin_lock_irqsave
#define raw_spin_unlock_irq shim_unlock
#define raw_spin_unlock_irqrestore spin_unlock_irqrestore

struct semaphore {
	unsigned int count;
	struct list_head waiters;
};

void sema_init(struct semaphore *sem, int value);
int shim_down(struct semaphore *sem, bool interruptible);
void shim_up(struct semaphore *sem);
#define down(sem) (STEP("down"), shim_down(sem, false))
#define down_interruptible(sem) (STEP("down_interruptible"), shim_down(sem, true))
#define down_trylock(sem) (STEP("down_trylock"), (sem)->count ? (sem)->count--, 0 : 1)
#define up(sem) (STEP("up"), shim_up(sem))

struct wait_queue_entry {
	struct hlist_node node;
	int (*func)(struct wait_queue_entry *entry, unsigned int mode, int flags, void *key);
};

struct wait_queue_head {
	spinlock_t lock;
	struct hlist_head entries;
};

#define init_waitqueue_head(head) (*(head) = (struct wait_queue_head){})
#define init_waitqueue_func_entry(entry, function) ((entry)->func = (function))
#define wake_up_poll(head, events) wake_up_all(head)
void add_wait_queue(struct wait_queue_head *head, struct wait_queue_entry *entry);
void remove_wait_queue(struct wait_queue_head *head, struct wait_queue_entry *entry);
void wake_up_all(struct wait_queue_head *head);

/* The clock stands still, except that it goes forward to a timer that is about to ring. */
typedef s64 ktime_t;
extern ktime_t clock_ns;
#define KTIME_MAX INT64_MAX
#define MSEC_PER_SEC 1000L
#define NSEC_PER_USEC 1000L
#define NSEC_PER_MSEC 1000000L
#define NSEC_PER_SEC 1000000000L
#define TICK_NSEC NSEC_PER_MSEC
#define MAX_SCHEDULE_TIMEOUT LONG_MAX
#define ktime_get() clock_ns
#define ktime_get_ns() ((u64)clock_ns)
#define ktime_get_real_ns ktime_get_ns
#define ktime_add_safe(a, b) ((a) + (b))
#define get_jiffies_64() (ktime_get_ns() / TICK_NSEC)
#define jiffies64_to_nsecs(jiffies) ((jiffies) * TICK_NSEC)
#define timens_add_monotonic(offset) ((void)0)

struct timespec64 {
	s64 tv_sec, tv_nsec;
};

struct timerqueue_node {
	struct rb_node node;	/* only to be empty while it is not queued */
	struct timerqueue_node *next;
	ktime_t expires;
	bool queued;
};

struct timerqueue_head {
	struct timerqueue_node *first;
};

#define timerqueue_init_head(head) ((head)->first = NULL)
#define timerqueue_init(entry) ((entry)->queued = false, RB_CLEAR_NODE(&(entry)->node))
#define timerqueue_node_queued(node) ((node)->queued)
#define timerqueue_getnext(head) ((head)->first)
void timerqueue_add(struct timerqueue_head *head, struct timerqueue_node *node);
void timerqueue_del(struct timerqueue_head *head, struct timerqueue_node *node);

enum hrtimer_restart { HRTIMER_NORESTART, HRTIMER_RESTART };

struct hrtimer {
	struct timerqueue_node node;
	enum hrtimer_restart (*function)(struct hrtimer *timer);
	bool ringing;
};

void shim_start_timer(struct hrtimer *timer, ktime_t due);
#define hrtimer_add_expires_ns(timer, ns)	((timer)->node.expires += (ns))
int hrtimer_cancel(struct hrtimer *timer);
#define hrtimer_setup(timer, ring, clock, mode) (*(timer) = (struct hrtimer){ .function = ring })
#define hrtimer_setup_on_stack hrtimer_setup
#define hrtimer_start(timer, due, mode) (STEP("hrtimer_start"), shim_start_timer(timer, due))
#define hrtimer_set_expires(timer, due) ((timer)->node.expires = (due))
#define hrtimer_start_range_ns(timer, due, slack, mode) hrtimer_start(timer, due, mode)
#define destroy_hrtimer_on_stack(timer) \
	CHECK(!(timer)->node.queued && !(timer)->ringing, AT("a timer is still in use"))

struct work_struct;
typedef void (*work_func_t)(struct work_struct *work);

struct work_struct {
	work_func_t function;
};

bool shim_queue_work(struct work_struct *work);
void shim_run_work(void);
#define INIT_WORK(work, to_do) ((work)->function = (to_do))
#define alloc_workqueue(...) ((struct workqueue_struct *)1)
#define queue_work(queue, work) (STEP("queue_work"), shim_queue_work(work))
#define flush_workqueue(queue) shim_run_work()
#define destroy_workqueue flush_workqueue

void shim_start_tasks(int worker, int timer, int events);
bool shim_timer_is_due(void);
