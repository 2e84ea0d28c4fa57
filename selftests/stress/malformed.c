// SPDX-License-Identifier: GPL-2.0-only
/*
 * Malformed calls: two unprivileged users, with two threads each, damage valid
 * arguments and send them to descriptors that the other thread keeps replacing.
 *
 * Every error must be a documented one, a reserved field that is not zero must
 * be refused, root's semaphore must not change, and no permit may be lost.
 *
 * No random series of calls makes a count large, since that takes thousands of
 * right ones in a row. So a second case draws a few calls with large arguments,
 * and repeats them for as long as that makes the permits held grow.
 */
#include <stddef.h>
#include <sys/mman.h>

#include "gates.h"

#define THREADS		2
#define PAGE		4096
#define BUFFER_SIZE	(2 * PAGE)
#define BYSTANDER	PREFIX "bystander"

/* Fixed descriptor numbers, so that damage to one often hits another */
enum { HANDLES = 8, REQUESTS = 4 };
enum { OWN_PIDFD = 32, ROOT_PIDFD, FIRST_HANDLE, FIRST_REQUEST = FIRST_HANDLE + HANDLES };

union argument {
	struct ksem_ioc_open open;
	struct ksem_ioc_config config;
	struct ksem_ioc_acquire acquire;
	struct ksem_ioc_release release;
	struct ksem_ioc_grant grant;
	struct ksem_ioc_revoke revoke;
	struct ksem_ioc_query query;
	struct ksem_ioc_gate gate;
	struct ksem_ioc_open_v2 open_v2;
	struct ksem_ioc_config_v2 config_v2;
	struct ksem_ioc_acquire_v2 acquire_v2;
	struct ksem_ioc_query_v2 query_v2;
	struct ksem_ioc_priority priority;
	struct ksem_ioc_keep keep;
	struct ksem_ioc_cache cache;
	struct ksem_ioc_watch watch;
	struct ksem_ioc_jobserver jobserver;
	struct ksem_ioc_drain drain;
	struct ksem_ioc_extend extend;
	struct ksem_ioc_open_v3 open_v3;
	struct ksem_ioc_config_v3 config_v3;
	struct ksem_ioc_acquire_v3 acquire_v3;
	struct ksem_ioc_release_v2 release_v2;
	unsigned char bytes[sizeof(struct ksem_ioc_open_v3)];
	uint32_t words[sizeof(struct ksem_ioc_open_v3) / 4];
	uint64_t value;
};

/* This thread's only memory that the kernel may write to, followed by a page that faults */
static __thread char *buffer;
static __thread char labels[32];
static __thread uint64_t some_id, last_id;	/* the first and the last of a listing */
static __thread int some_fd;		/* where that was made */
static unsigned int climbed;		/* in the second case, its rounds so far */

/* Mostly at or near the largest limit, or a part of it */
static unsigned int large(void)
{
	return (KSEM_LIMIT_MAX >> (one_in(2) ? 0 : below(4))) - one_in(4);
}

static unsigned int some_permits(void)
{
	return climbed ? large() : 1 + below(3);
}

static void fill_config(struct ksem_ioc_config *config)
{
	static const char * const lists[] = { "a", "a,b,c", "c,b", "gpu0,gpu1,a" };
	const char *list = ANY_OF(lists);

	if (one_in(2)) {
		*config = *CONFIG(.set = KSEM_CONFIG_LIMIT, .limit = climbed ? large() : below(40));
	} else if (climbed) {
		*config = *CONFIG(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT,
				  .per_slot = large(), .slots = (uintptr_t)labels);
		config->slots_len = sprintf(labels, "%s%u", list, climbed);
	} else {
		*config = *CONFIG(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT,
				  .per_slot = below(12), .slots = (uintptr_t)strcpy(labels, list),
				  .slots_len = strlen(list));
		if (one_in(4))
			labels[below(config->slots_len)] = one_in(2) ? ',' : random_bits();
	}
	if (one_in(4)) {
		config->set |= KSEM_CONFIG_MAX_WAITERS;
		config->max_waiters = below(4);
	}
}

static void fill_set(union argument *arg)
{
	fill_config(&arg->config);
}

static void fill_open(union argument *arg)
{
	if (one_in(8))
		strcpy(arg->open.name, BYSTANDER);
	else
		sprintf(arg->open.name, PREFIX "%u", below(6));
	arg->open.flags = one_in(8) ? below(4) : RAW_LOOK_USE;
	if (one_in(4))
		return;
	arg->open.flags |= KSEM_OPEN_CREATE | (one_in(2) ? KSEM_OPEN_TEMPORARY : 0) |
			   (one_in(6) ? KSEM_OPEN_UNOWNED : 0);
	fill_config(&arg->open.config);
	arg->open.config.set |= KSEM_CONFIG_MODE;
	arg->open.config.mode = 0666;
}

static void fill_permits(union argument *arg)
{
	arg->value = some_permits();
}

static void fill_request(union argument *arg)
{
	arg->acquire.permits = some_permits();
	if (one_in(3)) {
		arg->acquire.note = (uintptr_t)"a note";
		arg->acquire.note_len = 1 + below(7);
	}
	if (one_in(4)) {
		arg->acquire.flags = KSEM_ACQUIRE_PIDFD;
		arg->acquire.pidfd = OWN_PIDFD + below(3);
	}
}

static void fill_grant(union argument *arg)
{
	arg->grant = (struct ksem_ioc_grant){ .slots = (uintptr_t)buffer, .room = 1 + below(8) };
	if (climbed)
		arg->grant.room = KSEM_SLOTS_MAX;
}

static void fill_acquire(union argument *arg)
{
	union argument grant;

	fill_request(arg);
	fill_grant(&grant);
	arg->acquire.grant = grant.grant;
	arg->acquire.flags |= one_in(2) ? KSEM_ACQUIRE_TRY : KSEM_ACQUIRE_DEADLINE;
	if (arg->acquire.flags & KSEM_ACQUIRE_DEADLINE)
		arg->acquire.deadline_ns = one_in(8) ? now_ns() + below(MSEC / 4) : 1;
}

static void fill_release(union argument *arg)
{
	if (one_in(2))
		arg->release.flags = KSEM_RELEASE_ALL;
	else
		arg->release.permits = some_permits();
	if (one_in(4)) {
		arg->release.label = (uintptr_t)"a";
		arg->release.label_len = 1;
	}
	if (one_in(4)) {
		arg->release.flags |= KSEM_RELEASE_PIDFD;
		arg->release.pidfd = OWN_PIDFD + below(3);
	}
}

static void fill_query(union argument *arg)
{
	arg->query.size = below(BUFFER_SIZE);
	arg->query.buffer = (uintptr_t)buffer + BUFFER_SIZE - arg->query.size;
}

static void fill_revoke(union argument *arg)
{
	arg->revoke.id = some_id;
}

static void fill_gate(union argument *arg)
{
	strcpy(arg->gate.name, witness_gate.name);
}

static void fill_flag(union argument *arg)
{
	arg->value = one_in(4);
}

/* A damaged time limit may be short, but only ever signals these users, who ignore that. */
static void fill_options(struct ksem_ioc_config_v2 *config)
{
	config->base.set |= KSEM_CONFIG_ORDER | KSEM_CONFIG_PER_USER | KSEM_CONFIG_RATE;
	config->order = below(3);
	config->per_user = one_in(2) ? KSEM_UNLIMITED : 1 + below(8);
	if (one_in(4)) {
		config->rate = 1 + below(8);
		config->rate_period_ns = 1 + below(MSEC);
	}
	if (one_in(4)) {
		config->base.set |= KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_GRACE;
		config->max_hold_ns = 1 + below(10 * MSEC);
		config->grace_ns = DAY;
	}
}

/* SIGKILL would end the test. */
static void lengthen_grace(struct ksem_ioc_config_v2 *config)
{
	if (!(config->base.set & KSEM_CONFIG_MAX_HOLD) && !(config->base.set & KSEM_CONFIG_GRACE))
		return;
	config->base.set |= KSEM_CONFIG_GRACE;
	config->grace_ns = MAX(config->grace_ns, DAY);
}

static void fill_set_v2(union argument *arg)
{
	fill_set(arg);
	fill_options(&arg->config_v2);
}

static void fill_open_v2(union argument *arg)
{
	fill_open(arg);
	if (arg->open.flags & KSEM_OPEN_CREATE)
		fill_options(&arg->open_v2.config);
}

static void fill_choice(struct ksem_ioc_acquire_v2 *acquire)
{
	static const char * const lists[] = { "", "a", "b,a", "c,gpu0" };

	acquire->priority = (int)below(5) - 3;
	acquire->want_flags = one_in(4);
	acquire->wants = (uintptr_t)strcpy(labels, ANY_OF(lists));
	acquire->wants_len = strlen(labels);
	acquire->with = (uintptr_t)"a";
	acquire->with_len = one_in(4);
}

static void fill_acquire_v2(union argument *arg)
{
	fill_acquire(arg);
	fill_choice(&arg->acquire_v2);
}

static void fill_request_v2(union argument *arg)
{
	fill_request(arg);
	fill_choice(&arg->acquire_v2);
}

static void fill_pool(struct ksem_ioc_config_v3 *config)
{
	static const uint64_t sizes[] = { 4, KSEM_SIZE_MAX, 1, 0 };
	struct ksem_ioc_config *base = &config->base.base;

	if (base->slots && !climbed) {
		base->set |= KSEM_CONFIG_SIZES | KSEM_CONFIG_ROTATE;
		base->per_slot = 1;
		config->sizes = (uintptr_t)(sizes + one_in(4));
		config->nr_sizes = one_in(2) ? 1 : 3;
		config->rotate = one_in(2);
	}
	base->set |= KSEM_CONFIG_DATA;
	config->data = (uintptr_t)"some data";
	config->data_len = below(11);
}

static void fill_set_v3(union argument *arg)
{
	(one_in(2) ? fill_set : fill_set_v2)(arg);
	fill_pool(&arg->config_v3);
}

static void fill_open_v3(union argument *arg)
{
	fill_open(arg);
	if (arg->open.flags & KSEM_OPEN_CREATE)
		fill_pool(&arg->open_v3.config);
}

static uint64_t some_need(void)
{
	return one_in(8) ? KSEM_SIZE_MAX >> below(2) : below(4);
}

static void fill_terms(struct ksem_ioc_acquire_v3 *acquire)
{
	if (one_in(3))
		fill_choice(&acquire->base);
	acquire->need = climbed ? 0 : some_need();
	if (one_in(3))
		acquire->max_hold_ns = 1 + below(10 * MSEC);
}

static void fill_acquire_v3(union argument *arg)
{
	fill_acquire(arg);
	fill_terms(&arg->acquire_v3);
}

static void fill_request_v3(union argument *arg)
{
	fill_request(arg);
	fill_terms(&arg->acquire_v3);
}

static void fill_release_v2(union argument *arg)
{
	fill_release(arg);
	if (arg->release.label)
		arg->release_v2.need = some_need();
}

static void fill_priority(union argument *arg)
{
	arg->priority = (struct ksem_ioc_priority){ .id = last_id, .priority = -(int)below(5) };
}

static void fill_end_wait(union argument *arg)
{
	arg->revoke.id = last_id;
}

static void fill_keep(union argument *arg)
{
	arg->keep.id = one_in(2) ? some_id : 0;
}

static void fill_cache(union argument *arg)
{
	arg->cache = (struct ksem_ioc_cache){ .permits = 1, .word = (uintptr_t)buffer };
}

static void fill_watch(union argument *arg)
{
	arg->watch = (struct ksem_ioc_watch){ .flags = one_in(4), .size = KSEM_WATCH_SIZE_MIN };
}

static void fill_jobserver(union argument *arg)
{
	arg->jobserver.priority = -(int)below(3);
	if (one_in(2)) {
		arg->jobserver.note = (uintptr_t)"a note";
		arg->jobserver.note_len = 1 + below(7);
	}
}

/* Mostly a resume, or little else would get anywhere. */
static void fill_drain(union argument *arg)
{
	arg->drain.flags = one_in(8) ? 0 : KSEM_DRAIN_RESUME;
	arg->drain.label = (uintptr_t)"a";
	arg->drain.label_len = one_in(2);
}

static void fill_extend(union argument *arg)
{
	arg->extend = (struct ksem_ioc_extend){ .id = one_in(2) ? some_id : last_id, .max_hold_ns = DAY };
}

#define CALL(call, ...) { #call, KSEM_IOC_##call, __VA_ARGS__ }
#define FIELD(member) { offsetof(union argument, member), sizeof(((union argument *)0)->member) }

static const struct call {
	const char *name;
	unsigned long number;
	unsigned int weight;
	void (*fill)(union argument *arg);
	struct field {
		size_t offset, size;
	} reserved, output;
} calls[] = {
	CALL(FEATURES, 1, NULL, {}, {}),
	CALL(STAT, 1, NULL, {}, {}),
	CALL(OPEN, 12, fill_open, FIELD(open.config.reserved), {}),
	CALL(SET, 12, fill_set, FIELD(config.reserved), {}),
	CALL(DOWN, 1, fill_permits, {}, {}),
	CALL(TRY_DOWN, 6, fill_permits, {}, {}),
	CALL(UP, 8, fill_permits, {}, {}),
	CALL(ACQUIRE, 16, fill_acquire, FIELD(acquire.reserved), FIELD(acquire.grant.slots)),
	CALL(RELEASE, 16, fill_release, FIELD(release.reserved), {}),
	CALL(REQUEST, 8, fill_request, FIELD(acquire.reserved), {}),
	CALL(COLLECT, 6, fill_grant, FIELD(grant.reserved), FIELD(grant.slots)),
	CALL(CANCEL, 2, NULL, FIELD(value), {}),
	CALL(REVOKE, 4, fill_revoke, FIELD(revoke.reserved), {}),
	CALL(REMOVE, 1, fill_flag, {}, {}),
	CALL(INFO, 3, fill_query, FIELD(query.reserved), FIELD(query.buffer)),
	CALL(WHO, 5, fill_query, FIELD(query.reserved), FIELD(query.buffer)),
	CALL(LIST, 1, fill_query, FIELD(query.reserved), FIELD(query.buffer)),
	CALL(GATE_LIST, 1, fill_query, FIELD(query.reserved), FIELD(query.buffer)),
	CALL(GATE_ADD, 1, fill_gate, FIELD(gate.reserved), {}),
	CALL(GATE_REMOVE, 1, fill_gate, FIELD(gate.reserved), {}),
	CALL(GATE_ADD_V2, 1, fill_gate, FIELD(gate.reserved), {}),
	CALL(STAT_V2, 1, NULL, {}, {}),
	CALL(OPEN_V2, 6, fill_open_v2, FIELD(open.config.reserved), {}),
	CALL(SET_V2, 8, fill_set_v2, FIELD(config.reserved), {}),
	CALL(ACQUIRE_V2, 10, fill_acquire_v2, FIELD(acquire.reserved), FIELD(acquire.grant.slots)),
	CALL(REQUEST_V2, 8, fill_request_v2, FIELD(acquire.reserved), {}),
	CALL(WHO_V2, 5, fill_query, FIELD(query_v2.reserved), FIELD(query.buffer)),
	CALL(PRIORITY, 8, fill_priority, FIELD(priority.reserved), {}),
	CALL(END_WAIT, 6, fill_end_wait, FIELD(revoke.reserved), {}),
	CALL(KEEP, 4, fill_keep, FIELD(keep.reserved), {}),
	CALL(CACHE, 6, fill_cache, FIELD(cache.reserved), FIELD(cache.word)),
	CALL(ADOPT, 4, NULL, FIELD(value), {}),
	CALL(SUPERVISE, 2, NULL, FIELD(value), {}),
	CALL(SUPERVISE_USER, 2, NULL, FIELD(value), {}),
	CALL(EXTEND, 6, fill_extend, {}, {}),
	CALL(DRAIN, 2, fill_drain, FIELD(drain.reserved), {}),
	CALL(SLOTS, 1, fill_query, FIELD(query.reserved), FIELD(query.buffer)),
	CALL(JOBSERVER, 1, fill_jobserver, FIELD(jobserver.reserved), {}),
	CALL(FEATURES_V2, 1, NULL, {}, {}),
	CALL(WATCH, 1, fill_watch, {}, {}),
	CALL(OPEN_V3, 5, fill_open_v3, FIELD(open_v3.config.reserved), {}),
	CALL(SET_V3, 8, fill_set_v3, FIELD(config_v3.reserved), {}),
	CALL(ACQUIRE_V3, 10, fill_acquire_v3, FIELD(acquire.reserved), FIELD(acquire.grant.slots)),
	CALL(REQUEST_V3, 5, fill_request_v3, FIELD(acquire.reserved), {}),
	CALL(RELEASE_V2, 5, fill_release_v2, FIELD(release.reserved), {}),
	CALL(GATE_ADD_V3, 1, fill_gate, FIELD(gate.reserved), {}),
};

static struct {
	atomic_ulong damaged, intact, overflows, reads, accepted[ARRAY_SIZE(calls)];
} *counts;

static const struct call *pick_call(void)
{
	const struct call *call;

	do
		call = &ANY_OF(calls);
	while (below(16) >= call->weight);
	return call;
}

static uint64_t bad_pointer(void)
{
	uint64_t end = (uintptr_t)buffer + BUFFER_SIZE;
	const uint64_t pointers[] = {
		0, 1, end, end - 1 - below(64), 1ULL << 63, 0xffff888000000000, -1ULL - below(PAGE),
	};

	return ANY_OF(pointers);
}

static void damage(union argument *arg, size_t size)
{
	static const uint32_t edges[] = {
		0, 1, 2, 63, 64, 255, 256, 257, 0777, 01000, KSEM_SLOTS_MAX, KSEM_SLOTS_MAX + 1,
		KSEM_LIMIT_MAX + 1, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff,
	};
	uint64_t pointer = bad_pointer();

	switch (below(8)) {
	case 0:
		for (size_t i = below(size); i < size; i++)
			arg->bytes[i] = random_bits();
		break;
	case 1:
		memcpy(arg->bytes + 8 * below(size / 8), &pointer, sizeof(pointer));
		break;
	case 2:
		arg->words[below(size / 4)] += below(5) - 2;
		break;
	case 3:
	case 4:
		arg->bytes[below(size)] ^= 1 << below(8);
		break;
	default:
		arg->words[below(size / 4)] = ANY_OF(edges);
	}
}

/* A damaged pointer must not make the kernel overwrite this program. */
static void confine(union argument *arg, struct field output)
{
	uint64_t pointer;

	if (!output.size)
		return;
	memcpy(&pointer, arg->bytes + output.offset, sizeof(pointer));
	if (pointer && pointer - (uintptr_t)buffer > BUFFER_SIZE)
		pointer = bad_pointer();
	memcpy(arg->bytes + output.offset, &pointer, sizeof(pointer));
}

static bool is_zero(const union argument *arg, struct field field)
{
	static const union argument zero;

	return !memcmp(arg->bytes + field.offset, &zero, field.size);
}

static bool is_documented(int error)
{
	static const int errors[] = {
		ENOTTY, EBADFD, EFAULT, EINVAL, ENAMETOOLONG, EISCONN, ENOENT, EEXIST, EACCES,
		EPERM, EDQUOT, E2BIG, EIDRM, EBADF, ERANGE, EAGAIN, ETIMEDOUT, ENOBUFS, EINTR,
		ECANCELED, EOVERFLOW, EALREADY, EBUSY, ENOSPC, ENXIO, ETIME,
	};

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errors[i] == error)
			return true;
	return false;
}

static void replace(int number, int fd)
{
	SYS(dup2(fd, number));
	close(fd);
}

static int pick_fd(const struct call *call)
{
	bool on_request = _IOC_NR(call->number) >= _IOC_NR(KSEM_IOC_COLLECT);

	if (call->fill == fill_priority || call->fill == fill_end_wait || call->fill == fill_extend)
		return some_fd ?: FIRST_HANDLE;
	if (one_in(16))
		on_request = !on_request;
	return on_request ? FIRST_REQUEST + below(REQUESTS) : FIRST_HANDLE + below(HANDLES);
}

/* A shorter size, or another direction or number; the type stays, so that only ksem gets it. */
static void call_unknown(const struct call *call)
{
	unsigned long number = call->number ^ (random_bits() & random_bits() & 0xffff00ff);

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		if (!((calls[i].number ^ number) & ~IOCSIZE_MASK) &&
		    (_IOC_SIZE(calls[i].number) ? _IOC_SIZE(number) >= _IOC_SIZE(calls[i].number) :
						  !_IOC_SIZE(number)))
			return;
	EXPECT(-ENOTTY, raw_ioctl(pick_fd(call), number, buffer));
	counts->damaged++;
}

static void judge(const struct call *call, const union argument *arg, int result)
{
	if (result < 0) {
		if (!is_documented(-result))
			fail("%s: %s", call->name, strerror(-result));
		counts->overflows += result == -EOVERFLOW;
		return;
	}
	if (!is_zero(arg, call->reserved))
		fail("%s accepted a reserved field that is not zero", call->name);
	counts->accepted[call - calls]++;
}

/* In any of its sizes */
#define IS(call, name) (_IOC_NR((call)->number) == _IOC_NR(KSEM_IOC_##name))

static void note_ids(int fd, const struct ksem_ioc_query *query)
{
	struct ksem_rec_who who;

	some_fd = fd;
	/* A recall may have written over a record. */
	for (size_t offset = 0; offset + sizeof(who) <= query->size; offset += MAX(who.size, 8)) {
		memcpy(&who, (char *)(uintptr_t)query->buffer + offset, sizeof(who));
		last_id = who.id;
		if (!offset)
			some_id = who.id;
	}
}

/* Read or write a jobserver or a watcher, with a buffer that may not be there. */
static void transfer(int fd)
{
	size_t size = one_in(4) ? random_bits() >> below(64) : below(BUFFER_SIZE);
	bool bad = size > BUFFER_SIZE || one_in(3);
	uint64_t pointer = bad ? bad_pointer() : (uintptr_t)buffer;
	long result;

	switch (below(4)) {
	case 0:
		result = or_errno(syscall(SYS_write, fd, pointer, size));
		break;
	case 1:
		result = raw_ioctl(fd, FIONREAD, pointer);
		break;
	default:
		readable(fd);
		result = or_errno(syscall(SYS_read, fd, pointer, size));
		counts->reads += result > 0;
	}
	if (result < 0 && result != -EMSGSIZE && !is_documented(-result))
		fail("a read or a write: %s", strerror(-result));
}

/* Put the descriptor that @call has returned among the others. */
static void add_descriptor(const struct call *call, int fd)
{
	if (IS(call, JOBSERVER) && !one_in(8))
		SYS(fcntl(fd, F_SETFL, O_NONBLOCK));
	for (int left = IS(call, JOBSERVER) && !climbed ? 8 : 0; left; left--)
		transfer(fd);
	replace(FIRST_REQUEST + below(REQUESTS), fd);
}

static void call_once(const struct call *call)
{
	bool by_value = !_IOC_SIZE(call->number), intact = climbed ? !one_in(8) : one_in(4), fresh;
	size_t size = _IOC_SIZE(call->number) ?: sizeof(uint64_t);
	union argument arg = {};
	uint64_t word = (uintptr_t)&arg;
	int fd, result;

	if (call->fill)
		call->fill(&arg);
	for (int left = intact ? 0 : 1 + one_in(3) + one_in(8); left; left--)
		damage(&arg, size);
	confine(&arg, call->output);
	if (IS(call, SET) && call->number != KSEM_IOC_SET)
		lengthen_grace(&arg.config_v2);
	if (IS(call, OPEN) && call->number != KSEM_IOC_OPEN)
		lengthen_grace(&arg.open_v2.config);
	if ((IS(call, ACQUIRE) || IS(call, REQUEST)) && arg.acquire_v3.max_hold_ns)
		arg.acquire_v3.grace_ns = MAX(arg.acquire_v3.grace_ns, DAY);
	if (call->number == KSEM_IOC_EXTEND && arg.extend.max_hold_ns)
		arg.extend.max_hold_ns = MAX(arg.extend.max_hold_ns, DAY);
	if (by_value) {
		word = arg.value;
	} else if (!intact && one_in(20)) {
		/* Cut short by the faulting page, or not there at all */
		size_t part = below(size);

		word = (uintptr_t)memcpy(buffer + BUFFER_SIZE - part, &arg, part);
		word = one_in(2) ? word : below(PAGE);
	}

	fresh = IS(call, OPEN) && !one_in(8);
	fd = fresh ? MUST(raw_device()) : pick_fd(call);
	result = raw_ioctl(fd, call->number, word);
	judge(call, &arg, result);
	if (result >= 0 && !by_value && word != (uintptr_t)&arg)
		fail("%s accepted an argument that it could not reach", call->name);
	++*(intact ? &counts->intact : &counts->damaged);

	if (fresh && (result >= 0 || one_in(100)))
		replace(FIRST_HANDLE + below(HANDLES), fd);
	else if (fresh)
		close(fd);
	else if ((IS(call, REQUEST) || IS(call, KEEP) || IS(call, WATCH) || IS(call, JOBSERVER)) &&
		 result >= 0)
		add_descriptor(call, result);
	else if (IS(call, WHO) && result > 0)
		note_ids(fd, &arg.query);
}

/* Nobody may ever release, so a signal has to end this thread's waits. */
static void interrupt_regularly(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM };
	struct itimerspec period = { { .tv_nsec = 20 * MSEC }, { .tv_nsec = 20 * MSEC } };
	timer_t timer;

	event._sigev_un._tid = gettid();
	SYS(timer_create(CLOCK_MONOTONIC, &event, &timer));
	SYS(timer_settime(timer, 0, &period, NULL));
}

/* Some calls seldom find what they need, so go on until each has. Only root may change gates. */
static bool is_done(unsigned long wanted)
{
	if (counts->damaged < wanted)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		if (calls[i].fill != fill_gate && !counts->accepted[i])
			return counts->damaged >= 20 * wanted;
	return counts->reads || counts->damaged >= 20 * wanted;
}

static void start_calling(void)
{
	/* Private, so that it can be a cache's word too. */
	buffer = mmap(NULL, BUFFER_SIZE + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	SYS(mprotect(buffer + BUFFER_SIZE, PAGE, PROT_NONE));
	interrupt_regularly();
}

static NORETURN void *call_until_done(void *stream)
{
	unsigned long wanted = amount(15000, 100000, 1000000);

	random_stream((uintptr_t)stream);
	start_calling();
	while (!is_done(wanted)) {
		if (one_in(40))
			call_unknown(pick_call());
		else if (one_in(40))
			transfer(FIRST_REQUEST + below(REQUESTS));
		else
			call_once(pick_call());
		progress();
	}
	/* Ends the other thread too, wherever it is. */
	_exit(0);
}

static void become_caller(uid_t uid)
{
	close_range(3, ~0U, 0);
	replace(OWN_PIDFD, SYS(syscall(SYS_pidfd_open, getpid(), 0)));
	replace(ROOT_PIDFD, SYS(syscall(SYS_pidfd_open, getppid(), 0)));
	become_user(uid, NO_GROUP);
	for (int fd = FIRST_HANDLE; fd < FIRST_REQUEST + REQUESTS; fd++)
		replace(fd, MUST(raw_device()));
	catch_signal(SIGALRM, 0);
	signal(SIGTERM, SIG_IGN);
}

static NORETURN void be_user(uid_t uid)
{
	uintptr_t stream = uid * THREADS;

	become_caller(uid);
	for (int i = 1; i < THREADS; i++)
		start_thread(call_until_done, (void *)(stream + i));
	call_until_done((void *)stream);
}

static void audit_leftovers(int device)
{
	struct records all = raw_query(device, KSEM_IOC_LIST);
	const struct ksem_rec_info *info;

	MUST(all.count);
	for_each_record(info, all) {
		int sem;

		if (info->stat.owner != ALICE && info->stat.owner != BOB)
			continue;
		/* Only a rate that remembers a grant may keep a temporary one, and not for ever. */
		if (info->stat.kind & KSEM_KIND_TEMPORARY) {
			CHECK(((const struct ksem_rec_info_v2 *)info)->rate);
			continue;
		}
		sem = MUST(raw_open(record_text(info, name)));
		if (info->stat.kind & KSEM_KIND_UNOWNED && info->held)
			EXPECT(0, raw_up(sem, info->held));
		drop_options(sem);
		resume_all(sem);
		expect_all_free(sem);
		close(sem);
		progress();
	}
	free(all.data);
}

static void malformed(void)
{
	int bystander = MUST(raw_create_with(BYSTANDER, 0,
					     CONFIG(.set = KSEM_CONFIG_LIMIT, .limit = 3)));
	struct ksem_rec_info before, after;
	unsigned long accepted = 0;
	int status;

	counts = shared_memory(sizeof(*counts));
	MUST(gate_add(&witness_gate, bystander));
	EXPECT(0, raw_down(bystander, 1));
	before = raw_info(bystander);
	for (uid_t uid = ALICE; uid <= BOB; uid++)
		if (!SYS(fork()))
			be_user(uid);
	while (wait(&status) > 0)
		EXPECT(0, status);

	after = raw_info(bystander);
	CHECK(!memcmp(&before, &after, sizeof(before)));
	audit_leftovers(bystander);
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		/* A call that never gets past its checks has hardly been tested. */
		if ((calls[i].fill == fill_gate) != !counts->accepted[i])
			fail("%s succeeded %lu times", calls[i].name, counts->accepted[i]);
		accepted += counts->accepted[i];
	}
	CHECK(counts->reads);
	summary("%lu damaged ioctls among %lu, of which %lu succeeded; %lu reads of tokens or events",
		counts->damaged, counts->damaged + counts->intact, accepted, counts->reads);
}

/* One round of the calls that @series stands for. Only the labels differ from the last one. */
static void call_series(uint64_t series)
{
	random_stream(series);
	climbed++;
	for (int left = 2 + below(2); left; left--) {
		const struct call *call = pick_call();

		if (!IS(call, OPEN) && !IS(call, DOWN))
			call_once(call);
	}
	progress();
}

/* Repeat @series on a new semaphore while that makes it grow fast. Returns the most that it held. */
static unsigned int climb_with(uint64_t series)
{
	int sem = MUST(raw_create(PREFIX "climb", KSEM_LIMIT_MAX));
	unsigned int held = 0, before;

	for (int fd = FIRST_HANDLE; fd < FIRST_REQUEST + REQUESTS; fd++)
		SYS(dup2(sem, fd));
	do {
		before = held;
		call_series(series);
		call_series(series);
		held = raw_info(sem).held;
	} while (held >= before + (uint64_t)KSEM_LIMIT_MAX / 4);
	if (MAX(before, held) > KSEM_HELD_MAX)
		fail("series %llu took the permits held to %u, and then to %u",
		     (unsigned long long)series, before, held);
	/* The series may have done either. */
	ioctl(sem, KSEM_IOC_RELEASE, &(struct ksem_ioc_release){ .flags = KSEM_RELEASE_ALL });
	raw_remove(sem, KSEM_REMOVE_FORCE);
	close(sem);
	return MAX(before, held);
}

static NORETURN void be_climber(void)
{
	unsigned long series, at_bound = 0, wanted = amount(2, 10, 100);
	unsigned int peak = 0;

	become_caller(ALICE);
	start_calling();
	for (series = 0; at_bound < wanted; series++) {
		unsigned long overflows = counts->overflows;
		unsigned int held = climb_with(series);

		at_bound += counts->overflows > overflows;
		peak = MAX(peak, held);
		if (series > 10000 * wanted)
			fail("only %lu of %lu series met EOVERFLOW", at_bound, series);
	}
	summary("%lu of %lu series met EOVERFLOW, with up to %u permits held", at_bound, series, peak);
	_exit(0);
}

static void climb(void)
{
	int status;

	counts = shared_memory(sizeof(*counts));
	if (!SYS(fork()))
		be_climber();
	SYS(wait(&status));
	EXPECT(0, status);
}

int main(int argc, char **argv)
{
	static const struct stress_case cases[] = { { "malformed", malformed }, { "climb", climb } };

	return run_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
