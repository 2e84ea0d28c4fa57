/* SPDX-License-Identifier: GPL-2.0-only */
/* A semaphore as plain data. Users, labels and requests are small numbers. */
#ifndef SELFTESTS_POLICY_MODEL_H
#define SELFTESTS_POLICY_MODEL_H

#include <stdbool.h>
#include <stdint.h>

enum { LABELS = 6, USERS = 4, DRIVERS = USERS - 1, REQUESTS = 32, NONE = -1 };

#define PASS_NS 1000
#define WHOLE 65536	/* what a permit weighs, unless it is for a part */

struct request {
	enum { UNUSED, WAITING, HOLDING } state;
	int user, permits, priority, rt_priority;
	unsigned int wants;	/* a bit for each label; 0 for any */
	int with;		/* or NONE */
	bool distinct;		/* always, with a need */
	bool repair;		/* the owner asked for one slot while that was drained */
	uint64_t need;		/* or 0 */
	uint64_t arrival, passed_ns;
	int on[LABELS];		/* its granted permits on each label */
	int discount[LABELS];	/* how much less than WHOLE its part of each weighs */
};

struct model {
	unsigned int order, per_user;
	bool inherit;
	int limit, per_slot;
	int nr_labels, list[LABELS];
	bool sized, rotate, all_drained;
	unsigned int drained;	/* a bit for each label */
	uint64_t size[LABELS], releases, last_release[LABELS];
	uint64_t now_ns, arrivals, grants, last_grant[USERS];
	struct request requests[REQUESTS];
};

/* How far it is from @from to the next request in the state @wanted, or to the end. */
#define steps_to(model, from, wanted) ({						\
	int steps_ = 0;									\
											\
	while ((from) + steps_ < (model)->requests + REQUESTS &&			\
	       (from)[steps_].state != (wanted))					\
		steps_++;								\
	steps_;										\
})

#define for_each_request(request, model, in_state)					\
	for (typeof(&(model)->requests[0]) request = (model)->requests;			\
	     (request += steps_to(model, request, in_state)) < (model)->requests + REQUESTS;	\
	     request++)

#endif
