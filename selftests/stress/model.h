/* SPDX-License-Identifier: GPL-2.0-only */
/* What the steps of the model test share. */
#ifndef STRESS_MODEL_H
#define STRESS_MODEL_H

#include "events.h"
#include "model_agent.h"

#define REQUESTS	3	/* polled ones, for each agent */
#define RATE_PERIOD	(365 * DAY)

/* Each sequence uses only some options, so that no option's refusals hide another's work. */
enum option {
	SLOTS		= 1 << 0,
	WANTS		= 1 << 1,
	PRIORITIES	= 1 << 2,
	ORDERS		= 1 << 3,
	PER_USER	= 1 << 4,
	RATE		= 1 << 5,
	MAX_HOLD	= 1 << 6,
	INHERIT		= 1 << 7,
	KEEP		= 1 << 8,
	WATCH		= 1 << 9,
	CACHE		= 1 << 10,
	GATES		= 1 << 11,
	LARGE		= 1 << 12,
	SIZES		= 1 << 13,
	DRAINS		= 1 << 14,
	ROTATE		= 1 << 15,
};

/* A request by one agent, for itself or for another */
struct request {
	bool open;
	int fd;			/* in the agent, if polled */
	struct ref_wish wish;
	struct ref_ticket ticket;
};

/* One sequence of steps on one semaphore. A descriptor of 0 is none. */
struct sequence {
	unsigned int options;
	struct ref ref;
	int sem, watch, sharers[REF_SHARERS];
	struct totals totals;
	struct request blocking[AGENTS], polled[AGENTS][REQUESTS];
	int pidfds[AGENTS][AGENTS];	/* the first's of the second */
	bool events_unsure;		/* the last step's may differ from run to run */
	bool ages_unsure;		/* a word has been used since the last query */
};

struct counts {
	unsigned long waits, exits, restarts, adoptions, opens, deferred, word_steps, events, boosts;
	unsigned long parts, drains;
};

extern struct sequence now;
extern struct counts counts;
extern struct agent *agents;

/* With LARGE, @units of which eight are the largest limit, and now and then one permit off */
static inline unsigned int sized(unsigned int units)
{
	if (!(now.options & LARGE) || !units)
		return units;
	return units * (KSEM_LIMIT_MAX / 8) + (one_in(4) ? below(3) - 1 : 0);
}

static inline long agent_ioctl(int agent, int fd, unsigned long call, const void *argument)
{
	return agent_call(&agents[agent], SYS_ioctl, fd, call, (long)argument);
}

static inline void agent_close(int agent, int fd)
{
	EXPECT(0, agent_call(&agents[agent], SYS_close, fd, 0, 0));
}

/* Each step returns false, having done nothing, if it cannot be taken now. */

/* model_acquire.c */
bool step_block(int agent);
bool step_try(int agent);
bool step_try_by_value(int agent);
bool step_polled(int agent);
bool step_signal(int agent);
bool step_prioritize(int agent);
/* Let every blocking call that the reference has decided return. */
void settle(void);
struct ref_wish plain_wish(int agent, unsigned int permits);
int pick_process(int agent);
int pidfd_of(int agent, int process);

/* model_release.c */
bool step_release(int agent);
bool step_word(int agent);
bool step_keep(int agent);
bool step_open(int agent);
bool step_adopt(int agent);
bool step_exit(int agent);

/* model_manage.c */
bool step_set(int agent);
bool step_drain(int agent);
bool step_revoke(int agent);
bool step_remove(int agent);
bool step_watch(int agent);
void new_semaphore(void);
/* Mostly the id of an entry from @first on; now and then a stale one */
uint64_t pick_id(int first);

/* model_climb.c */
void climb_to_the_bounds(void);

#endif
