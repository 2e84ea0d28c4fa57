// SPDX-License-Identifier: GPL-2.0-only
/*
 * Chaos: workers mix every operation while this supervisor kills, stops,
 * signals and revokes them.
 *
 * Traffic hides a lost wake-up, since the next arrival or signal sets the
 * sleeper going. So the work comes in short rounds, many of them with two or
 * three workers on one semaphore. A round ends only once every worker has
 * finished by itself, and then every permit must be free.
 */
#include <malloc.h>

#include "../driver/probe.h"
#include "chaos.h"

struct arena *arena;
int own_program;

static unsigned long kills, stops, revokes, rounds, kills_wanted, operations_wanted;

static void create_pool(enum pool_kind kind, const char *name, unsigned int limit,
			const char *labels, unsigned int per_slot)
{
	struct ksem_ioc_config config = { .set = KSEM_CONFIG_LIMIT, .limit = limit };
	struct pool *pool = &arena->pools[kind];

	if (labels)
		config = *CONFIG(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT,
				 .slots = (uintptr_t)labels, .slots_len = strlen(labels),
				 .per_slot = per_slot);
	*pool = (struct pool){ .name = name, .limit = limit, .per_slot = per_slot };
	if (kind != FLEETING)
		pool->fd = MUST(raw_create_with(name, kind == UNOWNED ? KSEM_OPEN_UNOWNED : 0,
						&config));
}

static void set_up(void)
{
	sigset_t child_signal;

	arena = shared_memory(sizeof(*arena));
	own_program = SYS(open("/proc/self/exe", O_PATH | O_CLOEXEC));
	create_pool(MUTEX, PREFIX "mutex", 1, NULL, 0);
	create_pool(WEIGHTED, PREFIX "weighted", 4, NULL, 0);
	create_pool(SLOTTED, PREFIX "slotted", 4, "a,b", 2);
	create_pool(RESIZED, PREFIX "resized", 4, NULL, 0);
	create_pool(RELABELLED, PREFIX "relabelled", LABELS, "a,b,c,d", 1);
	create_pool(GATED, PREFIX "gated", 2, NULL, 0);
	create_pool(UNOWNED, PREFIX "unowned", 3, NULL, 0);
	create_pool(FLEETING, PREFIX "fleeting", 2, NULL, 0);
	MUST(gate_add(arena->pools[GATED].fd));
	MUST(witness_reset(arena->pools[GATED].limit));
	MUST(write_number(PROBE_STRAYS, 0));

	catch_signal(SIG_RESTART, SA_RESTART);
	catch_signal(SIG_INTERRUPT, 0);
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_signal, NULL);
	/* An arena for each thread would make every fork and exit dearer. */
	mallopt(M_ARENA_MAX, 1);
}

static void spawn(unsigned int index)
{
	static uint64_t generation;
	struct seat *seat = &arena->seats[index];
	pid_t pid;

	seat->nr_threads = one_in(2) ? 1 : 2 + below(THREADS - 1);
	generation++;
	pid = SYS(fork());
	if (!pid)
		worker_main(index, generation);
	setpgid(pid, pid);
	seat->pid = pid;
}

/* A worker has been reaped: reap its children too, and free its seat. */
static void vacate(unsigned int index, int status)
{
	struct seat *seat = &arena->seats[index];
	bool excused = WIFEXITED(status) && WEXITSTATUS(status) == LOST_IN_EXEC && seat->revoked;

	if (status && status != SIGKILL && !excused)
		fail("worker %d ended with wait status %#x", seat->pid, status);
	while (waitpid(-seat->pid, NULL, 0) > 0)
		;
	for (int i = 0; i < POOLS; i++)
		change_tallies(&arena->pools[i], tally_clear, index);
	memset(seat, 0, sizeof(*seat));
}

static void reap_exited(void)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		for (int i = 0; i < WORKERS; i++)
			if (arena->seats[i].pid == pid)
				vacate(i, status);
}

static bool round_is_over(void)
{
	reap_exited();
	for (int i = 0; i < WORKERS; i++)
		for (int j = 0; j < THREADS; j++)
			if (arena->seats[i].threads[j].steps)
				return false;
	return true;
}

int pick_victim(void)
{
	unsigned int first = below(WORKERS);

	for (int i = 0; i < WORKERS; i++)
		for (int j = 0; j < THREADS; j++)
			if (arena->seats[(first + i) % WORKERS].threads[j].stepping)
				return (first + i) % WORKERS;
	return -1;
}

static void nap(void)
{
	usleep(below(400));
}

/* Take permits, so that a release can race whatever is done to the victim. */
static unsigned int take_bait(struct pool *pool)
{
	unsigned int permits = 1 + below(pool->limit);

	/* A worker that opens the gate would join its parent's hold. */
	if (kind_of(pool) == GATED || kind_of(pool) == FLEETING)
		return 0;
	if (one_in(2) || raw_try(pool->fd, permits))
		return 0;
	claim(pool, SUPERVISOR, permits);
	nap();
	return permits;
}

static void drop_bait(struct pool *pool, unsigned int *permits)
{
	if (!*permits)
		return;
	tally_disclaim(&pool->total, SUPERVISOR, *permits);
	EXPECT(0, raw_up(pool->fd, *permits));
	*permits = 0;
}

static void attack(unsigned int victim, int signal)
{
	struct seat *seat = &arena->seats[victim];
	struct pool *pool = pool_in_use();
	unsigned int bait = take_bait(pool);
	int status;

	if (signal == SIGKILL)
		void_seat(victim);
	if (one_in(2))
		drop_bait(pool, &bait);
	if (signal)
		SYS(kill(signal == SIGKILL ? -seat->pid : seat->pid, signal));
	else
		signal_thread(seat);
	drop_bait(pool, &bait);

	if (signal == SIGSTOP) {
		nap();
		SYS(kill(seat->pid, SIGCONT));
		stops++;
	} else if (signal == SIGKILL) {
		SYS(waitpid(seat->pid, &status, 0));
		kills += status == SIGKILL;
		vacate(victim, status);
	}
}

/* Revoke a worker's hold or request. The witness ignores it on that pool until it dies. */
static void revoke_one(struct pool *pool)
{
	struct who who = raw_who(pool->fd, below(3));
	int result;

	for (int i = 0; who.pid && i < WORKERS; i++) {
		if (arena->seats[i].pid != who.pid)
			continue;
		arena->seats[i].revoked = true;
		change_tallies(pool, tally_void, i);
		result = raw_revoke(pool->fd, who.id);
		CHECK(!result || result == -ENOENT);
		revokes += !result;
	}
}

static void administer(struct pool *pool)
{
	switch (kind_of(pool)) {
	case GATED:
		if (one_in(4))
			MUST(gate_remove());
		MUST(gate_add(pool->fd));
		break;
	case RESIZED:
		MUST(raw_resize(pool->fd, 0));
		nap();
		MUST(raw_resize(pool->fd, pool->limit));
		revoke_one(pool);
		break;
	case UNOWNED:
	case FLEETING:
		break;
	default:
		revoke_one(pool);
	}
}

static void disturb(void)
{
	bool kill_is_due = kills * operations_wanted <= arena->operations * kills_wanted;
	int victim = pick_victim();

	if (victim < 0)
		return;
	if (kill_is_due && one_in(2))
		attack(victim, SIGKILL);
	else if (one_in(4))
		administer(pool_in_use());
	else
		attack(victim, one_in(4) ? SIGSTOP : 0);
}

static void audit(struct pool *pool)
{
	if (kind_of(pool) == FLEETING) {
		int fd;

		CHECK(WAIT_FOR((fd = raw_open_with(pool->name, 0, NULL)) == -ENOENT || close(fd)));
		EXPECT(-ENOENT, fd);
		return;
	}
	/* The dead take unowned permits with them. */
	if (kind_of(pool) == UNOWNED && arena->noisy && raw_held(pool->fd))
		EXPECT(0, raw_up(pool->fd, raw_held(pool->fd)));
	expect_all_free(pool->fd);
}

static void start_round(void)
{
	unsigned int workers = 2 + below(one_in(2) ? 2 : WORKERS - 1), first = below(WORKERS);
	unsigned int most_steps = one_in(2) ? 4 : 60;
	struct pool *resized = &arena->pools[RESIZED];

	arena->focus = one_in(4) ? POOLS : below(POOLS);
	arena->noisy = !one_in(4);
	resized->limit = 1 + below(5);
	MUST(raw_resize(resized->fd, resized->limit));
	/* A slow close is what shows a permit that comes back early. */
	if (arena->focus == GATED || arena->focus == POOLS)
		MUST(witness_set("close_ms", one_in(8)));

	for (unsigned int i = 0; i < workers; i++)
		if (!arena->seats[(first + i) % WORKERS].pid)
			spawn((first + i) % WORKERS);
	for (unsigned int i = 0; i < workers; i++) {
		struct seat *seat = &arena->seats[(first + i) % WORKERS];

		for (unsigned int j = 0; j < seat->nr_threads; j++) {
			seat->threads[j].steps = 1 + below(most_steps);
			wake_all(&seat->threads[j].steps);
		}
	}
}

static void play_round(void)
{
	sigset_t child_signal;

	start_round();
	for (int left = arena->noisy ? 1 + below(40) : 0; left && !round_is_over(); left--) {
		nap();
		disturb();
	}
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	while (!round_is_over())
		sigwaitinfo(&child_signal, NULL);

	for (enum pool_kind kind = 0; kind < POOLS; kind++)
		if (arena->focus == POOLS || arena->focus == kind)
			audit(&arena->pools[kind]);
	rounds++;
	progress();
}

static void chaos(void)
{
	long close_ms = MUST(witness_get("close_ms"));

	operations_wanted = amount(10000, 40000, 1000000);
	kills_wanted = operations_wanted / 100;
	set_up();
	while (arena->operations < operations_wanted || kills < kills_wanted)
		play_round();

	EXPECT(0, witness_get("users"));
	EXPECT(0, witness_get("refused"));
	EXPECT(0, read_number(PROBE_STRAYS));
	MUST(witness_set("close_ms", close_ms));
	printf("# %lu grants, %lu time-outs, %lu interruptions, %lu stops, %lu revokes\n",
	       arena->grants, arena->timeouts, arena->interruptions, stops, revokes);
	printf("# %lu gate opens, %lu grants to a driver, %lu execs\n", arena->gate_opens,
	       arena->driver_grants, arena->execs);
	summary("%lu operations, %lu kills, %lu rounds", arena->operations, kills, rounds);
}

int main(int argc, char **argv)
{
	static const struct stress_case cases[] = { { "chaos", chaos } };

	if (argc == 3)
		return worker_after_exec(argv);
	return run_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
