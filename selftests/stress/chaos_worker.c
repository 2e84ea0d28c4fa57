// SPDX-License-Identifier: GPL-2.0-only
/*
 * A worker of the chaos test. Each step of a thread takes permits of one pool
 * and gives them back, so nothing can deadlock and every wait must end.
 *
 * Only a worker's first thread forks, execs, exits and opens the device. Two
 * opens by one process share a permit, which the witness driver cannot know.
 */
#include <sched.h>
#include <sys/mman.h>

#include "../driver/probe.h"
#include "../driver/witness.h"
#include "chaos.h"

/* Every call that reaches ksem counts as an operation. */
#define OP(call) ({ arena->operations++; call; })

#define MOST_PERMITS TALLY_COUNT

/* One step's permits */
struct job {
	struct pool *pool;
	int fd;
	unsigned int permits;
	int nr_labels;
	struct ksem_ioc_slot labels[MOST_PERMITS];
};

static unsigned int seat_index;
static struct seat *seat;
static uint64_t first_stream;

void claim(struct pool *pool, unsigned int index, unsigned int permits)
{
	unsigned int claimed = tally_claim(&pool->total, index, permits);

	/* The name of FLEETING stands for several semaphores at once. */
	if (claimed > pool->limit && kind_of(pool) != FLEETING)
		fail("%s: %u permits in use at a limit of %u", pool->name, claimed, pool->limit);
}

void signal_thread(const struct seat *target)
{
	pid_t pid = target->pid, tid = target->threads[below(target->nr_threads ?: 1)].tid;

	if (pid && tid)
		tgkill(pid, tid, one_in(2) ? SIG_RESTART : SIG_INTERRUPT);
}

/* True for a grant; false for a refusal that this pool and this round can explain. */
static bool granted(const struct job *job, int result, bool try, uint64_t deadline)
{
	enum pool_kind kind = kind_of(job->pool);

	arena->grants += result >= 0;
	arena->timeouts += result == -ETIMEDOUT;
	arena->interruptions += result == -EINTR;
	if (result >= 0)
		return true;
	if ((result == -EAGAIN && try) ||
	    (result == -ETIMEDOUT && deadline && now_ns() >= deadline) ||
	    (result == -EINTR && arena->noisy && !try) ||
	    (result == -ECANCELED && seat->revoked) ||
	    (result == -ERANGE && (kind == RESIZED || kind == RELABELLED)) ||
	    (result == -ENOBUFS && kind == RESIZED && !try) ||
	    (result == -EIDRM && kind == FLEETING))
		return false;
	fail("%s: a request for %u: %s", job->pool->name, job->permits, strerror(-result));
}

/* Nothing returns a dead process's unowned permits, so a wait for them might not end. */
static bool may_wait_for_ever(const struct job *job)
{
	return kind_of(job->pool) != UNOWNED || !arena->noisy;
}

static struct ksem_ioc_grant room_for_labels(struct job *job)
{
	return (struct ksem_ioc_grant){ .slots = (uintptr_t)job->labels, .room = MOST_PERMITS };
}

static bool acquire_plainly(struct job *job)
{
	bool try = one_in(4) || !may_wait_for_ever(job);

	return granted(job, OP((try ? raw_try : raw_down)(job->fd, job->permits)), try, 0);
}

static bool acquire_in_full(struct job *job, int pidfd)
{
	struct ksem_ioc_acquire arg = { .permits = job->permits, .grant = room_for_labels(job) };

	if (one_in(8)) {
		arg.flags = KSEM_ACQUIRE_TRY;
	} else if (one_in(2) || !may_wait_for_ever(job)) {
		arg.flags = KSEM_ACQUIRE_DEADLINE;
		arg.deadline_ns = now_ns() + below(one_in(2) ? MSEC / 2 : 4 * MSEC);
	}
	if (one_in(4)) {
		arg.note = (uintptr_t)job->pool->name;
		arg.note_len = strlen(job->pool->name);
	}
	if (pidfd >= 0) {
		arg.flags |= KSEM_ACQUIRE_PIDFD;
		arg.pidfd = pidfd;
	}
	job->nr_labels = OP(raw_ioctl(job->fd, KSEM_IOC_ACQUIRE, &arg));
	return granted(job, job->nr_labels, arg.flags & KSEM_ACQUIRE_TRY, arg.deadline_ns);
}

static bool acquire_polled(struct job *job)
{
	struct ksem_ioc_grant grant = room_for_labels(job);
	int request = OP(raw_request(job->fd, .permits = job->permits));
	bool patient = one_in(2) && may_wait_for_ever(job), held = false;

	if (request < 0)
		return granted(job, request, false, 0);
	if (readable_within(request, patient ? -1 : (int)below(2)) && !one_in(8)) {
		job->nr_labels = OP(raw_ioctl(request, KSEM_IOC_COLLECT, &grant));
		held = granted(job, job->nr_labels, false, 0);
	} else if (one_in(2)) {
		EXPECT(0, OP(raw_cancel(request)));
	}
	close(request);
	return held;
}

static struct tally *label_tally(const struct job *job, int index)
{
	const char *label = job->labels[index].label;

	CHECK(label[0] >= 'a' && label[0] < 'a' + LABELS && !label[1]);
	return &job->pool->labels[label[0] - 'a'];
}

static void enter(struct job *job)
{
	unsigned int labelled = 0;

	claim(job->pool, seat_index, job->permits);
	for (int i = 0; i < job->nr_labels; i++) {
		unsigned int permits = job->labels[i].permits;

		if (tally_claim(label_tally(job, i), seat_index, permits) > job->pool->per_slot)
			fail("%s: slot %s is overfilled", job->pool->name, job->labels[i].label);
		labelled += permits;
	}
	CHECK(!job->nr_labels || labelled == job->permits);
}

static void leave(struct job *job)
{
	for (int i = 0; i < job->nr_labels; i++)
		tally_disclaim(label_tally(job, i), seat_index, job->labels[i].permits);
	tally_disclaim(&job->pool->total, seat_index, job->permits);
}

static void linger(void)
{
	if (one_in(2))
		sched_yield();
	else if (one_in(8))
		usleep(below(200));
	/* This signal races the release that follows. There is a victim, if only the caller. */
	if (arena->noisy && one_in(3))
		signal_thread(&arena->seats[pick_victim()]);
}

static void check_release(const struct job *job, int result, int expected)
{
	/* After a revoke, threads may have released each other's permits and left a few. */
	if (result == -EPERM && seat->revoked)
		OP(raw_release(job->fd, .flags = KSEM_RELEASE_ALL));
	else if (result != expected)
		fail("%s: a release gave %d, not %d", job->pool->name, result, expected);
}

static void release(const struct job *job)
{
	if (!job->nr_labels)
		check_release(job, OP(raw_up(job->fd, job->permits)), 0);
	for (int i = 0; i < job->nr_labels; i++) {
		const struct ksem_ioc_slot *slot = &job->labels[i];
		int result = OP(raw_release(job->fd, .permits = slot->permits, .label_len = 1,
					    .label = (uintptr_t)slot->label));

		check_release(job, result, slot->permits);
	}
}

/* The child has no part in the hold, and exits with whatever it can take. */
static void fork_briefly(const struct job *job)
{
	pid_t pid = SYS(fork());
	int status;

	if (!pid) {
		if (kind_of(job->pool) != UNOWNED) {
			EXPECT(-EPERM, OP(raw_up(job->fd, 1)));
			OP(raw_try(job->fd, 1));
		}
		_exit(0);
	}
	SYS(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)));
	CHECK(!status || status == SIGKILL);
}

int worker_after_exec(char **argv)
{
	return raw_up(atoi(argv[1]), atoi(argv[2])) ? LOST_IN_EXEC : 0;
}

static NORETURN void exec_holding(const struct job *job)
{
	char fd[16], permits[16], *argv[] = { "chaos", fd, permits, NULL };
	sigset_t all;

	snprintf(fd, sizeof(fd), "%d", (int)SYS(dup(job->fd)));
	snprintf(permits, sizeof(permits), "%u", job->permits);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	arena->execs++;
	execveat(own_program, "", argv, environ, AT_EMPTY_PATH);
	fail("exec: %m");
}

static void maybe_quit(const struct job *job, bool may_exec)
{
	if (!arena->noisy || !one_in(200))
		return;
	void_seat(seat_index);
	if (may_exec && one_in(2))
		exec_holding(job);
	_exit(0);
}

/* As a job under "ksem run" does: its permit must outlast the device's release. */
static void use_real_device(const struct job *job)
{
	int device = SYS(open(WITNESS_DEVICE, O_RDWR | O_CLOEXEC));

	linger();
	maybe_quit(job, false);
	close(device);
}

static void step_acquire(struct job *job, bool first_thread)
{
	bool held;

	if (one_in(4))
		held = acquire_polled(job);
	else if (job->pool->per_slot || one_in(2))
		held = acquire_in_full(job, -1);
	else
		held = acquire_plainly(job);
	if (!held)
		return;
	CHECK(!job->nr_labels == !job->pool->per_slot);
	enter(job);
	linger();
	if (first_thread) {
		if (kind_of(job->pool) == GATED)
			use_real_device(job);
		if (one_in(200))
			fork_briefly(job);
		maybe_quit(job, true);
	}
	leave(job);
	release(job);
}

/* Acquire for a child, whose death is the release. */
static void step_pidfd(struct job *job)
{
	pid_t pid = SYS(fork());
	int pidfd;

	if (!pid) {
		/* Or it would keep alive a request that another thread has closed. */
		close_range(3, ~0U, 0);
		for (;;)
			pause();
	}
	pidfd = SYS(syscall(SYS_pidfd_open, pid, 0));
	if (acquire_in_full(job, pidfd)) {
		enter(job);
		linger();
		leave(job);
	}
	kill_and_reap(pid);
	close(pidfd);
}

static void step_gate(struct job *job)
{
	int flags = one_in(4) ? O_NONBLOCK : 0;
	int gate = OP(or_errno(open(GATE_NODE, O_RDWR | O_CLOEXEC | flags)));
	void *mapping = NULL;

	if (arena->noisy && (gate == -ENOENT || gate == -ENODEV || gate == -ENXIO))
		return;
	/* With more threads, the open may have joined a hold that is claimed already. */
	job->permits = seat->nr_threads == 1;
	if (!granted(job, gate, flags, 0))
		return;
	arena->gate_opens++;
	enter(job);
	if (one_in(8)) {
		mapping = mmap(NULL, WITNESS_SIZE, PROT_READ, MAP_SHARED, gate, 0);
		CHECK(mapping != MAP_FAILED);
	}
	if (one_in(50))
		fork_briefly(job);
	if (mapping)
		close(gate);
	linger();
	maybe_quit(job, false);
	leave(job);
	if (mapping)
		munmap(mapping, WITNESS_SIZE);
	else
		close(gate);
}

static void step_driver(struct job *job)
{
	struct probe_timed timed = { .permits = job->permits, .timeout_ms = below(3) };
	unsigned long give_back = one_in(2) ? PROBE_IOC_RELEASE_IRQ : PROBE_IOC_RELEASE;
	int probe = SYS(open(PROBE_DEVICE, O_RDWR | O_CLOEXEC));
	struct probe_client client = { .who = "chaos" };
	unsigned long permits = job->permits;
	bool held;

	strcpy(client.name, job->pool->name);
	EXPECT(0, OP(raw_ioctl(probe, PROBE_IOC_OPEN, &client)));
	if (one_in(4))
		held = granted(job, OP(raw_ioctl(probe, PROBE_IOC_TRY, permits)), true, 0);
	else if (one_in(3))	/* Jiffies are too coarse to say when it may time out. */
		held = granted(job, OP(raw_ioctl(probe, PROBE_IOC_TIMED, &timed)), false, 1);
	else
		held = granted(job, OP(raw_ioctl(probe, PROBE_IOC_ACQUIRE, permits)), false, 0);
	if (held) {
		arena->driver_grants++;
		enter(job);
		linger();
		leave(job);
		if (!one_in(4))
			EXPECT(0, OP(raw_ioctl(probe, give_back, permits)));
	}
	close(probe);
}

/* WHO is from one instant: the holders fit, and the first waiter does not. */
static void step_look(const struct job *job)
{
	struct records all = OP(raw_query(job->fd, KSEM_IOC_WHO));
	enum pool_kind kind = kind_of(job->pool);
	unsigned int held = 0, wanted = 0;
	const struct ksem_rec_who *who;

	MUST(all.count);
	for_each_record(who, all) {
		if (who->flags & KSEM_WHO_WAITING) {
			wanted = wanted ?: who->permits;
			continue;
		}
		EXPECT(0, wanted);
		held += who->permits;
	}
	free(all.data);
	if (held > job->pool->limit)
		fail("%s: WHO lists %u permits as held", job->pool->name, held);
	if (kind != RESIZED && kind != RELABELLED && kind != UNOWNED && wanted &&
	    held + wanted <= job->pool->limit)
		fail("%s: a request for %u waits while only %u of %u are held", job->pool->name,
		     wanted, held, job->pool->limit);
}

static void step_change(const struct job *job)
{
	static const char * const lists[] = { "a", "b,a", "c,d", "d,b,c", "a,b,c,d", "d" };
	const char *labels = ANY_OF(lists);
	int result;

	switch (kind_of(job->pool)) {
	case RESIZED:
		MUST(OP(raw_set(job->fd, .set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_MAX_WAITERS,
				.limit = 1 + below(job->pool->limit),
				.max_waiters = one_in(4) ? below(4) : KSEM_UNLIMITED)));
		break;
	case RELABELLED:
		MUST(OP(raw_set(job->fd, .set = KSEM_CONFIG_SLOTS, .slots = (uintptr_t)labels,
				.slots_len = strlen(labels))));
		break;
	case FLEETING:
		result = OP(raw_remove(job->fd, one_in(2) ? KSEM_REMOVE_FORCE : 0));
		CHECK(!result || result == -EBUSY || result == -EIDRM);
		break;
	default:
		step_look(job);
	}
}

static void step(bool first_thread)
{
	struct pool *pool = pool_in_use();
	enum pool_kind kind = kind_of(pool);
	unsigned int most = seat->nr_threads > 1 ? THREAD_PERMITS : MOST_PERMITS;
	struct job job = { .pool = pool, .fd = pool->fd, .permits = 1 };

	if (one_in(2))
		job.permits += below(most < pool->limit ? most : pool->limit);
	if (kind == FLEETING)
		job.fd = MUST(OP(raw_open_temporary(pool->name, pool->limit)));

	if (one_in(16))
		step_look(&job);
	else if (one_in(10))
		step_change(&job);
	else if (first_thread && kind == GATED && one_in(2))
		step_gate(&job);
	else if (first_thread && kind != UNOWNED && one_in(200))
		step_pidfd(&job);
	else if (kind != UNOWNED && kind != FLEETING && one_in(12))
		step_driver(&job);
	else
		step_acquire(&job, first_thread);

	if (kind == FLEETING)
		close(job.fd);
}

static NORETURN void *work(void *argument)
{
	struct thread *self = argument;

	random_stream(first_stream + (self - seat->threads));
	self->tid = gettid();
	for (;;) {
		sleep_while(&self->steps, 0);
		self->stepping = true;
		step(self == seat->threads);
		self->stepping = false;
		if (!--self->steps)
			kill(getppid(), SIGCHLD);
	}
}

void worker_main(unsigned int index, uint64_t generation)
{
	unsigned int leader;

	SYS(setpgid(0, 0));
	seat_index = index;
	seat = &arena->seats[index];
	first_stream = generation * (THREADS + 1);
	random_stream(first_stream + THREADS);

	/* The leader may be any of the threads, or none: a zombie while the others work. */
	leader = one_in(8) ? THREADS : below(seat->nr_threads);
	for (unsigned int i = 0; i < seat->nr_threads; i++)
		if (i != leader)
			start_thread(work, &seat->threads[i]);
	if (leader != THREADS)
		work(&seat->threads[leader]);
	for (;;)
		syscall(SYS_exit, 0);
}
