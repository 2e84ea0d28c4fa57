// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>

#include "chaos_job.h"

bool job_granted(const struct job *job, int result, bool try, uint64_t deadline)
{
	enum pool_kind kind = kind_of(job->pool);

	arena->counts[GRANTS] += result >= 0;
	arena->counts[TIMEOUTS] += result == -ETIMEDOUT;
	arena->counts[INTERRUPTIONS] += result == -EINTR;
	if (result >= 0)
		return true;
	if ((result == -EAGAIN && try) ||
	    (result == -ETIMEDOUT && deadline && now_ns() >= deadline) ||
	    (result == -EINTR && !try && (arena->noisy || (job->by_driver && in_round(TIMED)))) ||
	    (result == -ECANCELED && job->seat->revoked) ||
	    (result == -ERANGE && (kind == RESIZED || kind == RELABELLED)) ||
	    (result == -ENXIO && kind == RELABELLED && (*job->wants || job->with)) ||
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
	/* The room must match the weight, though no more than LABELS can come. */
	return (struct ksem_ioc_grant){ .slots = (uintptr_t)job->labels, .room = KSEM_SLOTS_MAX };
}

/* Choose labels, and no more permits than they can hold. */
static void pick_wants(struct job *job)
{
	unsigned int labels = job->pool->limit / job->pool->per_slot, first = below(labels);
	unsigned int count = below(labels + 1);

	for (unsigned int i = 0; i < count; i++)
		sprintf(strchr(job->wants, 0), "%s%c", i ? "," : "", 'a' + (first + i) % labels);
	count = count ?: labels;
	job->with = one_in(4) ? 'a' + (first + below(count)) % labels : 0;
	job->distinct = one_in(4);
	job->permits = MIN(job->permits, count * (job->distinct ? 1 : job->pool->per_slot));
}

/* A revoked worker can believe in more than the limit, which must not overflow its tally. */
unsigned int job_most(const struct job *job)
{
	return TALLY_COUNT / (job->seat->nr_threads > 1 ? THREADS : 1);
}

static struct ksem_ioc_acquire_v2 new_choice(struct job *job)
{
	struct ksem_ioc_acquire_v2 arg = {};

	if (job->pool->wants && !one_in(4))
		pick_wants(job);
	arg.base.permits = job->permits;
	if (one_in(4)) {
		arg.base.note = (uintptr_t)job->pool->name;
		arg.base.note_len = strlen(job->pool->name);
	}
	arg.priority = job->pool->priorities && one_in(2) ? (int)below(3) - 1 : 0;
	arg.want_flags = job->distinct ? KSEM_WANT_DISTINCT : 0;
	arg.wants = *job->wants ? (uintptr_t)job->wants : 0;
	arg.wants_len = strlen(job->wants);
	arg.with = job->with ? (uintptr_t)&job->with : 0;
	arg.with_len = !!job->with;
	return arg;
}

static struct ksem_ioc_acquire_v3 new_request(struct job *job)
{
	struct ksem_ioc_acquire_v3 arg = { .base = new_choice(job) };

	/* Two of the slots are large enough for any of these. */
	if (*job->pool->sizes && !one_in(4))
		job->need = 1 + below(MIN(job_most(job), 3));
	arg.need = job->need;
	if (kind_of(job->pool) == TIMED && one_in(3)) {
		arg.max_hold_ns = 1 + below(2 * MSEC);
		arg.grace_ns = DAY;
	}
	return arg;
}

static bool acquire_plainly(struct job *job)
{
	bool try = one_in(4) || !may_wait_for_ever(job);

	return job_granted(job, OP((try ? raw_try : raw_down)(job->fd, job->permits)), try, 0);
}

bool job_acquire_for(struct job *job, int pidfd)
{
	struct ksem_ioc_acquire_v3 request = new_request(job);
	struct ksem_ioc_acquire *arg = &request.base.base;
	unsigned long call;

	arg->grant = room_for_labels(job);
	if (one_in(8)) {
		arg->flags = KSEM_ACQUIRE_TRY;
	} else if (one_in(2) || !may_wait_for_ever(job)) {
		arg->flags = KSEM_ACQUIRE_DEADLINE;
		arg->deadline_ns = now_ns() + below(one_in(2) ? MSEC / 2 : 4 * MSEC);
	}
	if (pidfd >= 0) {
		arg->flags |= KSEM_ACQUIRE_PIDFD;
		arg->pidfd = pidfd;
	}
	call = request.need || request.max_hold_ns ? KSEM_IOC_ACQUIRE_V3 : KSEM_IOC_ACQUIRE_V2;
	job->nr_labels = OP(raw_ioctl(job->fd, call, &request));
	return job_granted(job, job->nr_labels, arg->flags & KSEM_ACQUIRE_TRY, arg->deadline_ns);
}

static bool acquire_polled(struct job *job)
{
	struct ksem_ioc_acquire_v3 arg = new_request(job);
	struct ksem_ioc_grant grant = room_for_labels(job);
	int request = OP(raw_ioctl(job->fd, KSEM_IOC_REQUEST_V3, &arg));
	bool patient = one_in(2) && may_wait_for_ever(job), held = false;

	if (request < 0)
		return job_granted(job, request, false, 0);
	if (readable_within(request, patient ? -1 : (int)below(2)) && !one_in(8)) {
		job->nr_labels = OP(raw_ioctl(request, KSEM_IOC_COLLECT, &grant));
		held = job_granted(job, job->nr_labels, false, 0);
	} else if (one_in(2)) {
		EXPECT(0, OP(raw_cancel(request)));
	}
	close(request);
	return held;
}

bool job_acquire(struct job *job)
{
	if (one_in(4))
		return acquire_polled(job);
	if (job->pool->per_slot || one_in(2))
		return job_acquire_for(job, -1);
	return acquire_plainly(job);
}

static unsigned int seat_number(const struct job *job)
{
	return job->seat - arena->seats;
}

static struct tally *label_tally(const struct job *job, int index)
{
	const char *label = job->labels[index].label;

	CHECK(label[0] >= 'a' && label[0] < 'a' + LABELS && !label[1]);
	return &job->pool->labels[label[0] - 'a'];
}

/* What the job claims of its slot number @index. It may claim less than it has of a whole one. */
static unsigned int label_claim(const struct job *job, int index)
{
	unsigned int size = job->pool->sizes[job->labels[index].label[0] - 'a'];

	return job->labels[index].permits * (size ? job->need ?: MIN(size, job_most(job)) : 1);
}

/* NULL if the job is under no user's cap */
static struct tally *user_tally(const struct job *job)
{
	if (!job->pool->per_user || job->by_driver)
		return NULL;
	return &job->pool->users[user_of(seat_number(job))];
}

static void check_labels(const struct job *job)
{
	unsigned int labelled = 0;
	bool has_with = false;

	for (int i = 0; i < job->nr_labels; i++) {
		const struct ksem_ioc_slot *slot = &job->labels[i];

		CHECK(!*job->wants || strstr(job->wants, slot->label));
		CHECK(!(job->distinct || *job->pool->sizes) || slot->permits == 1);
		has_with |= slot->label[0] == job->with;
		labelled += slot->permits;
	}
	EXPECT(job->pool->per_slot && !job->by_driver ? job->permits : 0, labelled);
	CHECK(has_with == !!job->with);
	if (*job->wants)
		arena->counts[CHOICES]++;
}

void job_enter(const struct job *job)
{
	struct pool *pool = job->pool;
	unsigned int seat = seat_number(job);

	pool_claim(pool, seat, job->permits);
	if (user_tally(job) && tally_claim(user_tally(job), seat, job->permits) > pool->per_user)
		fail("%s: a user has more than %u permits", pool->name, pool->per_user);
	for (int i = 0; i < job->nr_labels; i++) {
		struct tally *tally = label_tally(job, i);
		unsigned int room = pool->sizes[tally - pool->labels] ?: pool->per_slot;

		if (tally_claim(tally, seat, label_claim(job, i)) > room)
			fail("%s: slot %s is overfilled", pool->name, job->labels[i].label);
	}
	if (job->need)
		arena->counts[PARTS] += job->nr_labels;
	check_labels(job);
}

void job_leave(const struct job *job)
{
	unsigned int seat = seat_number(job);

	for (int i = 0; i < job->nr_labels; i++)
		tally_disclaim(label_tally(job, i), seat, label_claim(job, i));
	if (user_tally(job))
		tally_disclaim(user_tally(job), seat, job->permits);
	tally_disclaim(&job->pool->total, seat, job->permits >> job->pool->shift);
}

void job_check_release(const struct job *job, int result, int expected)
{
	/* After a revoke, threads may have released each other's permits and left a few. */
	if (result == -EPERM && job->seat->revoked)
		OP(raw_release(job->fd, .flags = KSEM_RELEASE_ALL));
	else if (result != expected)
		fail("%s: a release gave %d, not %d", job->pool->name, result, expected);
}

int job_up(const struct job *job)
{
	return OP(raw_up(job->fd, job->permits));
}

void job_release(const struct job *job)
{
	if (!job->nr_labels)
		job_check_release(job, job_up(job), 0);
	for (int i = 0; i < job->nr_labels; i++) {
		const struct ksem_ioc_slot *slot = &job->labels[i];
		struct ksem_ioc_release_v2 arg = {
			{ .permits = slot->permits, .label = (uintptr_t)slot->label, .label_len = 1 },
			.need = job->need,
		};

		job_check_release(job, OP(raw_ioctl(job->fd, KSEM_IOC_RELEASE_V2, &arg)), slot->permits);
	}
}

static bool is_boosted(const struct job *job)
{
	struct sched_param param;

	SYS(sched_getparam(0, &param));
	return param.sched_priority > job->seat->realtime;
}

void job_linger(const struct job *job)
{
	if (one_in(2))
		sched_yield();
	else if (one_in(8))
		usleep(below(200));
	if (kind_of(job->pool) == INHERITED)
		arena->counts[BOOSTS] += is_boosted(job);
	/* This signal races the release that follows. There is a victim, if only the caller. */
	if (arena->noisy && one_in(3))
		signal_thread(&arena->seats[pick_victim()]);
}

void job_fork(const struct job *job, int (*release)(const struct job *job))
{
	pid_t pid = SYS(fork());
	int status;

	/* It exits with whatever it can take. */
	if (!pid) {
		CHECK(!is_boosted(job));
		if (kind_of(job->pool) != UNOWNED) {
			EXPECT(-EPERM, release(job));
			job->pool->grants += !OP(raw_try(job->fd, 1));
		}
		_exit(0);
	}
	SYS(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)));
	CHECK(!status || status == SIGKILL);
}

int job_after_exec(char **argv)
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
	arena->counts[EXECS]++;
	execveat(own_program, "", argv, environ, AT_EMPTY_PATH);
	fail("exec: %m");
}

void job_maybe_quit(const struct job *job, bool may_exec)
{
	if (!job->first_thread || !arena->noisy || !one_in(200))
		return;
	void_seat(seat_number(job));
	/* Linux cannot suspend while an exec waits for a thread that is already frozen. */
	if (may_exec && !arena->upheaval && one_in(2))
		exec_holding(job);
	_exit(0);
}
