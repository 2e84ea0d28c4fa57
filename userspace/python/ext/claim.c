// SPDX-License-Identifier: MIT
/* Waiting for permits, and giving back just those. */
#include "ext.h"

#include <math.h>
#include <poll.h>

#include "word.h"

#define NS_PER_SECOND 1000000000L
/* Fits a 32-bit time_t. A longer timeout is none. */
#define LONGEST_TIMEOUT 1e9

bool claim_parse_permits(PyObject *number, unsigned int *permits)
{
	int overflow;
	long value = number ? PyLong_AsLongAndOverflow(number, &overflow) : 1;

	*permits = value;
	if (value >= 1 && value <= KSEM_LIMIT_MAX)
		return true;
	if (!PyErr_Occurred())
		PyErr_Format(PyExc_ValueError, "a number of permits is from 1 to %d", KSEM_LIMIT_MAX);
	return false;
}

bool claim_parse_timeout(struct claim *claim, PyObject *timeout)
{
	double seconds = timeout == Py_None ? INFINITY : PyFloat_AsDouble(timeout);

	if (isnan(seconds))
		PyErr_SetString(PyExc_ValueError, "a timeout is a number of seconds, or None");
	claim->has_timeout = seconds <= LONGEST_TIMEOUT;
	claim->timeout = seconds > 0 ? seconds : 0;
	return seconds >= 0 || !PyErr_Occurred();
}

static struct timespec *set_deadline(struct timespec *deadline, double timeout)
{
	long long ns;

	clock_gettime(CLOCK_MONOTONIC, deadline);
	ns = deadline->tv_nsec + (long long)(timeout * NS_PER_SECOND);
	deadline->tv_sec += ns / NS_PER_SECOND;
	deadline->tv_nsec = ns % NS_PER_SECOND;
	return deadline;
}

/*
 * The first step of ksem_acquire(), whose second would not tell the slots.
 * Permits of slots are never cached.
 */
bool claim_take_cached(struct claim *claim, struct ksem *sem)
{
	claim->nr_slots = 0;
	if (claim->options.note || (claim->options.flags & ~KSEM_TRY))
		return false;
	if (word_take(word_of(sem), claim->permits))
		return true;
	ksem__missed(sem);
	return false;
}

bool claim_make_room(struct claim *claim)
{
	claim->slots = claim->slots ?: malloc(room_for(claim->permits) * sizeof(*claim->slots));
	return claim->slots;
}

/* Returns false, with errno set, if the deadline has passed. */
static bool time_left(const struct timespec *deadline, struct timespec *left)
{
	clock_gettime(CLOCK_MONOTONIC, left);
	left->tv_sec = deadline->tv_sec - left->tv_sec;
	left->tv_nsec = deadline->tv_nsec - left->tv_nsec;
	if (left->tv_nsec < 0) {
		left->tv_sec--;
		left->tv_nsec += NS_PER_SECOND;
	}
	errno = ETIMEDOUT;
	return left->tv_sec >= 0;
}

/*
 * Python's signal handlers do not restart calls, so each would send a blocking
 * request to the back, and a periodic one would keep it there. A polled request
 * stays in its place.
 */
static int wait_polled(struct claim *claim, struct ksem *sem)
{
	const struct timespec *deadline = claim->options.deadline;
	struct ksem_options options = claim->options;
	struct pollfd request = { .events = POLLIN };
	struct timespec left;
	PyThreadState *thread;
	int ret;

	if (PyErr_CheckSignals())
		return -1;
	options.deadline = NULL;
	request.fd = ksem_request(sem, claim->permits, &options);
	if (request.fd < 0)
		return -1;
	for (;;) {
		ret = PyErr_CheckSignals() ?: ksem_collect(request.fd, claim->slots, claim->permits);
		if (ret >= 0 || PyErr_Occurred() || errno != EAGAIN)
			break;
		if (deadline && !time_left(deadline, &left))
			break;
		thread = PyEval_SaveThread();
		ppoll(&request, 1, deadline ? &left : NULL, NULL);
		PyEval_RestoreThread(thread);
	}
	ksem_request_close(request.fd);
	return ret;
}

/* Returns 0; or -1, with nothing held and either errno or a signal handler's exception. */
int claim_wait(struct claim *claim, struct ksem *sem)
{
	struct timespec deadline;
	PyThreadState *thread;
	int ret, error;

	claim->options.deadline = claim->has_timeout ? set_deadline(&deadline, claim->timeout) : NULL;
	if (!claim_make_room(claim) || PyErr_CheckSignals())
		return -1;
	thread = PyEval_SaveThread();
	ret = ksem_acquire_with(sem, claim->permits, &claim->options, claim->slots, claim->permits);
	error = errno;
	PyEval_RestoreThread(thread);
	errno = error;
	if (ret < 0 && errno == EINTR)
		ret = wait_polled(claim, sem);
	if (ret < 0)
		return -1;

	claim->nr_slots = ret;
	/* A grant beats a signal, whose exception would otherwise come once the caller holds. */
	if (!PyErr_CheckSignals())
		return 0;
	claim_release(claim, sem);
	return -1;
}

int claim_release(struct claim *claim, struct ksem *sem)
{
	int error = 0;

	if (!claim->nr_slots)
		return ksem_release(sem, claim->permits);
	for (struct ksem_slot *slot = claim->slots; slot < claim->slots + claim->nr_slots; slot++) {
		if (ksem_release_with(sem, slot->permits, slot->label, &claim->options) < 0)
			error = errno;
	}
	return error ? fail(error) : 0;
}
