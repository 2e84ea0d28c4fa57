// SPDX-License-Identifier: GPL-2.0-only
/*
 * One process's tokens, offers and requests.
 *
 * Clients read and write on different descriptors and threads, so all is counted by process. A
 * reader is freed only after its process's exit or the last close, so the current process's stays
 * while the lock is dropped.
 */
#include <linux/jiffies.h>
#include <linux/slab.h>

#include "jobserver/internal.h"

/* Have the jobserver's work run by @due. */
void ksem_jobserver_schedule(struct ksem_jobserver *server, unsigned long due)
{
	lockdep_assert_held(&server->sem->lock);
	if (delayed_work_pending(&server->work) && time_before_eq(server->work_due, due))
		return;
	server->work_due = due;
	mod_delayed_work(system_power_efficient_wq, &server->work, max_t(long, due - jiffies, 0));
}

/* The process has exited, or its hold was revoked. The core has returned the permits. */
static void ksem_reader_account_ended(struct ksem_reader *reader)
{
	struct ksem_jobserver *server = reader->server;
	u32 tokens = reader->held - reader->offers;

	server->unwritten += tokens;
	server->held -= reader->held;
	reader->taken += tokens;
	reader->held = 0;
	reader->offers = 0;
	/* After a revoke it may read more, and its exit must still come here. */
	reader->account.request.result = 0;
	ksem_jobserver_schedule(server, jiffies);
}

/* A decision has a key, and is made under the lock. The wake-up for a pending exit has neither. */
static int ksem_reader_decided(struct wait_queue_entry *entry, unsigned int mode, int flags,
			       void *key)
{
	struct ksem_reader *reader = container_of(entry, struct ksem_reader, on_decided);

	if (key && reader->account.request.result) {
		ksem_reader_account_ended(reader);
	} else if (key && ksem_reader_granted(reader)) {
		reader->offers_end = jiffies + reader->offer_time;
		ksem_jobserver_schedule(reader->server, reader->offers_end);
	}
	wake_up_all(&reader->server->wait);
	return 0;
}

static int ksem_reader_match(const void *pid, const struct rb_node *node)
{
	const void *other = rb_entry(node, struct ksem_reader, node)->holder->pid;

	return (pid > other) - (pid < other);
}

static bool ksem_reader_less(struct rb_node *a, const struct rb_node *b)
{
	return ksem_reader_match(rb_entry(a, struct ksem_reader, node)->holder->pid, b) < 0;
}

/* The current process's reader, or NULL. */
struct ksem_reader *ksem_reader_find(struct ksem_jobserver *server)
{
	lockdep_assert_held(&server->sem->lock);
	return ksem_reader_of(rb_find(task_tgid(current), &server->readers, ksem_reader_match));
}

static void ksem_reader_attach(struct ksem_reader *reader, struct ksem_jobserver *server,
			       struct ksem_holder *holder)
{
	struct ksem_ask ask = { .flags = KSEM_WHO_JOBSERVER, .poll = &reader->decided };

	/* So that ksem_sem_check_refs() counts it. */
	ksem_sem_get(server->sem);
	reader->server = server;
	reader->holder = holder;
	reader->tried = jiffies;
	init_waitqueue_head(&reader->decided);
	init_waitqueue_func_entry(&reader->on_decided, ksem_reader_decided);
	add_wait_queue(&reader->decided, &reader->on_decided);
	ksem_request_init(&reader->account.request, holder, &ask);
	reader->account.request.result = 0;
	reader->account.reader = reader;
	reader->standing.request.result = KSEM_FINISHED;
	rb_add(&reader->node, &server->readers, ksem_reader_less);
}

static noinline struct ksem_reader *ksem_reader_add(struct ksem_jobserver *server)
{
	struct ksem_sem *sem = server->sem;
	struct ksem_reader *reader, *fresh;
	struct ksem_holder *holder;

	ksem_unlock(sem);
	fresh = kzalloc(sizeof(*fresh), GFP_KERNEL_ACCOUNT);
	ksem_lock(sem);
	holder = fresh ? ksem_holder_get(sem, task_tgid(current)) : ERR_PTR(-ENOMEM);
	if (IS_ERR(holder)) {
		kfree(fresh);
		return ERR_CAST(holder);
	}
	reader = ksem_reader_find(server) ?: ERR_PTR(ksem_sem_check_refs(sem, true));
	if (!reader) {
		ksem_reader_attach(fresh, server, holder);
		return fresh;
	}
	kfree(fresh);
	ksem_holder_tidy(holder);
	return reader;
}

/* Find or make the current process's reader. */
struct ksem_reader *ksem_reader_get(struct ksem_jobserver *server)
{
	return ksem_reader_find(server) ?: ksem_reader_add(server);
}

void ksem_reader_free(struct ksem_reader *reader)
{
	struct ksem_jobserver *server = reader->server;

	remove_wait_queue(&reader->decided, &reader->on_decided);
	rb_erase(&reader->node, &server->readers);
	ksem_reader_stop_asking(reader);
	ksem_reader_return(reader, reader->held, KSEM_REASON_CLOSE);
	ksem_request_finish(&reader->account.request);
	/* The jobserver has its own reference. */
	refcount_dec(&server->sem->refs);
	kfree(reader);
}

/* Ask for one permit with the zeroed @token, which must be finished whatever the result. */
static int ksem_reader_request(struct ksem_reader *reader, struct ksem_token_request *token,
			       ktime_t deadline, struct wait_queue_head *poll)
{
	const struct ksem_jobserver *server = reader->server;
	struct ksem_sem *sem = server->sem;
	struct ksem_ask ask = {
		.permits = 1,
		.flags = KSEM_WHO_JOBSERVER,
		.deadline = deadline,
		.poll = poll,
		.opt.priority = server->priority,
	};

	/* This cannot be throttled, and a request does as well without its note. */
	if (*server->note)
		ask.note = kstrdup(server->note, GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN);
	token->reader = reader;
	ksem_request_init(&token->request, reader->holder, &ask);
	if (ksem_sem_slots(sem))
		return -ENXIO;
	/* For ksem_balance_pass(), which without them leaves the order of arrival. */
	if (sem->nr_waiters)
		ksem_options_need(sem);
	return ksem_request_run(&token->request, &ask);
}

/* Move the permit of the granted @request to the account. A byte could not carry a label. */
static int ksem_reader_collect(struct ksem_reader *reader, struct ksem_request *request)
{
	if (request->hold.opt.uses.nr)
		return -ENXIO;
	ksem_hold_merge(&reader->account.request.hold, &request->hold);
	request->result = KSEM_FINISHED;
	reader->held++;
	reader->server->held++;
	return 0;
}

/* A whole request for a token, which waits as any acquire does. */
int ksem_reader_acquire(struct ksem_reader *reader, ktime_t deadline)
{
	struct ksem_token_request token = {};
	int err;

	err = ksem_reader_request(reader, &token, deadline, NULL) ?:
	      ksem_reader_collect(reader, &token.request);
	ksem_request_finish(&token.request);
	return err;
}

/* Make the standing request of the settled @reader, unless it has one. */
int ksem_reader_ask(struct ksem_reader *reader)
{
	struct ksem_token_request *standing = &reader->standing;
	int err;

	if (standing->request.hold.holder)
		return 0;
	memset(standing, 0, sizeof(*standing));
	err = ksem_reader_request(reader, standing, KSEM_FOREVER, &reader->decided);
	if (!err || err == KSEM_WAITING)
		return 0;
	ksem_request_finish(&standing->request);
	return err;
}

/*
 * Give up the standing request. One that has a holder but is "finished" is left alone: another
 * thread is making it, and has dropped the lock.
 */
void ksem_reader_stop_asking(struct ksem_reader *reader)
{
	if (reader->standing.request.result != KSEM_FINISHED)
		ksem_request_finish(&reader->standing.request);
}

/* Be done with the standing request if it has been decided. A grant becomes one of the offers. */
void ksem_reader_settle(struct ksem_reader *reader)
{
	struct ksem_request *standing = &reader->standing.request;

	if (standing->result == KSEM_FINISHED || standing->result == KSEM_WAITING)
		return;
	if (!standing->result && !ksem_reader_collect(reader, standing))
		reader->offers++;
	ksem_request_finish(standing);
}

void ksem_reader_return(struct ksem_reader *reader, u32 permits, enum ksem_reason reason)
{
	if (!permits)
		return;
	reader->held -= permits;
	reader->server->held -= permits;
	ksem_hold_return(&reader->account.request.hold, permits, NULL, reason);
}

/* Take back what it has not read. It is offered no more until it looks again. */
void ksem_reader_end_offers(struct ksem_reader *reader)
{
	ksem_reader_stop_asking(reader);
	ksem_reader_return(reader, reader->offers, KSEM_REASON_CANCEL);
	reader->offers = 0;
}
