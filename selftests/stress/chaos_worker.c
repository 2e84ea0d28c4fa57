// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each step of a thread takes permits of one pool and gives them back, so
 * nothing can deadlock and every wait must end.
 *
 * Only a worker's first thread forks, execs, exits and opens the device. Two
 * opens by one process share a permit, which the witness driver cannot know.
 */
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include "../lib/driver/probe.h"
#include "../lib/driver/witness.h"
#include "chaos_cache.h"
#include "chaos_worker.h"
#include "events.h"
#include "gates.h"

static struct seat *seat;
static uint64_t first_stream;

/* As a job under "ksem run" does: its permit must outlast the device's release. */
static void use_real_device(const struct job *job)
{
	int device = SYS(open(WITNESS_DEVICE, O_RDWR | O_CLOEXEC));

	job_linger(job);
	job_maybe_quit(job, false);
	close(device);
}

/* The witness goes on counting a whole hold until its keeper is closed. */
static void release_kept(const struct job *job)
{
	int keeper = OP(raw_keep(job->fd, 0));

	CHECK(keeper >= 0 || (keeper == -ENOENT && seat->revoked));
	if (seat->nr_threads == 1) {
		job_check_release(job, job_up(job), 0);
		job_linger(job);
		job_maybe_quit(job, false);
		job_leave(job);
	} else {
		job_leave(job);
		job_release(job);
		job_linger(job);
	}
	arena->counts[KEEPERS] += !close(keeper);
}

/* The module must end the job, and count the hold until the job has closed the device. */
static void die_as_supervisor(const struct job *job, int keeper)
{
	job->pool->orphans = true;
	/* With no memory, it kills the job but does not wait for it. */
	if (kind_of(job->pool) == GATED && !arena->upheaval)
		SYS(open(WITNESS_DEVICE, O_RDWR));
	if (!SYS(fork()))
		for (close(keeper);;)
			pause();
	arena->counts[ORPHANS]++;
	kill(getpid(), SIGKILL);
}

/* In a child, which takes the hold over as "ksem run" does, and exits with it */
static NORETURN void adopt(const struct job *job, int keeper)
{
	/* Such a hold would admit the user's other workers at a gate, unknown to the witness. */
	bool for_user = kind_of(job->pool) != GATED && kind_of(job->pool) != SIZED && one_in(2);
	int result = OP(raw_ioctl(keeper, for_user ? KSEM_IOC_SUPERVISE_USER : KSEM_IOC_SUPERVISE, 0UL));

	result = result ?: OP(raw_adopt(keeper));
	CHECK(!result || (result == -ENOENT && seat->revoked));
	arena->counts[ADOPTIONS] += !result;
	arena->counts[RESERVATIONS] += !result && for_user;
	if (!result && kind_of(job->pool) != FLEETING && one_in(kind_of(job->pool) == GATED ? 2 : 4))
		die_as_supervisor(job, keeper);
	close(keeper);
	job_linger(job);
	if (!result && one_in(2))
		job_check_release(job, job_up(job), 0);
	_exit(0);
}

/* The keeper makes the hold outlast the process that has adopted it. */
static void hand_over(const struct job *job)
{
	int status, keeper = OP(raw_keep(job->fd, 0));
	pid_t pid;

	CHECK(keeper >= 0 || (keeper == -ENOENT && seat->revoked));
	if (keeper >= 0) {
		pid = SYS(fork());
		if (!pid)
			adopt(job, keeper);
		SYS(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)));
		CHECK(!status || status == SIGKILL);
		/* Its own kill comes after the adoption, but another may not. */
		if (!status)
			EXPECT(-EPERM, job_up(job));
		job_linger(job);
	}
	job_leave(job);
	close(keeper);
}

/* Only for a hold that has a time limit, since another would get one with a short grace. */
static void move_time_limit(const struct job *job)
{
	int result = OP(raw_extend(job->fd, find_own(job->fd, KSEM_WHO_MAX_HOLD), 1 + below(8 * MSEC)));

	CHECK(!result || result == -ENOENT || result == -ETIME);
	arena->counts[EXTENSIONS] += !result;
}

static void step_acquire(struct job *job)
{
	if (!job_acquire(job))
		return;
	job_enter(job);
	job_linger(job);
	if (job->first_thread && kind_of(job->pool) == GATED)
		use_real_device(job);
	if (job->first_thread && one_in(kind_of(job->pool) == INHERITED ? 40 : 200))
		job_fork(job, job_up);
	if (kind_of(job->pool) == TIMED && one_in(4))
		move_time_limit(job);
	job_maybe_quit(job, true);
	if (kind_of(job->pool) != UNOWNED && seat->nr_threads == 1 && one_in(40)) {
		hand_over(job);
		return;
	}
	if (kind_of(job->pool) != UNOWNED && one_in(12)) {
		release_kept(job);
		return;
	}
	job_leave(job);
	job_release(job);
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
	if (job_acquire_for(job, pidfd)) {
		job_enter(job);
		job_linger(job);
		job_leave(job);
	}
	kill_and_reap(pid);
	close(pidfd);
}

static int open_gate(const struct job *job, const struct gate *gate)
{
	int flags = one_in(4) ? O_NONBLOCK : 0;
	int fd = OP(or_errno(open(gate->node, O_RDWR | O_CLOEXEC | flags)));

	/* A bounded wait, or a busy label. The witness driver counts its own refusals. */
	if (fd == -EBUSY)
		return -1;
	if (arena->noisy && gate != &witness_gate && gate != &second_gate &&
	    (fd == -ENOENT || fd == -ENODEV || fd == -ENXIO))
		return -1;
	if (!job_granted(job, fd, flags, 0))
		return -1;
	arena->counts[GATE_OPENS]++;
	return fd;
}

/* A device that has just been plugged in has no cover yet, and would let anyone in. */
static int open_plugged(const struct job *job)
{
	int fd = -1, node = open(WITNESS_PLUG, O_PATH | O_CLOEXEC);
	struct gate gate = plug_gate;
	struct statfs file_system;
	char path[48];

	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", node);
	gate.node = path;
	if (!fstatfs(node, &file_system) && file_system.f_type == KSEM_COVER_MAGIC)
		fd = open_gate(job, &gate);
	close(node);
	arena->counts[PLUG_OPENS] += fd >= 0;
	return fd;
}

static void step_gate(struct job *job)
{
	int gate = arena->upheaval && one_in(2) ? open_plugged(job) :
		   open_gate(job, one_in(2) ? &witness_gate : &second_gate);
	void *mapping = NULL;

	if (gate < 0)
		return;
	/* With more threads, the open may have joined a hold that is claimed already. */
	job->permits = seat->nr_threads == 1;
	job_enter(job);
	if (one_in(8)) {
		mapping = mmap(NULL, WITNESS_SIZE, PROT_READ, MAP_SHARED, gate, 0);
		CHECK(mapping != MAP_FAILED);
	}
	if (job->permits && one_in(25))
		job_fork(job, job_up);
	if (mapping)
		close(gate);
	job_linger(job);
	job_maybe_quit(job, false);
	job_leave(job);
	if (mapping)
		munmap(mapping, WITNESS_SIZE);
	else
		close(gate);
}

/* This gate comes and goes, and a session may share its permit, so the witness is not told. */
static void step_zero_gate(const struct job *job)
{
	int gate = open_gate(job, &zero_gate);
	char byte = 1;

	if (gate < 0)
		return;
	job_linger(job);
	CHECK(read(gate, &byte, 1) == 1 && !byte);
	job_maybe_quit(job, false);
	close(gate);
}

/* In a child, since the slot is its process's until that exits. It must find only one device. */
static NORETURN void probe_pool(struct job *job)
{
	unsigned int first = below(2);

	for (unsigned int i = 0; i < 4; i++) {
		unsigned int slot = (first + i) % 2;
		int gate = OP(or_errno(open(pool_gates[slot].node, O_RDWR)));

		if (gate == -EPERM)
			continue;
		close(MUST(gate));
		CHECK(!job->nr_labels || job->labels[0].label[0] == 'a' + (int)slot);
		job->labels[0] = (struct ksem_ioc_slot){ 1, { 'a' + slot } };
		job->nr_labels = 1;
		arena->counts[POOL_OPENS]++;
	}
	if (job->nr_labels) {
		job->permits = 1;
		job_enter(job);
		job_linger(job);
		job_leave(job);
	}
	_exit(0);
}

static void step_pool_gates(struct job *job)
{
	pid_t pid = SYS(fork());
	int status;

	if (!pid)
		probe_pool(job);
	SYS(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)));
	CHECK(!status || status == SIGKILL);
}

static bool read_token(const struct job *job, int fifo, bool try)
{
	char token;

	return job_granted(job, OP(or_errno(read(fifo, &token, 1))), try, 0);
}

/* A build of its own tries for a token, as ninja does. The shared one waits or polls, as make does. */
static void step_token(struct job *job)
{
	bool own = one_in(3);
	int fifo = own ? MUST(OP(raw_jobserver(job->fd))) : arena->jobserver;

	if (own)
		SYS(fcntl(fifo, F_SETFL, O_NONBLOCK));
	if ((!one_in(3) || OP(readable_within(fifo, below(3)))) && read_token(job, fifo, own)) {
		arena->counts[TOKENS_READ]++;
		job->permits = 1;
		job_enter(job);
		job_linger(job);
		job_maybe_quit(job, false);
		job_leave(job);
		if (!own || one_in(2))
			EXPECT(1, OP(write(fifo, "+", 1)));
	}
	if (own)
		close(fifo);
}

static void step_driver(struct job *job)
{
	struct probe_timed timed = { .permits = job->permits, .timeout_ms = below(3) };
	unsigned long give_back = one_in(2) ? PROBE_IOC_RELEASE_IRQ : PROBE_IOC_RELEASE;
	int probe = SYS(open(PROBE_DEVICE, O_RDWR | O_CLOEXEC));
	struct probe_client client = { .who = "chaos" };
	unsigned long permits = job->permits;
	bool held;

	job->by_driver = true;
	strcpy(client.name, job->pool->name);
	EXPECT(0, OP(raw_ioctl(probe, PROBE_IOC_OPEN, &client)));
	if (one_in(4))
		held = job_granted(job, OP(raw_ioctl(probe, PROBE_IOC_TRY, permits)), true, 0);
	else if (one_in(3))	/* Jiffies are too coarse to say when it may time out. */
		held = job_granted(job, OP(raw_ioctl(probe, PROBE_IOC_TIMED, &timed)), false, 1);
	else
		held = job_granted(job, OP(raw_ioctl(probe, PROBE_IOC_ACQUIRE, permits)), false, 0);
	if (held) {
		arena->counts[DRIVER_GRANTS]++;
		job_enter(job);
		job_linger(job);
		job_leave(job);
		if (!one_in(4))
			EXPECT(0, OP(raw_ioctl(probe, give_back, permits)));
	}
	close(probe);
}

static void step_prioritize(const struct job *job)
{
	int result = OP(raw_priority(job->fd, raw_who(job->fd, 1 + below(5)).id, below(5) - 2));

	CHECK(!result || result == -ENOENT);
	arena->counts[NEW_PRIORITIES] += !result;
}

/* A watcher that comes, reads and goes while events are being made */
static void step_watch(struct job *job)
{
	bool all = one_in(4);
	int watcher = MUST(OP(raw_watch(job->fd, all ? KSEM_WATCH_ALL : 0, KSEM_WATCH_SIZE_MIN)));

	step_acquire(job);
	if (all)
		free(watch_drain(watcher).data);
	else if (!one_in(4))
		pool_read_events(job->pool, watcher);
	close(watcher);
}

static unsigned int pick_weight(const struct job *job)
{
	const struct pool *pool = job->pool;
	unsigned int most = MIN(job_most(job), pool->per_user ?: pool->limit >> pool->shift);

	if (*pool->sizes)
		most = 2;
	return (1 + (one_in(kind_of(pool) == CACHED ? 4 : 2) ? below(most) : 0)) << pool->shift;
}

static void take_step(struct job *job)
{
	enum pool_kind kind = kind_of(job->pool);

	if (one_in(16))
		OP(pool_look(job->pool, job->fd));
	else if (one_in(16))
		OP(pool_change(job->pool, job->fd));
	else if (kind == CACHED && arena->noisy && seat->nr_threads == 1 && one_in(8))
		step_scribble(job);
	else if (kind == CACHED && (!arena->noisy || !one_in(4)))
		step_cached(job);
	else if (job->pool->priorities && one_in(10))
		step_prioritize(job);
	else if (job->first_thread && kind == GATED && one_in(2))
		step_gate(job);
	else if (job->first_thread && kind == CHOSEN && one_in(4))
		step_zero_gate(job);
	else if (kind == SIZED && seat->nr_threads == 1 && one_in(16))
		step_pool_gates(job);
	else if (kind == TOKENS && !one_in(4))
		step_token(job);
	else if (job->first_thread && kind != UNOWNED && one_in(200))
		step_pidfd(job);
	else if (kind != UNOWNED && kind != FLEETING && one_in(12))
		step_driver(job);
	else if (one_in(30))
		step_watch(job);
	else
		step_acquire(job);
}

static void step(bool first_thread)
{
	struct pool *pool = pool_in_use();
	struct job job = { .pool = pool, .seat = seat, .first_thread = first_thread, .fd = pool->fd };

	job.permits = pick_weight(&job);
	if (kind_of(pool) == FLEETING)
		job.fd = MUST(OP(raw_open_temporary(pool->name, pool->limit)));
	take_step(&job);
	if (kind_of(pool) == FLEETING)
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
	seat = &arena->seats[index];
	first_stream = generation * (THREADS + 1);
	random_stream(first_stream + THREADS);

	/* ksem counts by the real uid. The effective one keeps every right. */
	SYS(setresuid(ALICE + user_of(index), 0, 0));
	SYS(setpriority(PRIO_PROCESS, 0, seat->nice));
	if (seat->realtime)
		SYS(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ seat->realtime }));
	cache_set_up();

	/* The leader may be any of the threads, or none: a zombie while the others work. */
	leader = one_in(8) ? THREADS : below(seat->nr_threads);
	/* The first starts last, since it may exec, and no thread can be started during that. */
	for (unsigned int i = seat->nr_threads; i--;)
		if (i != leader)
			start_thread(work, &seat->threads[i]);
	if (leader != THREADS)
		work(&seat->threads[leader]);
	for (;;)
		syscall(SYS_exit, 0);
}
