// SPDX-License-Identifier: GPL-2.0-only
/*
 * Model: random steps by several processes, taken one at a time on the module
 * and on the reference. The seed decides every step, so a failure repeats.
 *
 * Left out are the steps whose outcome the ABI leaves to a race: two blocking
 * waits for one process, and some exits (see exit_is_predictable()).
 */
#include <sched.h>

#include "model_compare.h"

#define NAME		PREFIX "model"
#define REQUESTS	2	/* polled ones, for each agent */

/* A request by one agent, for itself or for another */
struct request {
	bool open;
	int fd;			/* in the agent, if polled */
	int process;
	unsigned int permits;
	char note;
	struct ref_ticket ticket;
};

static struct agent *agents;
static struct request blocking[AGENTS], polled[AGENTS][REQUESTS];
static int pidfds[AGENTS][AGENTS];	/* the first's of the second, or 0 */
static struct ref ref;
static int sem;
static unsigned long waits, exits;

static long agent_ioctl(int agent, int fd, unsigned long call, const void *argument)
{
	return agent_call(&agents[agent], SYS_ioctl, fd, call, (long)argument);
}

static void agent_close(int agent, int fd)
{
	EXPECT(0, agent_call(&agents[agent], SYS_close, fd, 0, 0));
}

static int pidfd_of(int agent, int process)
{
	int *pidfd = &pidfds[agent][process];
	pid_t pid = agents[process].pid;

	if (!*pidfd)
		*pidfd = MUST(agent_call(&agents[agent], SYS_pidfd_open, pid, 0, 0));
	return *pidfd;
}

static int pick_process(int agent)
{
	return !ref.unowned && one_in(6) ? (int)below(AGENTS) : agent;
}

static struct request new_request(int agent)
{
	return (struct request){
		.process = pick_process(agent),
		.permits = one_in(2) ? 1 : one_in(4) ? below(8) : 1 + below(3),
		.note = one_in(4) ? 'A' + below(26) : 0,
	};
}

static int predict(struct request *request, enum ref_patience patience)
{
	return ref_request(&ref, &request->ticket, request->process, request->permits, patience,
			   request->note);
}

static struct ksem_ioc_grant room_in(struct lane *lane)
{
	return (struct ksem_ioc_grant){ (uintptr_t)lane->slots, ARRAY_SIZE(lane->slots), 0 };
}

static struct ksem_ioc_acquire *prepare(int agent, struct lane *lane, const struct request *request,
					const char *how)
{
	struct ksem_ioc_acquire *acquire = &lane->acquire;
	int pidfd = request->process == agent ? 0 : pidfd_of(agent, request->process);

	record_step("%d %s %u for %d, note '%c'", agents[agent].pid, how, request->permits,
		    agents[request->process].pid, request->note ?: ' ');
	lane->text = request->note;
	*acquire = (struct ksem_ioc_acquire){
		.permits = request->permits,
		.flags = pidfd ? KSEM_ACQUIRE_PIDFD : 0, .pidfd = pidfd,
		.note = request->note ? (uintptr_t)&lane->text : 0, .note_len = !!request->note,
	};
	return acquire;
}

/* Until a blocking call has returned, or stands last in the queue under a new id */
static void await_arrival(const struct lane *lane)
{
	for (bool arrived = false; !arrived && lane->busy; sched_yield()) {
		struct records answer = raw_query(sem, KSEM_IOC_WHO);
		const struct ksem_rec_who *who;

		for_each_record(who, answer)
			arrived = who->flags & KSEM_WHO_WAITING && !id_was_seen(who->id);
		free(answer.data);
	}
}

/* Let every blocking call that the reference has decided return. */
static void settle(void)
{
	for (int agent = 0; agent < AGENTS; agent++) {
		struct request *request = &blocking[agent];
		struct lane *lane = &agents[agent].patient;

		if (!request->open || (request->ticket.result == REF_PENDING && lane->busy))
			continue;
		compare_grant(&request->ticket, lane, lane_finish(lane));
		request->open = false;
	}
}

static bool step_block(int agent)
{
	struct request *request = &blocking[agent], new = new_request(agent);
	struct lane *lane = &agents[agent].patient;
	struct ksem_ioc_acquire *acquire;

	for (int i = 0; i < AGENTS; i++)
		if (blocking[i].open && (i == agent || blocking[i].process == new.process))
			return false;
	*request = new;
	request->open = true;
	acquire = prepare(agent, lane, request, "waits for");
	acquire->grant = room_in(lane);
	if (one_in(4)) {
		acquire->flags |= KSEM_ACQUIRE_DEADLINE;
		acquire->deadline_ns = now_ns() + 3600 * SEC;
	}
	predict(request, REF_BLOCK);
	lane_begin(lane, SYS_ioctl, sem, KSEM_IOC_ACQUIRE, (long)acquire);
	await_arrival(lane);
	waits += request->ticket.result == REF_PENDING;
	return true;
}

static bool step_try(int agent)
{
	static const char * const verbs[] = {
		[REF_TRY] = "tries", [REF_EXPIRED] = "is too late for",
		[REF_BLOCK] = "briefly awaits",
	};
	enum ref_patience patience = one_in(2) ? REF_TRY : one_in(2) ? REF_EXPIRED : REF_BLOCK;
	struct lane *lane = &agents[agent].prompt;
	struct request request = new_request(agent);
	struct ksem_ioc_acquire *acquire;

	/* The clock would decide between ENOBUFS and ETIMEDOUT. */
	if (patience == REF_BLOCK && ref.max_waiters != KSEM_UNLIMITED)
		return false;
	acquire = prepare(agent, lane, &request, verbs[patience]);
	acquire->grant = room_in(lane);
	acquire->flags |= patience == REF_TRY ? KSEM_ACQUIRE_TRY : KSEM_ACQUIRE_DEADLINE;
	if (patience != REF_TRY)
		acquire->deadline_ns = now_ns() + (patience == REF_BLOCK ? MSEC : 0);
	predict(&request, patience);
	if (request.ticket.result == REF_PENDING)
		ref_end(&ref, &request.ticket, -ETIMEDOUT);
	compare_grant(&request.ticket, lane, agent_ioctl(agent, sem, KSEM_IOC_ACQUIRE, acquire));
	return true;
}

static bool step_try_by_value(int agent)
{
	struct request request = { .process = agent, .permits = 1 + below(2) };

	record_step("%d tries %u by value", agents[agent].pid, request.permits);
	compare_result(predict(&request, REF_TRY), agent_call(&agents[agent], SYS_ioctl, sem,
							      KSEM_IOC_TRY_DOWN, request.permits));
	return true;
}

static void submit(int agent, struct request *request)
{
	struct lane *lane = &agents[agent].prompt;

	*request = new_request(agent);
	request->fd = agent_ioctl(agent, sem, KSEM_IOC_REQUEST,
				  prepare(agent, lane, request, "requests"));
	request->open = request->fd >= 0;
	compare_result(predict(request, REF_POLL), request->open ? 0 : request->fd);
	waits += request->ticket.result == REF_PENDING;
}

static void collect(int agent, struct request *request)
{
	struct lane *lane = &agents[agent].prompt;
	struct ref_ticket expected = request->ticket;

	record_step("%d polls and collects fd %d", agents[agent].pid, request->fd);
	lane->poll = (struct pollfd){ .fd = request->fd, .events = POLLIN };
	compare_result(expected.result != REF_PENDING,
		       agent_call(&agents[agent], SYS_poll, (long)&lane->poll, 1, 0));
	expected.result = ref_collect(&ref, &request->ticket);
	lane->grant = room_in(lane);
	compare_grant(&expected, lane, agent_ioctl(agent, request->fd, KSEM_IOC_COLLECT,
						   &lane->grant));
}

static void cancel(int agent, struct request *request)
{
	record_step("%d cancels fd %d", agents[agent].pid, request->fd);
	compare_result(request->ticket.result == -EALREADY ? -EALREADY : 0,
		       agent_ioctl(agent, request->fd, KSEM_IOC_CANCEL, NULL));
	ref_end(&ref, &request->ticket, -EALREADY);
}

static void close_request(int agent, struct request *request)
{
	record_step("%d closes fd %d", agents[agent].pid, request->fd);
	agent_close(agent, request->fd);
	ref_end(&ref, &request->ticket, -EALREADY);
	request->open = false;
}

static bool step_polled(int agent)
{
	struct request *request = &ANY_OF(polled[agent]);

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

static bool step_release(int agent)
{
	struct lane *lane = &agents[agent].prompt;
	unsigned int permits = one_in(5) ? 0 : 1 + below(one_in(2) ? 1 : 3);
	char label = one_in(4) ? 'a' + below(REF_LABELS) : 0;
	int process = pick_process(agent);
	int pidfd = process == agent ? 0 : pidfd_of(agent, process);
	int expected = ref_release(&ref, process, permits, label);

	record_step("%d releases %u (0 is all) of %d, label '%c'", agents[agent].pid, permits,
		    agents[process].pid, label ?: ' ');
	if (permits && !label && !pidfd && one_in(2)) {
		compare_result(expected < 0 ? expected : 0,
			       agent_call(&agents[agent], SYS_ioctl, sem, KSEM_IOC_UP, permits));
		return true;
	}
	lane->text = label;
	lane->release = (struct ksem_ioc_release){
		.permits = permits, .pidfd = pidfd,
		.flags = (pidfd ? KSEM_RELEASE_PIDFD : 0) | (permits ? 0 : KSEM_RELEASE_ALL),
		.label = label ? (uintptr_t)&lane->text : 0, .label_len = !!label,
	};
	compare_result(expected, agent_ioctl(agent, sem, KSEM_IOC_RELEASE, &lane->release));
	return true;
}

static bool step_signal(int agent)
{
	struct request *request = &blocking[agent];
	bool restart = one_in(2);

	if (!request->open)
		return false;
	record_step("%d is %s", agents[agent].pid, restart ? "restarted" : "interrupted");
	ref_end(&ref, &request->ticket, -EINTR);
	SYS(tgkill(agents[agent].pid, agents[agent].pid, restart ? SIG_RESTART : SIG_INTERRUPT));
	if (restart) {
		predict(request, REF_BLOCK);
		await_arrival(&agents[agent].patient);
	}
	return true;
}

static struct ref_config random_config(void)
{
	static const unsigned int sets[] = {
		KSEM_CONFIG_LIMIT, KSEM_CONFIG_LIMIT, KSEM_CONFIG_SLOTS, KSEM_CONFIG_SLOTS,
		KSEM_CONFIG_PER_SLOT, KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT,
		KSEM_CONFIG_SLOTS | KSEM_CONFIG_LIMIT, KSEM_CONFIG_MAX_WAITERS,
	};
	struct ref_config config = { .set = ANY_OF(sets) | (one_in(8) ? ANY_OF(sets) : 0) };

	if (config.set & KSEM_CONFIG_LIMIT)
		config.limit = below(8);
	if (config.set & KSEM_CONFIG_PER_SLOT)
		config.per_slot = one_in(8) ? 0 : 1 + below(3);
	if (config.set & KSEM_CONFIG_MAX_WAITERS)
		config.max_waiters = one_in(2) ? KSEM_UNLIMITED : below(5);
	for (int left = config.set & KSEM_CONFIG_SLOTS ? below(REF_LABELS + 1) : 0; left; left--) {
		char name = 'a' + below(REF_LABELS);

		if (!strchr(config.labels, name) || one_in(20))
			config.labels[strlen(config.labels)] = name;
	}
	return config;
}

static struct ksem_ioc_config real_config(const struct ref_config *config, const char *verb)
{
	const char *labels = comma_joined(config->labels);

	record_step("%s %#x: limit %u, labels '%s', per_slot %u, max_waiters %d", verb, config->set,
		    config->limit, labels, config->per_slot, config->max_waiters);
	return (struct ksem_ioc_config){
		.set = config->set, .limit = config->limit, .per_slot = config->per_slot,
		.max_waiters = config->max_waiters,
		.slots = *labels ? (uintptr_t)labels : 0, .slots_len = strlen(labels),
	};
}

static bool step_set(int agent)
{
	struct ref_config config = random_config();
	struct ksem_ioc_config real = real_config(&config, "set");
	int expected = ref_set(&ref, &config), got = raw_ioctl(sem, KSEM_IOC_SET, &real);

	(void)agent;
	/* The page does not say which of the two comes first. */
	if (expected != -EINVAL || !ref.removed || got != -EIDRM)
		compare_result(expected, got);
	return true;
}

static bool step_revoke(int agent)
{
	static uint64_t id = 1;

	(void)agent;
	if (ref.nr_entries && !one_in(4))
		id = ref.entries[below(ref.nr_entries)].id;
	record_step("revoke %llu", (unsigned long long)id);
	compare_result(ref_revoke(&ref, id), raw_revoke(sem, id));
	return true;
}

static bool step_remove(int agent)
{
	bool force = one_in(3);

	(void)agent;
	record_step("remove%s", force ? " by force" : "");
	compare_result(ref_remove(&ref, force), raw_remove(sem, force ? KSEM_REMOVE_FORCE : 0));
	return true;
}

static bool asked_by(const struct ref_entry *entry, int agent)
{
	for (int i = 0; i < REQUESTS; i++)
		if (entry->ticket == &polled[agent][i].ticket)
			return true;
	return entry->ticket == &blocking[agent].ticket;
}

static bool belongs_to(const struct ref_entry *entry, int agent)
{
	return entry->process == agent || asked_by(entry, agent);
}

/*
 * A process's requests and its hold end in no stated order. That decides which
 * labels the others get, how far an unowned grant can go back, and whether
 * another's request on its behalf is granted on the way out or gets ESRCH.
 */
static bool exit_is_predictable(int agent)
{
	int own = 0, asked = 0, others_waiting = 0, waiting_for_it = 0;

	for (int i = 0; i < ref.nr_entries; i++) {
		const struct ref_entry *entry = &ref.entries[i];

		own += belongs_to(entry, agent);
		asked += asked_by(entry, agent);
		others_waiting += entry->waiting && !belongs_to(entry, agent);
		waiting_for_it += entry->waiting && entry->process == agent &&
				  !asked_by(entry, agent);
	}
	if (asked && waiting_for_it)
		return false;
	return own < 2 || !others_waiting || (!ref.unowned && !*ref.labels);
}

static void end_agent(int agent, bool kill)
{
	if (kill) {
		kill_and_reap(agents[agent].pid);
		return;
	}
	lane_begin(&agents[agent].prompt, SYS_exit_group, 0, 0, 0);
	SYS(waitpid(agents[agent].pid, NULL, 0));
}

static bool step_exit(int agent)
{
	if (!exit_is_predictable(agent))
		return false;
	record_step("%d exits", agents[agent].pid);
	end_agent(agent, one_in(2));

	/* What it asked for on behalf of others ends with it too. */
	for (int i = 0; i < ref.nr_entries; i++)
		if (belongs_to(&ref.entries[i], agent))
			ref.entries[i].process = agent;
	ref_exit(&ref, agent);
	/* Some of its requests may have been granted on the way out. */
	ref.grants = raw_info(sem).grants;

	blocking[agent].open = false;
	memset(polled[agent], 0, sizeof(polled[agent]));
	memset(pidfds[agent], 0, sizeof(pidfds[agent]));
	agent_start(&agents[agent]);
	for (int other = 0; other < AGENTS; other++) {
		if (pidfds[other][agent])
			agent_close(other, pidfds[other][agent]);
		pidfds[other][agent] = 0;
	}
	exits++;
	return true;
}

static bool take_step(void)
{
	static const struct {
		unsigned int weight;
		bool (*take)(int agent);
	} steps[] = {
		{ 90, step_release }, { 80, step_polled }, { 50, step_block }, { 25, step_try },
		{ 10, step_try_by_value }, { 25, step_set }, { 15, step_signal },
		{ 10, step_revoke }, { 5, step_exit }, { 1, step_remove },
	};
	unsigned int total = 0, i;
	int choice;

	for (i = 0; i < ARRAY_SIZE(steps); i++)
		total += steps[i].weight;
	for (i = 0, choice = below(total); (choice -= steps[i].weight) >= 0; i++)
		;
	return steps[i].take(below(AGENTS));
}

static void new_semaphore(void)
{
	struct ksem_ioc_config real;
	struct ref_config config;
	bool unowned = one_in(5);

	do {
		ref = (struct ref){ .unowned = unowned, .max_waiters = KSEM_UNLIMITED };
		config = random_config();
	} while (!(config.set & (KSEM_CONFIG_LIMIT | KSEM_CONFIG_SLOTS)) || ref_set(&ref, &config));

	forget_steps();
	real = real_config(&config, unowned ? "create unowned" : "create");
	if (unowned && one_in(2)) {
		real.set |= KSEM_CONFIG_INITIAL;
		real.initial = below(ref.limit + 1);
		ref.held = ref.limit - real.initial;
	}
	sem = MUST(raw_create_with(NAME, unowned ? KSEM_OPEN_UNOWNED : 0, &real));
}

static unsigned int run_sequence(void)
{
	unsigned int taken = 0, left = 200;

	new_semaphore();
	memset(blocking, 0, sizeof(blocking));
	memset(polled, 0, sizeof(polled));
	memset(pidfds, 0, sizeof(pidfds));
	for (int agent = 0; agent < AGENTS; agent++)
		agent_start(&agents[agent]);

	while (left) {
		if (!take_step())
			continue;
		settle();
		compare_state(&ref, sem, agents);
		progress();
		taken++;
		/* Little is left to see after a removal. */
		left = ref.removed && left > 20 ? 20 : left - 1;
	}

	for (int agent = 0; agent < AGENTS; agent++)
		end_agent(agent, true);
	EXPECT(0, raw_info(sem).holders);
	EXPECT(ref.removed ? -EIDRM : 0, raw_remove(sem, 0));
	close(sem);
	return taken;
}

static void model(void)
{
	unsigned long steps = 0, sequences = 0;

	agents = shared_memory(AGENTS * sizeof(*agents));
	for (; steps < amount(1500, 6000, 50000); sequences++)
		steps += run_sequence();
	summary("%lu steps in %lu sequences, with %lu waits and %lu exits", steps, sequences, waits,
		exits);
}

int main(int argc, char **argv)
{
	static const struct stress_case cases[] = { { "model", model } };

	return run_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
