/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A jobserver is a FIFO in the sense of GNU make, whose bytes are permits. A *token* is a permit
 * that a process has read from it, and an *offer* one that has been granted for it to read.
 * The semaphore's lock guards everything here that is not constant.
 */
#ifndef _KSEM_JOBSERVER_INTERNAL_H
#define _KSEM_JOBSERVER_INTERNAL_H

#include "core/core.h"

/**
 * struct ksem_jobserver - the FIFO of one build
 * @sem: constant; a reference
 * @priority: of its requests; constant
 * @readers: its ksem_readers, by struct pid
 * @held: the sum of theirs
 * @unwritten: tokens that an exit or a revoke has returned, and that somebody may yet write
 * @wait: for poll
 * @work: ends offers, and frees the readers that have exited
 * @work_due: in jiffies, while @work is pending
 * @note: for its requests, or ""; constant
 */
struct ksem_jobserver {
	struct ksem_sem *sem;
	s16 priority;
	struct rb_root readers;
	u32 held;
	u64 unwritten;
	struct wait_queue_head wait;
	struct delayed_work work;
	unsigned long work_due;
	char note[];
};

/* Every request that has KSEM_WHO_JOBSERVER is one of these. */
struct ksem_token_request {
	struct ksem_request request;
	struct ksem_reader *reader;
};

/**
 * struct ksem_reader - a process that has asked a jobserver for a token
 * @node: in ksem_jobserver.readers, until the process has exited or the jobserver ends
 * @server: the jobserver
 * @holder: the process
 * @account: its tokens and offers, as a grant that is never collected. So the core lists them, and
 *	ends them at an exit or a revoke, but they never join a hold that others may share or release.
 * @standing: waits in the queue after a poll or a read that could not wait; else has no holder
 * @held: the permits of @account, which its end does not clear
 * @offers: how many of those it has not read
 * @taken: tokens that it has read, and that were returned without its writing them
 * @wanting: it found no token when it last looked
 * @trying: it looked with a read, and so may not be waiting for a wake-up
 * @tried: jiffies when it last did so
 * @pace: the longest recent time between two such reads
 * @offer_time: how long its next offer will stand
 * @offers_end: jiffies when those that it has will end
 * @decided: woken by the core for @account and @standing
 * @on_decided: the one entry of that
 */
struct ksem_reader {
	struct rb_node node;
	struct ksem_jobserver *server;
	struct ksem_holder *holder;
	struct ksem_token_request account, standing;
	u32 held, offers;
	u64 taken;
	bool wanting, trying;
	unsigned long tried, pace, offer_time, offers_end;
	struct wait_queue_head decided;
	struct wait_queue_entry on_decided;
};

#define ksem_reader_of(rb)	rb_entry_safe(rb, struct ksem_reader, node)

#define ksem_for_each_reader(reader, server)					\
	for (reader = ksem_reader_of(rb_first(&(server)->readers)); reader;	\
	     reader = ksem_reader_of(rb_next(&reader->node)))

/* Has it an offer that ksem_reader_settle() has yet to move to its account? */
static inline bool ksem_reader_granted(const struct ksem_reader *reader)
{
	return !reader->standing.request.result;
}

static inline bool ksem_reader_queued(const struct ksem_reader *reader)
{
	return reader->standing.request.result == KSEM_WAITING;
}

/* reader.c: one process's tokens and requests. All need the lock; the first three may drop it. */

struct ksem_reader *ksem_reader_get(struct ksem_jobserver *server);
int ksem_reader_acquire(struct ksem_reader *reader, ktime_t deadline);
int ksem_reader_ask(struct ksem_reader *reader);
struct ksem_reader *ksem_reader_find(struct ksem_jobserver *server);
void ksem_reader_settle(struct ksem_reader *reader);
void ksem_reader_return(struct ksem_reader *reader, u32 permits, enum ksem_reason reason);
void ksem_reader_stop_asking(struct ksem_reader *reader);
void ksem_reader_end_offers(struct ksem_reader *reader);
void ksem_reader_free(struct ksem_reader *reader);
void ksem_jobserver_schedule(struct ksem_jobserver *server, unsigned long due);

/* balance.c: which reader gets the next token. Both need the lock. */

void ksem_balance_pass(struct ksem_sem *sem, const struct ksem_reader *writer);
bool ksem_balance_reclaim(const struct ksem_reader *reader);

/* tokens.c: what the FIFO's calls do. None is made with the lock. */

struct ksem_jobserver *ksem_jobserver_new(struct ksem_sem *sem, int priority, const char *note);
void ksem_jobserver_free(struct ksem_jobserver *server);
int ksem_tokens_try(struct ksem_jobserver *server);
int ksem_tokens_wait(struct ksem_jobserver *server);
bool ksem_tokens_poll(struct ksem_jobserver *server);
u32 ksem_tokens_count(struct ksem_jobserver *server);
void ksem_tokens_return(struct ksem_jobserver *server, size_t count);

#endif /* _KSEM_JOBSERVER_INTERNAL_H */
