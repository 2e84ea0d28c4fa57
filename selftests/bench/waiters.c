// SPDX-License-Identifier: GPL-2.0-only
/* How a hand-off grows with the queue. Each waiter is a process of another user. */
#include "contest.h"
#include "measure.h"
#include "peers.h"
#include "pool.h"
#include "scratch.h"

/* Where most waiters are blocked, these compete: one holds the permit, and the others wait. */
#define COMPETITORS 5

enum obstacle { NONE, CAP, ONE_LABEL, OWN_LABEL, OBSTACLES };

static const char * const obstacle_words[] = {
	[NONE] = "",
	[CAP] = ", most at their user's cap",
	[ONE_LABEL] = ", most for one busy label",
	[OWN_LABEL] = ", most for a busy label each",
};

static const char * const order_words[] = {
	[KSEM_ORDER_FIFO] = "fifo",
	[KSEM_ORDER_FAIR] = "fair",
	[KSEM_ORDER_ANY] = "any",
};

static const unsigned int lengths[] = { 10, MAX_CONTESTANTS - 1 };

static struct queue {
	char name[32], subject[64];
	struct lock lock;
	enum obstacle obstacle;
	unsigned int competitors, blocked;
} queues[(OBSTACLES * ARRAY_SIZE(order_words) + 1) * ARRAY_SIZE(lengths)], *queues_end = queues;

static struct queue *add_queue(const char *kind, enum obstacle obstacle, unsigned int waiters)
{
	struct queue *queue = queues_end++;

	snprintf(queue->name, sizeof(queue->name), "waiters-%u", waiters);
	snprintf(queue->subject, sizeof(queue->subject), "%s%s", kind, obstacle_words[obstacle]);
	queue->obstacle = obstacle;
	queue->competitors = obstacle == NONE ? 1 + waiters : COMPETITORS;
	queue->blocked = 1 + waiters - queue->competitors;
	return queue;
}

/* Leaves one permit for the competitors, once the blocked workers have taken theirs. */
static struct lock make_lock(const struct queue *queue, unsigned int order)
{
	struct ksem_config config = { .set = KSEM_CONFIG_ORDER, .order = order };
	unsigned int busy = queue->obstacle == ONE_LABEL ? 1 : queue->blocked;
	struct lock lock;

	if (queue->obstacle == NONE || queue->obstacle == CAP) {
		config.set |= KSEM_CONFIG_LIMIT;
		config.limit = 1 + queue->blocked;
		if (queue->obstacle == CAP) {
			config.set |= KSEM_CONFIG_PER_USER;
			config.per_user = 1;
		}
		return ksem_lock(&config);
	}
	config.set |= KSEM_CONFIG_SLOTS;
	config.slots = numbered_labels(0, busy + 1);
	lock = ksem_lock(&config);
	free((char *)config.slots);
	return lock;
}

/* The requests are polled ones, so that one process can wait in all the queues. */
static void get_blocked(UNUSED void *shared, unsigned int worker)
{
	unsigned int index = worker - COMPETITORS;

	for (struct queue *queue = queues; queue < queues_end; queue++) {
		bool one_label = queue->obstacle == ONE_LABEL;
		struct ksem_options options = { 0 };
		char label[16];

		if (index >= queue->blocked)
			continue;
		if (queue->obstacle != CAP) {
			snprintf(label, sizeof(label), "%04u", one_label ? 0 : index);
			options = (struct ksem_options){ KSEM_WANTS, .wants = label };
		}
		if (!one_label || !index)
			MUST(ksem_acquire_with(queue->lock.handle.ksem, 1, &options, NULL, 0));
		MUST(ksem_request(queue->lock.handle.ksem, 1, &options));
	}
}

static void report_queue(const struct queue *queue)
{
	unsigned int grants = queue->blocked ? 300 : 1000;

	report(queue->name, queue->subject, "ns",
	       hold_contest(&queue->lock, queue->competitors, grants, false).grant_ns);
	if (queue->blocked && count_waiters(queue->lock.handle.ksem) != queue->blocked)
		errx(1, "%s: not all stayed blocked", queue->subject);
}

MEASURE(waiters)
{
	struct lock sysv = new_lock(&sysv_peer, 1);

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		add_queue(sysv_peer.name, NONE, lengths[i])->lock = sysv;
	for (enum obstacle obstacle = NONE; obstacle < OBSTACLES; obstacle++) {
		for (unsigned int order = 0; order < ARRAY_SIZE(order_words); order++) {
			for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
				struct queue *queue;

				queue = add_queue(order_words[order], obstacle, lengths[i]);
				queue->lock = make_lock(queue, order);
				/* The library would take turns, and hardly ever queue. */
				if (order == KSEM_ORDER_ANY && obstacle == NONE)
					queue->lock = by_ioctls(queue->lock.handle.ksem);
			}
		}
	}
	contest_prepare(MAX_CONTESTANTS);
	/* The first takes the label that the others are to find busy. */
	pool_start(get_blocked, COMPETITORS, 1);
	pool_wait();
	pool_start(get_blocked, COMPETITORS + 1, MAX_CONTESTANTS - COMPETITORS - 1);
	pool_wait();
	for_each_round(ROUNDS) {
		for (struct queue *queue = queues; queue < queues_end; queue++)
			report_queue(queue);
	}
	pool_destroy();
}
