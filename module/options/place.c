// SPDX-License-Identifier: GPL-2.0-only
/*
 * Saved places. A restarted system call looks like a new one, so a thread that is interrupted
 * leaves a note of its request, and its next request takes that up if it looks like the restart.
 * Meanwhile the request is out of the queue and holds up nobody.
 *
 * A place is in the holder of the thread's own process, for whomever the thread was acquiring,
 * since that is the process whose exit ends it.
 */
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include "core/core.h"
#include "options/place.h"

/* More CPU time than this is not a signal handler on its way back to the call. */
#define KSEM_PLACE_RUNTIME_NS	NSEC_PER_SEC

/**
 * struct ksem_place - an interrupted request
 * @node: in ksem_holder_options.places
 * @thread: who made it; a reference
 * @frame: that thread's user stack pointer
 * @runtime_ns: its CPU time when it was interrupted
 * @permits: as asked for
 * @asked_priority: as asked for
 * @priority: as it had become
 * @id: and the rest as they were in the request
 * @since: likewise
 * @queued_ns: likewise
 * @passed_ns: likewise
 */
struct ksem_place {
	struct rb_node node;
	struct pid *thread;
	unsigned long frame;
	u64 runtime_ns;
	u32 permits;
	s16 asked_priority, priority;
	u64 id, since, queued_ns, passed_ns;
};

/* Will the current system call be restarted if it returns -ERESTARTSYS now? */
static bool ksem_place_wanted(void)
{
	/* Only the current task could replace it. */
	struct sighand_struct *sighand = rcu_dereference_protected(current->sighand, true);
	bool restarts = true;
	sigset_t pending;
	int signal;

	if (current->flags & PF_KTHREAD || fatal_signal_pending(current))
		return false;
	spin_lock_irq(&sighand->siglock);
	sigorsets(&pending, &current->pending.signal, &current->signal->shared_pending.signal);
	sigandnsets(&pending, &pending, &current->blocked);
	for (signal = 1; restarts && signal <= _NSIG; signal++) {
		const struct sigaction *action = &sighand->action[signal - 1].sa;

		restarts = !sigismember(&pending, signal) || action->sa_flags & SA_RESTART ||
			   action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN;
	}
	spin_unlock_irq(&sighand->siglock);
	return restarts;
}

static u64 ksem_place_runtime(void)
{
	/* The scheduler may add to it at any time, and either value will do. */
	return data_race(current->se.sum_exec_runtime);
}

static int ksem_place_match(const void *thread, const struct rb_node *node)
{
	const void *other = rb_entry(node, struct ksem_place, node)->thread;

	return (thread > other) - (thread < other);
}

static bool ksem_place_less(struct rb_node *a, const struct rb_node *b)
{
	return ksem_place_match(rb_entry(a, struct ksem_place, node)->thread, b) < 0;
}

static struct ksem_place *ksem_place_find(struct ksem_holder *holder)
{
	return rb_entry_safe(rb_find(task_pid(current), &holder->opt.places, ksem_place_match),
			     struct ksem_place, node);
}

static void ksem_place_free(struct ksem_holder *holder, struct ksem_place *place)
{
	rb_erase(&place->node, &holder->opt.places);
	holder->pins--;
	holder->opt.nr_places--;
	holder->sem->options->nr_places--;
	ksem_options_changed(holder->sem);
	put_pid(place->thread);
	kfree(place);
}

static void ksem_place_prune(struct ksem_holder *holder)
{
	struct rb_node *node, *next;
	struct ksem_place *place;

	for (node = rb_first(&holder->opt.places); node; node = next) {
		next = rb_next(node);
		place = rb_entry(node, struct ksem_place, node);
		if (!pid_has_task(place->thread, PIDTYPE_PID))
			ksem_place_free(holder, place);
	}
}

/* Add @place for the current thread's @request to @holder, which is the current process's. */
static void ksem_place_add(struct ksem_holder *holder, struct ksem_place *place,
			   const struct ksem_request *request, const struct ksem_ask *ask)
{
	*place = (struct ksem_place){
		.thread = get_pid(task_pid(current)),
		.frame = user_stack_pointer(current_pt_regs()),
		.runtime_ns = ksem_place_runtime(),
		.permits = ask->permits,
		.asked_priority = ask->opt.priority,
		.priority = request->opt.waiter.priority,
		.id = request->hold.id,
		.since = request->hold.since,
		.queued_ns = request->queued_ns,
		.passed_ns = request->opt.waiter.passed_ns,
	};
	/* Nothing tells of a thread's exit. This leaves at most two places for each live one. */
	if (holder->opt.nr_places >= 2 * get_nr_threads(current))
		ksem_place_prune(holder);
	rb_add(&place->node, &holder->opt.places, ksem_place_less);
	holder->pins++;
	holder->opt.nr_places++;
	holder->sem->options->nr_places++;
	ksem_options_changed(holder->sem);
}

/* With no memory for its place, the restarted call starts at the back. */
bool ksem_options_interrupt(struct ksem_request *request, const struct ksem_ask *ask)
{
	struct ksem_sem *sem = request->hold.holder->sem;
	struct ksem_holder *own;
	struct ksem_place *place;

	if (!ksem_place_wanted())
		return false;
	ksem_queue_suspend(request, -ERESTARTSYS);
	ksem_unlock(sem);
	place = kmalloc(sizeof(*place), GFP_KERNEL_ACCOUNT);
	ksem_lock(sem);
	own = place && !ksem_options_need(sem) ? ksem_holder_get(sem, task_tgid(current)) : NULL;
	if (IS_ERR_OR_NULL(own)) {
		kfree(place);
		return true;
	}
	ksem_place_add(own, place, request, ask);
	if (sem->removed)
		ksem_place_free(own, place);
	ksem_holder_tidy(own);
	return true;
}

/* Give the current thread's place to its new @request if that is the restart, or drop it. */
void ksem_place_resume(struct ksem_request *request, const struct ksem_ask *ask)
{
	struct ksem_holder *holder = ksem_holder_find(request->hold.holder->sem, task_tgid(current));
	struct ksem_place *place = holder ? ksem_place_find(holder) : NULL;

	if (!place)
		return;
	if (place->permits == ask->permits && place->asked_priority == ask->opt.priority &&
	    place->frame == user_stack_pointer(current_pt_regs()) &&
	    ksem_place_runtime() - place->runtime_ns < KSEM_PLACE_RUNTIME_NS) {
		request->hold.id = place->id;
		request->hold.since = place->since;
		request->queued_ns = place->queued_ns;
		request->opt.waiter.priority = place->priority;
		request->opt.waiter.passed_ns = place->passed_ns;
	}
	ksem_place_free(holder, place);
	ksem_holder_tidy(holder);
}

/* The current thread has no need to ask again. */
void ksem_place_drop(struct ksem_holder *holder)
{
	struct ksem_place *place = ksem_place_find(holder);

	if (place)
		ksem_place_free(holder, place);
}

void ksem_place_drop_all(struct ksem_holder *holder)
{
	while (!RB_EMPTY_ROOT(&holder->opt.places))
		ksem_place_free(holder, rb_entry(holder->opt.places.rb_node, struct ksem_place, node));
}
