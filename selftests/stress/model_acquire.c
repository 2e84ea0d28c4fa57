// SPDX-License-Identifier: GPL-2.0-only
/* The model test's steps that make, change and end requests. */
#include <sched.h>

#include "model_compare.h"

int pidfd_of(int agent, int process)
{
	int *pidfd = &now.pidfds[agent][process];
	pid_t pid = agents[process].pid;

	if (!*pidfd)
		*pidfd = MUST(agent_call(&agents[agent], SYS_pidfd_open, pid, 0, 0));
	return *pidfd;
}

int pick_process(int agent)
{
	return !now.ref.unowned && one_in(6) ? (int)below(AGENTS) : agent;
}

static int pick_priority(void)
{
	static const int edges[] = { -101, -100, 100, 101 };

	return one_in(8) ? ANY_OF(edges) : (int)below(4) - 2;
}

static char pick_label(void)
{
	const char *labels = now.ref.config.labels;

	return *labels && !one_in(16) ? labels[below(strlen(labels))] : (char)('a' + below(REF_SLOTS));
}

static void pick_wants(struct ref_wish *wish)
{
	char some[3] = {}, *end = wish->wants;

	/* Or few groups would have more than one request. */
	if (ref_waiters(&now.ref) && one_in(3)) {
		int other = now.ref.nr_holders + below(ref_waiters(&now.ref));
		const struct ref_wish *like = &now.ref.entries[other].wish;

		strcpy(wish->wants, like->wants);
		wish->with = like->with;
		wish->distinct = like->distinct;
		wish->need = like->need;
		return;
	}
	for (int i = one_in(4) ? 0 : 1 + below(sizeof(some)); i; i--)
		some[i - 1] = pick_label();
	for (char label = 'a'; label < 'a' + REF_SLOTS; label++)
		if (memchr(some, label, sizeof(some)))
			*end++ = label;
	if (one_in(4))
		wish->with = some[0] && !one_in(8) ? some[0] : pick_label();
	wish->distinct = one_in(4);
}

struct ref_wish plain_wish(int agent, unsigned int permits)
{
	return (struct ref_wish){
		.process = agent, .user = agents[agent].user, .thread = 1, .permits = permits,
		.realtime = agents[agent].realtime,
		.privileged = agents[agent].privileged, .owner = agents[agent].user == OWNER - ALICE,
	};
}

static struct request new_request(int agent, const struct lane *lane)
{
	unsigned int units = one_in(2) ? 1 : one_in(4) ? below(8) : 1 + below(3);
	struct ref_wish wish = plain_wish(agent, sized(units));

	wish.process = pick_process(agent);
	wish.user = agents[wish.process].user;
	wish.thread = wish.process == agent ? lane == &agents[agent].prompt : -1;
	wish.note = one_in(4) ? 'A' + below(26) : 0;
	if (now.options & PRIORITIES && one_in(2))
		wish.priority = pick_priority();
	if (now.options & SIZES && (ref_has_sizes(&now.ref.config) ? !one_in(4) : one_in(16)))
		wish.need = 1 + below(one_in(2) ? 3 : 10);
	if (now.options & WANTS && (*now.ref.config.labels ? !one_in(4) : one_in(16)))
		pick_wants(&wish);
	return (struct request){ .wish = wish };
}

static int predict(struct request *request, enum ref_patience patience)
{
	return ref_request(&now.ref, &request->ticket, &request->wish, patience);
}

/* The module asks for room by the weight, but stores no more slots than there are. */
static struct ksem_ioc_grant room_in(struct lane *lane)
{
	return (struct ksem_ioc_grant){ (uintptr_t)lane->slots, KSEM_SLOTS_MAX, 0 };
}

static struct ksem_ioc_acquire *prepare(int agent, struct lane *lane, const struct ref_wish *wish,
					const char *how)
{
	int pidfd = wish->process == agent ? 0 : pidfd_of(agent, wish->process);
	char wants[sizeof(wish->wants)] = {};
	bool backwards = one_in(2);
	size_t count = strlen(wish->wants);

	/* The order in which they are named must not matter. */
	for (size_t i = 0; i < count; i++)
		wants[i] = wish->wants[backwards ? count - 1 - i : i];
	record_step("%d %s %u for %d, note '%c', priority %d/%d, wants '%s' with '%c'%s, need %u",
		    agents[agent].pid, how, wish->permits, agents[wish->process].pid,
		    wish->note ?: ' ', wish->realtime, wish->priority, wants, wish->with ?: ' ',
		    wish->distinct ? " distinct" : "", wish->need);
	lane->text = wish->note;
	lane->with = wish->with;
	strcpy(lane->wants, comma_joined(wants));
	lane->acquire = (struct ksem_ioc_acquire_v3){ .need = wish->need };
	lane->acquire.base = (struct ksem_ioc_acquire_v2){
		.base = {
			.permits = wish->permits,
			.flags = pidfd ? KSEM_ACQUIRE_PIDFD : 0, .pidfd = pidfd,
			.note = wish->note ? (uintptr_t)&lane->text : 0, .note_len = !!wish->note,
		},
		.priority = wish->priority, .want_flags = wish->distinct ? KSEM_WANT_DISTINCT : 0,
		.wants = count ? (uintptr_t)lane->wants : 0, .wants_len = strlen(lane->wants),
		.with = wish->with ? (uintptr_t)&lane->with : 0, .with_len = !!wish->with,
	};
	return &lane->acquire.base.base;
}

static bool needs_long_form(const struct ref_wish *wish)
{
	return wish->priority || wish->distinct || *wish->wants || wish->with || one_in(2);
}

static unsigned long acquire_call(const struct ref_wish *wish)
{
	if (wish->need)
		return KSEM_IOC_ACQUIRE_V3;
	return needs_long_form(wish) ? KSEM_IOC_ACQUIRE_V2 : KSEM_IOC_ACQUIRE;
}

/* Until a blocking call has returned, or waits under @id; 0 stands for a new id. */
static void await_arrival(const struct lane *lane, uint64_t id)
{
	for (bool arrived = false; !arrived && lane->busy; sched_yield()) {
		struct records answer = raw_query(now.sem, KSEM_IOC_WHO);
		const struct ksem_rec_who *who;

		for_each_record(who, answer)
			arrived |= who->flags & KSEM_WHO_WAITING &&
				   (who->id == id || !id_was_seen(who->id));
		free(answer.data);
	}
}

void settle(void)
{
	for (int agent = 0; agent < AGENTS; agent++) {
		struct request *request = &now.blocking[agent];
		struct lane *lane = &agents[agent].patient;

		if (!request->open || (request->ticket.result == REF_PENDING && lane->busy))
			continue;
		/* It has returned too early, and the listings say more of why. */
		if (request->ticket.result == REF_PENDING)
			compare_state();
		compare_grant(&request->ticket, lane, await_result(lane));
		request->open = false;
	}
}

bool step_block(int agent)
{
	struct lane *lane = &agents[agent].patient;
	struct request *request = &now.blocking[agent], new = new_request(agent, lane);
	struct ksem_ioc_acquire *acquire;

	for (int i = 0; i < AGENTS; i++)
		if (now.blocking[i].open &&
		    (i == agent || now.blocking[i].wish.process == new.wish.process))
			return false;
	*request = new;
	request->open = true;
	acquire = prepare(agent, lane, &request->wish, "waits for");
	acquire->grant = room_in(lane);
	if (one_in(4)) {
		acquire->flags |= KSEM_ACQUIRE_DEADLINE;
		acquire->deadline_ns = now_ns() + 3600 * SEC;
	}
	predict(request, REF_BLOCK);
	lane_begin(lane, SYS_ioctl, now.sem, acquire_call(&request->wish), (long)acquire);
	/* A query would recall the words, which a request that is granted must do itself. */
	if (request->ticket.result == REF_PENDING) {
		await_arrival(lane, 0);
		counts.waits++;
	}
	return true;
}

/* The clock decides whether a brief wait joins the queue at all, so that must not show. */
static bool brief_wait_is_predictable(void)
{
	if (now.ref.config.max_waiters != KSEM_UNLIMITED || now.watch)
		return false;
	return !ref_waiters(&now.ref) || !(now.options & (PRIORITIES | ORDERS | INHERIT));
}

bool step_try(int agent)
{
	static const char * const verbs[] = {
		[REF_TRY] = "tries", [REF_EXPIRED] = "is too late for",
		[REF_BLOCK] = "briefly awaits",
	};
	enum ref_patience patience = one_in(2) ? REF_TRY : one_in(2) ? REF_EXPIRED : REF_BLOCK;
	struct lane *lane = &agents[agent].prompt;
	struct request request = new_request(agent, lane);
	struct ksem_ioc_acquire *acquire;

	if (patience == REF_BLOCK && !brief_wait_is_predictable())
		return false;
	acquire = prepare(agent, lane, &request.wish, verbs[patience]);
	acquire->grant = room_in(lane);
	acquire->flags |= patience == REF_TRY ? KSEM_ACQUIRE_TRY : KSEM_ACQUIRE_DEADLINE;
	if (patience != REF_TRY)
		acquire->deadline_ns = now_ns() + (patience == REF_BLOCK ? MSEC : 0);
	predict(&request, patience);
	if (request.ticket.result == REF_PENDING)
		ref_end(&now.ref, &request.ticket, -ETIMEDOUT);
	compare_grant(&request.ticket, lane,
		      agent_ioctl(agent, now.sem, acquire_call(&request.wish), acquire));
	return true;
}

bool step_try_by_value(int agent)
{
	unsigned int permits = 1 + below(2);
	struct request request = { .wish = plain_wish(agent, permits) };

	record_step("%d tries %u by value", agents[agent].pid, permits);
	compare_result(predict(&request, REF_TRY),
		       agent_call(&agents[agent], SYS_ioctl, now.sem, KSEM_IOC_TRY_DOWN, permits));
	return true;
}

static void submit(int agent, struct request *request)
{
	struct lane *lane = &agents[agent].prompt;
	unsigned long call;

	*request = new_request(agent, lane);
	call = request->wish.need ? KSEM_IOC_REQUEST_V3 :
	       needs_long_form(&request->wish) ? KSEM_IOC_REQUEST_V2 : KSEM_IOC_REQUEST;
	request->fd = agent_ioctl(agent, now.sem, call,
				  prepare(agent, lane, &request->wish, "requests"));
	request->open = request->fd >= 0;
	compare_result(predict(request, REF_POLL), request->open ? 0 : request->fd);
	counts.waits += request->ticket.result == REF_PENDING;
	counts.parts += request->open && request->wish.need;
}

static void collect(int agent, struct request *request)
{
	struct lane *lane = &agents[agent].prompt;
	struct ref_ticket expected = request->ticket;

	record_step("%d polls and collects fd %d", agents[agent].pid, request->fd);
	lane->poll = (struct pollfd){ .fd = request->fd, .events = POLLIN };
	compare_result(expected.result != REF_PENDING,
		       agent_call(&agents[agent], SYS_poll, (long)&lane->poll, 1, 0));
	expected.result = ref_collect(&now.ref, &request->ticket);
	lane->grant = room_in(lane);
	compare_grant(&expected, lane, agent_ioctl(agent, request->fd, KSEM_IOC_COLLECT,
						   &lane->grant));
}

static void cancel(int agent, struct request *request)
{
	record_step("%d cancels fd %d", agents[agent].pid, request->fd);
	compare_result(request->ticket.result == -EALREADY ? -EALREADY : 0,
		       agent_ioctl(agent, request->fd, KSEM_IOC_CANCEL, NULL));
	ref_end(&now.ref, &request->ticket, -EALREADY);
}

static void close_request(int agent, struct request *request)
{
	record_step("%d closes fd %d", agents[agent].pid, request->fd);
	agent_close(agent, request->fd);
	ref_end(&now.ref, &request->ticket, -EALREADY);
	request->open = false;
}

bool step_polled(int agent)
{
	struct request *request = &ANY_OF(now.polled[agent]);

	/* Nothing is cached while a request waits. */
	if (!request->open && now.options & CACHE && !one_in(4))
		return false;
	if (!request->open)
		submit(agent, request);
	else if (one_in(8) || (request->ticket.result == -EALREADY && !one_in(8)))
		close_request(agent, request);
	else if (one_in(8))
		cancel(agent, request);
	else
		collect(agent, request);
	return true;
}

bool step_signal(int agent)
{
	struct request *request = &now.blocking[agent];
	struct agent *target = &agents[agent];
	unsigned int restarts = target->restarts;
	bool restart = one_in(2);
	uint64_t id;

	if (!request->open)
		return false;
	id = ref_entry_of(&now.ref, &request->ticket)->id;
	record_step("%d is %s", target->pid, restart ? "restarted" : "interrupted");
	if (restart)
		ref_restart(&now.ref, &request->ticket);
	else
		ref_end(&now.ref, &request->ticket, -EINTR);
	SYS(tgkill(target->pid, target->pid, restart ? SIG_RESTART : SIG_INTERRUPT));
	if (restart) {
		/* The handler runs between leaving the queue and coming back. */
		while (target->restarts == restarts)
			sched_yield();
		await_arrival(&target->patient, id);
		counts.restarts++;
	}
	return true;
}

bool step_prioritize(int agent)
{
	struct agent *caller = &agents[agent];
	struct ksem_ioc_priority *arg = &caller->prompt.priority;

	*arg = (struct ksem_ioc_priority){ .id = pick_id(one_in(8) ? 0 : now.ref.nr_holders) };
	arg->priority = pick_priority();
	record_step("%d gives %llu priority %d", caller->pid, arg->id, arg->priority);
	compare_result(ref_prioritize(&now.ref, arg->id, arg->priority, caller->user,
				      caller->privileged),
		       agent_ioctl(agent, now.sem, KSEM_IOC_PRIORITY, arg));
	return true;
}
