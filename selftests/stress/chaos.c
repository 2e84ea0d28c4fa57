// SPDX-License-Identifier: GPL-2.0-only
/*
 * Chaos: workers mix every operation while this supervisor kills, stops,
 * signals and revokes them.
 *
 * Traffic hides a lost wake-up, since the next arrival or signal sets the
 * sleeper going. So the work comes in short rounds, many of them with two or
 * three workers on one semaphore. A round ends only once every worker has
 * finished by itself, and then every permit must be free.
 *
 * Two witnesses share no code with ksem: the test driver, which counts its own
 * users, and a word of shared memory for each semaphore and slot, in which a
 * process claims its permits atomically. A process is struck from that word just
 * before it is killed or revoked, so its later claims go unchecked. While a limit
 * is changing, the bound is the round's highest.
 */
#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>

#include "../lib/driver/probe.h"
#include "chaos_job.h"
#include "chaos_machine.h"
#include "chaos_worker.h"
#include "gates.h"

struct arena *arena;
int own_program;

static unsigned long kills, rounds, kills_wanted, operations_wanted;

static const char * const count_names[COUNTS] = {
	[GRANTS] = "grants", [TIMEOUTS] = "time-outs", [INTERRUPTIONS] = "interruptions",
	[STOPS] = "stops", [REVOKES] = "revokes", [EXECS] = "execs",
	[DRIVER_GRANTS] = "grants to a driver", [GATE_OPENS] = "gate opens",
	[KEEPERS] = "keepers",
	[CHOICES] = "grants of wanted labels", [NEW_PRIORITIES] = "changes of priority",
	[EXPIRIES] = "expiries", [BOOSTS] = "boosts", [EVENTS] = "events",
	[PARTS] = "parts of slots", [DRAINS] = "drains", [ADOPTIONS] = "adoptions",
	[RESERVATIONS] = "holds for a whole user", [EXTENSIONS] = "moved time limits",
	[TOKENS_READ] = "jobserver tokens", [POOL_OPENS] = "opens of a pool's gates",
	[ORPHANS] = "killed supervisors", [EARLY_FILES] = "early files",
	[WORD_PAIRS] = "cached pairs in a bare word", [LIBRARY_PAIRS] = "cached pairs in libksem",
	[SLOW_PAIRS] = "pairs that missed", [RECALLS_IN_USE] = "recalls of permits in use",
	[SCRIBBLES] = "words overwritten", [OOM_KILLS] = "out-of-memory kills",
	[SUSPENDS] = "suspends", [CPU_UNPLUGS] = "CPU unplugs", [DEVICE_UNPLUGS] = "device unplugs",
	[PLUG_OPENS] = "opens of that device",
};

static void count_expiry(int signal)
{
	(void)signal;
	arena->counts[EXPIRIES]++;
}

static void add_gate(const struct gate *gate, const struct pool *pool)
{
	/* The first two let every worker pass. */
	static const char * const lists[] = { "other,chaos", "chaos/", "other/,another", "cha" };
	struct gate_terms terms = { .wait_ns = one_in(4) ? 1 + below(4 * MSEC) : 0 };

	if (gate == &zero_gate) {
		terms.options = one_in(2) ? KSEM_GATE_SHARE_SESSION : 0;
		terms.slot = one_in(4) ? NULL : "b";
		terms.pass = one_in(3) ? ANY_OF(lists) : NULL;
	}
	MUST(gate_add_with(gate, pool->fd, terms));
}

static void add_pool_gates(const struct pool *pool)
{
	MUST(gate_add_with(&pool_gates[0], pool->fd, TERMS(KSEM_GATE_ONE_SLOT, .slot = "a")));
	MUST(gate_add_with(&pool_gates[1], pool->fd, TERMS(KSEM_GATE_ONE_SLOT, .slot = "b")));
}

static void set_up(void)
{
	struct sigaction expiry = { .sa_handler = count_expiry, .sa_flags = SA_RESTART };
	sigset_t child_signal;

	arena = shared_memory(sizeof(*arena));
	own_program = SYS(open("/proc/self/exe", O_PATH | O_CLOEXEC));
	pools_create();
	add_gate(&witness_gate, &arena->pools[GATED]);
	add_gate(&second_gate, &arena->pools[GATED]);
	add_gate(&zero_gate, &arena->pools[CHOSEN]);
	add_pool_gates(&arena->pools[SIZED]);
	arena->jobserver = MUST(raw_jobserver(arena->pools[TOKENS].fd));
	MUST(write_number(OFFER_MS, 1));
	MUST(witness_reset(arena->pools[GATED].limit));

	SYS(sigaction(SIGTERM, &expiry, NULL));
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
	seat->realtime = one_in(5) ? 1 + below(3) : 0;
	seat->nice = below(3) - 1;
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
		pool_change_tallies(&arena->pools[i], tally_clear, index);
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

static void nap(void)
{
	usleep(below(400));
}

/* Take permits, so that a release can race whatever is done to the victim. */
static unsigned int take_bait(struct pool *pool)
{
	unsigned int permits = (1 + below(pool->limit >> pool->shift)) << pool->shift;

	/* A worker that opens the gate would join its parent's hold. */
	if (has_gates(pool) || kind_of(pool) == FLEETING)
		return 0;
	if (one_in(2) || raw_try(pool->fd, permits))
		return 0;
	pool_claim(pool, SUPERVISOR, permits);
	nap();
	return permits;
}

static void drop_bait(struct pool *pool, unsigned int *permits)
{
	if (!*permits)
		return;
	tally_disclaim(&pool->total, SUPERVISOR, *permits >> pool->shift);
	EXPECT(0, raw_up(pool->fd, *permits));
	*permits = 0;
}

/* The kernel's search for a victim does not find a process whose leader has exited. */
static bool has_leader(const struct seat *seat)
{
	for (int i = 0; i < THREADS; i++)
		if (seat->threads[i].tid == seat->pid)
			return true;
	return false;
}

static void attack(unsigned int victim, int signal)
{
	struct seat *seat = &arena->seats[victim];
	struct pool *pool = pool_in_use();
	unsigned int bait = take_bait(pool);
	int status;

	if (signal == SIGKILL)
		void_seat(victim);
	if (signal == SIGKILL && arena->upheaval && has_leader(seat))
		machine_starve(seat->pid);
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
		arena->counts[STOPS]++;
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
		pool_change_tallies(pool, tally_void, i);
		result = raw_revoke(pool->fd, who.id);
		CHECK(!result || result == -ENOENT);
		arena->counts[REVOKES] += !result;
	}
}

/* Take a slot, or all, out of service for a moment. */
static void drain(struct pool *pool)
{
	const char *label = pool->slots && one_in(2) ? "a" : "";
	int result;

	pool->drains++;
	result = raw_drain(pool->fd, .label = (uintptr_t)label, .label_len = strlen(label),
			   .note = (uintptr_t)"why", .note_len = below(4));
	CHECK(!result || (result == -ENXIO && kind_of(pool) == RELABELLED));
	nap();
	/* By now a worker may have dropped the slot. */
	result = raw_drain(pool->fd, .label = (uintptr_t)label, .label_len = strlen(label),
			   .flags = KSEM_DRAIN_RESUME);
	CHECK(!result || (result == -ENXIO && kind_of(pool) == RELABELLED));
	pool->drains++;
	arena->counts[DRAINS]++;
}

/* The new gate finds a file open: this one, and any that the workers have opened meanwhile. */
static void replace_zero_gate(const struct pool *pool)
{
	int early;

	MUST(one_in(2) ? gate_remove(&zero_gate) : gate_unregister(&zero_gate, pool->fd));
	early = SYS(open(zero_gate.node, O_RDWR | O_CLOEXEC));
	nap();
	add_gate(&zero_gate, pool);
	arena->counts[EARLY_FILES] += !!find_own(pool->fd, KSEM_WHO_GATE);
	close(early);
}

static void administer(struct pool *pool)
{
	if (kind_of(pool) != FLEETING && one_in(4))
		drain(pool);
	switch (kind_of(pool)) {
	case GATED:
		/* Without its gate, a node would let everyone at the witness driver. */
		add_gate(&witness_gate, pool);
		add_gate(&second_gate, pool);
		break;
	case CHOSEN:
		if (one_in(2))
			replace_zero_gate(pool);
		else
			add_gate(&zero_gate, pool);
		revoke_one(pool);
		break;
	case SIZED:
		add_pool_gates(pool);
		revoke_one(pool);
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
	else if (arena->upheaval && one_in(in_round(GATED) ? 4 : 16))
		machine_upset();
	else if (one_in(4))
		administer(pool_in_use());
	else
		attack(victim, one_in(4) ? SIGSTOP : 0);
}

/* Whatever a thread has inherited, it is back to its own settings. */
static void audit_scheduling(const struct seat *seat)
{
	for (unsigned int i = 0; i < seat->nr_threads; i++) {
		pid_t tid = seat->threads[i].tid;
		struct sched_param param;

		if (!tid)
			continue;
		EXPECT(seat->realtime ? SCHED_FIFO : SCHED_OTHER, sched_getscheduler(tid));
		SYS(sched_getparam(tid, &param));
		EXPECT(seat->realtime, param.sched_priority);
		EXPECT(seat->nice, getpriority(PRIO_PROCESS, tid));
	}
}

static void start_round(enum pool_kind focus)
{
	unsigned int workers = 2 + below(one_in(2) ? 2 : WORKERS - 1), first = below(WORKERS);
	unsigned int most_steps = one_in(2) ? 4 : 40;

	arena->focus = focus;
	arena->noisy = !one_in(4);
	for (enum pool_kind kind = 0; kind < POOLS; kind++)
		if (in_round(kind))
			pool_start_round(&arena->pools[kind]);
	/* A slow close is what shows a permit that comes back early. */
	if (in_round(GATED))
		MUST(witness_set("close_ms", one_in(8)));
	if (in_round(ORDERED) || in_round(CHOSEN))
		MUST(write_number(PASS_MS, below(4)));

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

static void play_round(enum pool_kind focus)
{
	sigset_t child_signal;

	start_round(focus);
	if (arena->noisy && focus == CHOSEN && one_in(2))
		replace_zero_gate(&arena->pools[CHOSEN]);
	for (int left = arena->noisy ? 1 + below(40) : 0; left && !round_is_over(); left--) {
		nap();
		disturb();
	}
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	while (!round_is_over())
		sigwaitinfo(&child_signal, NULL);

	/* The close of an early file is noticed late, but no later than by this. */
	if (in_round(CHOSEN))
		add_gate(&zero_gate, &arena->pools[CHOSEN]);
	for (enum pool_kind kind = 0; kind < POOLS; kind++)
		if (in_round(kind))
			pool_audit(&arena->pools[kind]);
	for (int i = 0; in_round(INHERITED) && i < WORKERS; i++)
		audit_scheduling(&arena->seats[i]);
	rounds++;
	progress();
}

/* The first count from @first to @last that is still zero, or COUNTS */
static enum count unreached(enum count first, enum count last)
{
	for (enum count count = first; count <= last; count++)
		if (!arena->counts[count] && (count != BOOSTS || can_inherit()))
			return count;
	return COUNTS;
}

/* Play until there has been enough, and some of each count from @first to @last. */
static void play(enum pool_kind (*next_focus)(void), enum count first, enum count last)
{
	long close_ms = MUST(witness_get("close_ms"));

	kills_wanted = operations_wanted / 100;
	while (arena->operations < operations_wanted || kills < kills_wanted)
		play_round(next_focus());
	while (unreached(first, last) != COUNTS) {
		if (arena->operations > 100 * operations_wanted)
			fail("there were no %s", count_names[unreached(first, last)]);
		play_round(next_focus());
	}

	EXPECT(0, witness_get("users"));
	EXPECT(0, witness_get("refused"));
	MUST(witness_set("close_ms", close_ms));
	for (enum count count = first; count <= last; count++)
		printf("%s %lu %s%s", (count - first) % 5 ? "," : "#", arena->counts[count],
		       count_names[count], (count - first) % 5 == 4 || count == last ? "\n" : "");
	summary("%lu operations, %lu kills, %lu rounds", arena->operations, kills, rounds);
}

static enum pool_kind each_pool_in_turn(void)
{
	static unsigned int turn;

	return one_in(5) ? POOLS : turn++ % POOLS;
}

static void chaos(void)
{
	operations_wanted = amount(16000, 60000, in_full_round() ? 10000000 : 300000);
	set_up();
	play(each_pool_in_turn, GRANTS, EARLY_FILES);
}

static enum pool_kind often_gated(void)
{
	return one_in(3) ? GATED : each_pool_in_turn();
}

static void upheaval(void)
{
	operations_wanted = amount(2000, 10000, 60000);
	set_up();
	machine_set_up();
	play(often_gated, OOM_KILLS, PLUG_OPENS);
	for (int i = 0; i < WORKERS; i++)
		if (arena->seats[i].pid)
			vacate(i, kill_and_reap(arena->seats[i].pid));
	machine_tear_down();
}

static enum pool_kind only_cached(void)
{
	return CACHED;
}

static void hot(void)
{
	operations_wanted = amount(8000, 30000, 400000);
	set_up();
	play(only_cached, WORD_PAIRS, SCRIBBLES);
	if (arena->counts[WORD_PAIRS] + arena->counts[LIBRARY_PAIRS] < arena->counts[SLOW_PAIRS])
		fail("most pairs made a system call");
}

int main(int argc, char **argv)
{
	static const struct stress_case cases[] = {
		{ "upheaval", upheaval }, { "hot", hot }, { "chaos", chaos },
	};

	if (argc == 3)
		return job_after_exec(argv);
	return run_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
