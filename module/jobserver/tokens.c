// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading, awaiting and writing tokens.
 *
 * A poll or a read that finds no token leaves a request in the queue, and its grant is offered
 * to that process for a time. Nothing tells that a client has stopped wanting one, so that time
 * is short. But a client that only tries cannot be woken, and tries next when one of its jobs
 * ends, so its offer stands for twice as long as that has lately taken.
 *
 * Clients give up at any error but EAGAIN and EINTR. So a request that fails, for want of memory,
 * for a full queue or because it was ended, looks like an empty FIFO, and is made again later.
 */
#include <linux/jiffies.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "jobserver/internal.h"

static unsigned int ksem_offer_ms = 100;
module_param_named(offer_ms, ksem_offer_ms, uint, 0644);
MODULE_PARM_DESC(offer_ms, "Milliseconds for which a jobserver's token waits to be read");

/* The longest offer, as a multiple of the shortest. */
#define KSEM_OFFER_RANGE	100

static unsigned long ksem_offer_time(void)
{
	return msecs_to_jiffies(clamp_val(READ_ONCE(ksem_offer_ms), 1, 60 * MSEC_PER_SEC)) + 1;
}

/* The jobserver */

static void ksem_jobserver_work(struct work_struct *work)
{
	struct ksem_jobserver *server = container_of(work, struct ksem_jobserver, work.work);
	struct ksem_reader *reader;
	struct rb_node *node, *next;

	ksem_lock(server->sem);
	for (node = rb_first(&server->readers); node; node = next) {
		next = rb_next(node);
		reader = ksem_reader_of(node);
		ksem_reader_settle(reader);
		if (reader->holder->dead)
			ksem_reader_free(reader);
		else if (reader->offers && time_before(jiffies, reader->offers_end))
			ksem_jobserver_schedule(server, reader->offers_end);
		else if (reader->offers)
			ksem_reader_end_offers(reader);
		cond_resched();
	}
	ksem_balance_pass(server->sem, NULL);
	ksem_unlock(server->sem);
	/* For the pollers whose requests have failed. */
	wake_up_all(&server->wait);
}

static int ksem_jobserver_check(struct ksem_sem *sem, int priority)
{
	if (sem->removed)
		return -EIDRM;
	if (sem->unowned || ksem_sem_slots(sem))
		return -EINVAL;
	if (priority > 0 && ksem_access_prioritize(sem))
		return -EPERM;
	return ksem_sem_check_refs(sem, true);
}

struct ksem_jobserver *ksem_jobserver_new(struct ksem_sem *sem, int priority, const char *note)
{
	size_t note_size = strlen(note) + 1;
	struct ksem_jobserver *server;
	int err;

	ksem_lock(sem);
	err = ksem_jobserver_check(sem, priority);
	ksem_unlock(sem);
	if (err)
		return ERR_PTR(err);
	server = kzalloc(struct_size(server, note, note_size), GFP_KERNEL_ACCOUNT);
	if (!server)
		return ERR_PTR(-ENOMEM);
	server->sem = ksem_sem_get(sem);
	server->priority = priority;
	memcpy(server->note, note, note_size);
	init_waitqueue_head(&server->wait);
	INIT_DELAYED_WORK(&server->work, ksem_jobserver_work);
	return server;
}

/* Nobody can write any more, so all its tokens return. */
void ksem_jobserver_free(struct ksem_jobserver *server)
{
	ksem_lock(server->sem);
	while (!RB_EMPTY_ROOT(&server->readers)) {
		ksem_reader_free(rb_entry(server->readers.rb_node, struct ksem_reader, node));
		cond_resched();
	}
	ksem_unlock(server->sem);
	cancel_delayed_work_sync(&server->work);
	ksem_sem_put(server->sem);
	kfree(server);
}

/* Reading */

/* Get @reader an offer, or else a place in the queue. */
static int ksem_tokens_seek(struct ksem_reader *reader)
{
	struct ksem_sem *sem = reader->server->sem;
	int err;

	ksem_reader_settle(reader);
	err = reader->offers ? 0 : ksem_reader_ask(reader);
	if (!reader->offers && ksem_reader_queued(reader) && ksem_balance_reclaim(reader)) {
		ksem_balance_pass(sem, reader);
		ksem_queue_advance(sem);
	}
	ksem_reader_settle(reader);
	reader->wanting = !reader->offers;
	return err;
}

/* Turn an offer into a token. */
static bool ksem_tokens_accept(struct ksem_reader *reader)
{
	ksem_reader_settle(reader);
	if (!reader->offers)
		return false;
	reader->offers--;
	return true;
}

/* The pace falls with time and not with each try, since tries come in bursts. */
static void ksem_tokens_note_try(struct ksem_reader *reader)
{
	unsigned long shortest = ksem_offer_time(), now = jiffies;
	unsigned long gap = min(now - reader->tried, shortest * KSEM_OFFER_RANGE / 2);

	reader->pace = max(gap, reader->pace - min(reader->pace, gap / 4));
	reader->tried = now;
	reader->trying = true;
	reader->offer_time = max(shortest, 2 * reader->pace);
}

static bool ksem_tokens_take(struct ksem_reader *reader)
{
	struct ksem_sem *sem = reader->server->sem;

	if (ksem_tokens_accept(reader))
		return true;
	if (!sem->nr_waiters && ksem_sem_free(sem) && !ksem_reader_acquire(reader, KSEM_NO_WAIT))
		return true;
	ksem_tokens_note_try(reader);
	ksem_tokens_seek(reader);
	return ksem_tokens_accept(reader);
}

/* Take a token for the current process, or return -EAGAIN. */
int ksem_tokens_try(struct ksem_jobserver *server)
{
	struct ksem_reader *reader;
	bool taken = false;

	ksem_lock(server->sem);
	reader = ksem_reader_get(server);
	if (!IS_ERR(reader)) {
		taken = ksem_tokens_take(reader);
		reader->wanting = !taken;
	}
	ksem_unlock(server->sem);
	return taken ? 0 : -EAGAIN;
}

static int ksem_tokens_wait_once(struct ksem_jobserver *server)
{
	struct ksem_reader *reader = ksem_reader_get(server);

	if (IS_ERR(reader))
		return PTR_ERR(reader);
	reader->wanting = false;
	if (ksem_tokens_accept(reader))
		return 0;
	ksem_reader_stop_asking(reader);
	ksem_balance_reclaim(reader);
	return ksem_reader_acquire(reader, KSEM_FOREVER);
}

/* Wait for a token for the current process. Returns 0 or -ERESTARTSYS. */
int ksem_tokens_wait(struct ksem_jobserver *server)
{
	int err;

	for (;;) {
		ksem_lock(server->sem);
		err = ksem_tokens_wait_once(server);
		ksem_unlock(server->sem);
		if (!err || err == -ERESTARTSYS)
			return err;
		schedule_timeout_interruptible(err == -EIDRM ? MAX_SCHEDULE_TIMEOUT : ksem_offer_time());
		if (signal_pending(current))
			return -ERESTARTSYS;
	}
}

/* Has the current process an offer? If not, the jobserver's wait queue is woken when it may have. */
bool ksem_tokens_poll(struct ksem_jobserver *server)
{
	struct ksem_reader *reader;
	bool offered = false;
	int err;

	ksem_lock(server->sem);
	reader = ksem_reader_get(server);
	err = PTR_ERR_OR_ZERO(reader);
	if (!err) {
		reader->trying = false;
		reader->offer_time = ksem_offer_time();
		err = ksem_tokens_seek(reader);
		offered = reader->offers;
	}
	if (err && !server->sem->removed)
		ksem_jobserver_schedule(server, jiffies + ksem_offer_time());
	ksem_unlock(server->sem);
	return offered;
}

/* The permits that nobody waits for, as far as the current user could have them. */
static u32 ksem_tokens_spare(struct ksem_sem *sem, const struct ksem_holder *holder)
{
	u32 cap = sem->options ? sem->options->policy.per_user : KSEM_UNLIMITED;

	if (sem->removed || sem->nr_waiters || ksem_sem_slots(sem))
		return 0;
	return min_t(u32, ksem_sem_free(sem), cap - min_t(u64, cap, holder ? holder->user->held : 0));
}

/* About how many tokens the current process could read now. */
u32 ksem_tokens_count(struct ksem_jobserver *server)
{
	struct ksem_sem *sem = server->sem;
	struct ksem_reader *reader;
	u32 count;

	ksem_lock(sem);
	ksem_cache_recall_all(sem);
	reader = ksem_reader_find(server);
	count = ksem_tokens_spare(sem, ksem_holder_find(sem, task_tgid(current)));
	if (reader)
		count += reader->offers + ksem_reader_granted(reader);
	ksem_unlock(sem);
	return count;
}

/* Writing */

/*
 * A client that wants a token looks again just after it has written one. So it must be in the
 * queue by then, beside the one offer that it may have, or it could never gain on others.
 */
static void ksem_tokens_before_write(struct ksem_reader *writer)
{
	struct ksem_jobserver *server = writer->server;

	ksem_reader_settle(writer);
	writer->offer_time = ksem_offer_time();
	if (writer->offers) {
		writer->offers_end = jiffies + writer->offer_time;
		ksem_jobserver_schedule(server, writer->offers_end);
	}
	if (writer->offers < 2 && server->sem->nr_waiters)
		ksem_reader_ask(writer);
}

/* Return up to @count of the tokens that @reader has read. Returns how many. */
static u32 ksem_tokens_give(struct ksem_reader *reader, size_t count)
{
	u32 tokens = min_t(size_t, count, reader->held - reader->offers);

	ksem_reader_return(reader, tokens, KSEM_REASON_RELEASE);
	return tokens;
}

/* Count up to @count bytes as tokens that have returned already. Returns how many. */
static size_t ksem_tokens_write_off(struct ksem_jobserver *server, u64 count)
{
	count = min(count, server->unwritten);
	server->unwritten -= count;
	return count;
}

/*
 * The current process has written @count bytes. Beyond its own tokens they return those of other
 * readers, since the protocol lets any process write what another has read. What is left is dropped.
 *
 * A token whose reader has exited is back already, and its byte must not return another. If one
 * has done so by mistake, the reader that lost it makes up for that with its own next write.
 */
void ksem_tokens_return(struct ksem_jobserver *server, size_t count)
{
	struct ksem_reader *writer, *reader;
	size_t tokens;

	ksem_lock(server->sem);
	writer = ksem_reader_find(server);
	if (writer) {
		if (writer->wanting)
			ksem_tokens_before_write(writer);
		tokens = ksem_tokens_write_off(server, min_t(u64, count, writer->taken));
		writer->taken -= tokens;
		count -= tokens;
		count -= ksem_tokens_give(writer, count);
		writer->taken -= min_t(u64, count, writer->taken);
	}
	if (count) {
		count -= ksem_tokens_write_off(server, count);
		ksem_for_each_reader(reader, server) {
			tokens = ksem_tokens_give(reader, count);
			reader->taken += tokens;
			count -= tokens;
			if (!count)
				break;
			cond_resched();
		}
	}
	ksem_balance_pass(server->sem, writer);
	ksem_unlock(server->sem);
}
