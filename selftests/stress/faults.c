// SPDX-License-Identifier: GPL-2.0-only
/*
 * Faults: fail the first allocation or user copy of a call, then the second,
 * and so on until the call runs untouched. Each attempt is a new process on a
 * new semaphore, so it also meets the allocations that only a first call makes.
 * Two workers share the scenarios. Those that reach beyond their own semaphore,
 * as gates do, are all the first one's.
 */
#include <sys/mman.h>
#include <sys/resource.h>

#include "../lib/driver/probe.h"
#include "../lib/driver/witness.h"
#include "gates.h"
#include "realtime.h"

#define NAME		(first_worker ? PREFIX "1" : PREFIX "2")
#define OTHER_NAME	(first_worker ? PREFIX "1-new" : PREFIX "2-new")
#define DEBUGFS		"/sys/kernel/debug/"
#define QUOTA		"/sys/module/ksem/parameters/user_semaphores"

static bool first_worker = true;

/* What a scenario's call works on */
static int sem, fd;
static struct ksem_ioc_slot slots[4];
static char answer[4096];
static uint64_t word;
static const uint64_t sizes[] = { 8, 6 };

#define SLOTS(list) .slots = (uintptr_t)(list), .slots_len = sizeof(list) - 1
#define NOTE .note = (uintptr_t)"a note", .note_len = 6
#define LABEL_A .label = (uintptr_t)"a", .label_len = 1
#define POOL .base.base = { .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT | KSEM_CONFIG_SIZES | \
				   KSEM_CONFIG_ROTATE | KSEM_CONFIG_DATA,			\
			    SLOTS("b,c"), .per_slot = 1 },					\
	.sizes = (uintptr_t)sizes, .nr_sizes = 2, .rotate = 1, .data = (uintptr_t)"data", .data_len = 4
#define GRANT { (uintptr_t)slots, ARRAY_SIZE(slots), 0 }
#define WANTS .wants = (uintptr_t)"b,a", .wants_len = 3, .with = (uintptr_t)"b", .with_len = 1
#define OPTIONS .base.set = KSEM_CONFIG_ORDER | KSEM_CONFIG_PER_USER | KSEM_CONFIG_MAX_HOLD | \
			    KSEM_CONFIG_RATE | KSEM_CONFIG_INHERIT, \
	.order = KSEM_ORDER_FAIR, .per_user = 4, .max_hold_ns = DAY, .rate = 100, \
	.rate_period_ns = SEC, .inherit = can_inherit()

static void unbound(void)
{
	fd = MUST(raw_device());
}

static void holding(void)
{
	EXPECT(0, raw_down(sem, 2));
}

static void exhausted(void)
{
	EXPECT(0, raw_down(sem, 4));
}

static void own_pidfd(void)
{
	fd = SYS(syscall(SYS_pidfd_open, getpid(), 0));
}

static void granted(void)
{
	fd = MUST(raw_request(sem, .permits = 3, NOTE));
}

static void gated(void)
{
	MUST(gate_add(&witness_gate, sem));
}

static void gated_with_slot(void)
{
	MUST(gate_add_with(&second_gate, sem, TERMS(KSEM_GATE_SHARE_SESSION, .slot = "b")));
}

static void pool_gated(void)
{
	MUST(gate_add_with(&second_gate, sem, TERMS(KSEM_GATE_ONE_SLOT, .slot = "b")));
}

static void open_slot_gate(void)
{
	gated_with_slot();
	SYS(open(second_gate.node, O_RDWR));
}

static void node_to_cover(void)
{
	fd = gate_device(&second_gate);
}

static void open_before_gate(void)
{
	node_to_cover();
	SYS(open(second_gate.node, O_RDWR));
}

static void with_options(void)
{
	MUST(raw_set_v2(sem, OPTIONS));
}

static void waiting_with_options(void)
{
	with_options();
	exhausted();
	fd = MUST(raw_request(sem, .permits = 2));
}

static void urgent_with_options(void)
{
	with_options();
	exhausted();
	become_fifo(10);
}

static void watched(void)
{
	fd = MUST(raw_watch(sem, 0, 0));
	holding();
}

static void plain_holding(void)
{
	EXPECT(0, raw_set(sem, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_LIMIT, .limit = 4));
	holding();
}

/* Its grant has waited, and another request waits behind it. */
static void due_for_turn(void)
{
	plain_holding();
	MUST(raw_set_v2(sem, .base.set = KSEM_CONFIG_ORDER, .order = KSEM_ORDER_ANY));
	fd = MUST(raw_request(sem, .permits = 4));
	MUST(raw_request(sem, .permits = 4));
	EXPECT(0, raw_up(sem, 2) ?: raw_collect(fd));
}

static void sized(void)
{
	MUST(raw_set_sizes(sem, sizes, 2));
}

static void holding_part(void)
{
	sized();
	MUST(raw_acquire_v3(sem, .base.base.permits = 2, .need = 2));
}

static void sizes_exhausted(void)
{
	sized();
	holding();
}

static void drained(void)
{
	EXPECT(0, raw_drain(sem, LABEL_A, NOTE));
}

static void keeping(void)
{
	holding();
	fd = MUST(raw_keep(sem, 0));
}

static void keeping_anothers(void)
{
	struct child holder = child_holding(sem, 2);

	fd = MUST(raw_keep(sem, raw_who(sem, 0).id));
	CHECK(child_kill(&holder));
}

static void serving_jobs(void)
{
	struct ksem_ioc_jobserver arg = { NOTE };

	plain_holding();
	fd = MUST(raw_ioctl(sem, KSEM_IOC_JOBSERVER, &arg));
}

static void real_node(void)
{
	fd = gate_device(&witness_gate);
}

static void gated_real_node(void)
{
	gated();
	real_node();
}

static void gated_holding(void)
{
	gated();
	holding();
}

static void probe(void)
{
	fd = SYS(open(PROBE_DEVICE, O_RDWR));
}

static int open_client(void)
{
	struct probe_client arg = { .who = "faults" };

	strcpy(arg.name, NAME);
	return raw_ioctl(fd, PROBE_IOC_OPEN, &arg);
}

static void client(void)
{
	probe();
	EXPECT(0, open_client());
}

static uint64_t hold_id;

static void holding_known_id(void)
{
	holding();
	hold_id = raw_who(sem, 0).id;
}

static void waiting_known_id(void)
{
	waiting_with_options();
	hold_id = raw_who(sem, 1).id;
}

static int query(unsigned long call)
{
	struct ksem_ioc_query buffer = { .buffer = (uintptr_t)answer, .size = sizeof(answer) };

	return raw_ioctl(sem, call, &buffer);
}

static int create_pool(void)
{
	struct ksem_ioc_open_v3 arg = { .flags = RAW_LOOK_USE | KSEM_OPEN_CREATE, .config = { POOL } };

	strcpy(arg.name, OTHER_NAME);
	return raw_ioctl(fd, KSEM_IOC_OPEN_V3, &arg);
}

#define CALL(name, expression) static int call_##name(void) { return expression; }

CALL(device, raw_device())
CALL(features, raw_ioctl(sem, KSEM_IOC_FEATURES, answer))
CALL(stat, raw_ioctl(sem, KSEM_IOC_STAT, answer))
CALL(open, raw_bind(fd, NAME, RAW_LOOK_USE, NULL))
CALL(create, raw_bind(fd, OTHER_NAME, RAW_LOOK_USE | KSEM_OPEN_CREATE,
		      CONFIG(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_OWNER, SLOTS("x,y,z"),
			     .owner = BOB)))
CALL(relabel, raw_set(sem, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_MODE, SLOTS("b,c,d"),
		      .mode = 0600))
CALL(give_away, raw_set(sem, .set = KSEM_CONFIG_OWNER | KSEM_CONFIG_PER_SLOT, .owner = BOB,
			.per_slot = 3))
CALL(down, raw_down(sem, 3))
CALL(try, raw_try(sem, 1))
CALL(up, raw_up(sem, 2))
CALL(acquire, raw_acquire(sem, .permits = 2, NOTE, .grant = GRANT))
CALL(acquire_for, raw_acquire(sem, .permits = 2, .flags = KSEM_ACQUIRE_PIDFD, .pidfd = fd,
			      .grant = GRANT))
CALL(wait, raw_acquire(sem, .permits = 2, NOTE, .flags = KSEM_ACQUIRE_DEADLINE,
		       .deadline_ns = now_ns() + 20 * MSEC))
CALL(release, raw_release(sem, .permits = 1, LABEL_A))
CALL(request, raw_request(sem, .permits = 2, NOTE))
CALL(collect, raw_ioctl(fd, KSEM_IOC_COLLECT, (&(struct ksem_ioc_grant)GRANT)))
CALL(cancel, raw_cancel(fd))
CALL(revoke, raw_revoke(sem, hold_id))
CALL(remove, raw_remove(sem, KSEM_REMOVE_FORCE))
CALL(info, query(KSEM_IOC_INFO))
CALL(who, query(KSEM_IOC_WHO))
CALL(list, query(KSEM_IOC_LIST))
CALL(gate_list, query(KSEM_IOC_GATE_LIST))
CALL(gate_add, gate_register(&witness_gate, sem, fd, TERMS()))
CALL(gate_remove, gate_unregister(&witness_gate, sem))
CALL(gate_open, or_errno(open(witness_gate.node, O_RDWR)))
CALL(slot_gate_add, gate_register(&second_gate, sem, fd, TERMS(.slot = "b", .pass = "x,y/")))
CALL(cover, gate_cover(&second_gate, fd))
CALL(slot_gate_open, or_errno(open(second_gate.node, O_RDWR)))
CALL(set_options, raw_set_v2(sem, OPTIONS))
CALL(choose, raw_acquire_v2(sem, .base.permits = 2, .base.grant = GRANT, .priority = 1, WANTS))
CALL(request_choice, raw_request_v2(sem, .base.permits = 2, WANTS))
CALL(priority, raw_priority(sem, hold_id, 5))
CALL(end_wait, raw_end_wait(sem, hold_id))
CALL(keep, raw_keep(sem, 0))
CALL(watch, raw_watch(sem, 0, 0))
CALL(watch_all, raw_watch(sem, KSEM_WATCH_ALL, 0))
CALL(read_events, or_errno(read(fd, answer, sizeof(answer))))
CALL(cache, raw_cache(sem, 2, &word))
CALL(client_acquire, raw_ioctl(fd, PROBE_IOC_ACQUIRE, 2UL))
CALL(set_pool, raw_set_v3(sem, POOL))
CALL(part, raw_acquire_v3(sem, .base.base.permits = 2, .base.base.grant = GRANT, .need = 3,
			  .max_hold_ns = DAY))
CALL(request_part, raw_request_v3(sem, .base.base.permits = 1, .need = 3, .max_hold_ns = DAY))
CALL(release_part, raw_ioctl(sem, KSEM_IOC_RELEASE_V2,
			     (&(struct ksem_ioc_release_v2){ { .permits = 1, LABEL_A }, 2 })))
CALL(drain, raw_drain(sem, LABEL_A, NOTE))
CALL(slots, query(KSEM_IOC_SLOTS))
CALL(extend, raw_extend(sem, hold_id, DAY))
CALL(adopt, raw_adopt(fd))
CALL(supervise, raw_ioctl(fd, KSEM_IOC_SUPERVISE_USER, 0UL))
CALL(jobserver, raw_ioctl(sem, KSEM_IOC_JOBSERVER, (&(struct ksem_ioc_jobserver){ NOTE })))
CALL(read_token, or_errno(read(fd, answer, 1)))

static const struct scenario {
	const char *name;
	void (*prepare)(void);
	int (*call)(void);
	int error;		/* of the untouched call */
	bool global;		/* it is for the first worker */
} scenarios[] = {
	{ "opening /dev/ksem", NULL, call_device, 0, false },
	{ "FEATURES", NULL, call_features, 0, false },
	{ "STAT", NULL, call_stat, 0, false },
	{ "OPEN", unbound, call_open, 0, false },
	{ "OPEN, creating", unbound, call_create, 0, false },
	{ "SET, labels", holding, call_relabel, 0, false },
	{ "SET, owner", holding, call_give_away, 0, false },
	{ "DOWN", NULL, call_down, 0, false },
	{ "TRY_DOWN", NULL, call_try, 0, false },
	{ "UP", holding, call_up, 0, false },
	{ "ACQUIRE", NULL, call_acquire, 0, false },
	{ "ACQUIRE, adding to a hold", holding, call_acquire, 0, false },
	{ "ACQUIRE by pidfd", own_pidfd, call_acquire_for, 0, false },
	{ "ACQUIRE, waiting", exhausted, call_wait, -ETIMEDOUT, false },
	{ "RELEASE", holding, call_release, 0, false },
	{ "REQUEST", NULL, call_request, 0, false },
	{ "REQUEST, waiting", exhausted, call_request, 0, false },
	{ "COLLECT", granted, call_collect, 0, false },
	{ "CANCEL", granted, call_cancel, 0, false },
	{ "REVOKE", holding_known_id, call_revoke, 0, false },
	{ "REMOVE", holding, call_remove, 0, false },
	{ "INFO", holding, call_info, 0, false },
	{ "WHO", holding, call_who, 0, false },
	{ "LIST", holding, call_list, 0, false },
	{ "GATE_LIST", gated, call_gate_list, 0, true },
	{ "GATE_ADD", real_node, call_gate_add, 0, true },
	{ "GATE_ADD, again", gated_real_node, call_gate_add, 0, true },
	{ "GATE_REMOVE", gated, call_gate_remove, 0, true },
	{ "opening a gate", gated, call_gate_open, 0, true },
	{ "opening a gate, joining a hold", gated_holding, call_gate_open, 0, true },
	{ "GATE_ADD, with a slot", node_to_cover, call_slot_gate_add, 0, true },
	{ "mounting a cover", node_to_cover, call_cover, 0, true },
	{ "opening a slot's gate", gated_with_slot, call_slot_gate_open, 0, true },
	{ "opening a slot's gate again", open_slot_gate, call_slot_gate_open, 0, true },
	{ "SET, options", holding, call_set_options, 0, false },
	{ "SET, labels, with a waiter", waiting_with_options, call_relabel, 0, false },
	{ "ACQUIRE, choosing labels", with_options, call_choose, 0, false },
	{ "REQUEST, choosing labels", waiting_with_options, call_request_choice, 0, false },
	{ "REQUEST, lending a priority", urgent_with_options, call_request, 0, false },
	{ "PRIORITY", waiting_known_id, call_priority, 0, false },
	{ "END_WAIT", waiting_known_id, call_end_wait, 0, false },
	{ "KEEP", holding, call_keep, 0, false },
	{ "WATCH", NULL, call_watch, 0, false },
	{ "WATCH, all", NULL, call_watch_all, 0, true },
	{ "reading events", watched, call_read_events, 0, false },
	{ "CACHE", plain_holding, call_cache, 0, true },
	{ "ksem_client_open()", probe, open_client, 0, false },
	{ "ksem_client_acquire()", client, call_client_acquire, 0, false },
	{ "OPEN, creating with sizes", unbound, create_pool, 0, false },
	{ "SET, sizes", holding, call_set_pool, 0, false },
	{ "ACQUIRE, adding a part", holding_part, call_part, 0, false },
	{ "REQUEST, waiting for a part", sizes_exhausted, call_request_part, 0, false },
	{ "RELEASE, a part", holding_part, call_release_part, 0, false },
	{ "DRAIN", holding, call_drain, 0, false },
	{ "SLOTS", drained, call_slots, 0, false },
	{ "EXTEND", holding_known_id, call_extend, 0, false },
	{ "ADOPT", keeping_anothers, call_adopt, 0, false },
	{ "SUPERVISE_USER", keeping, call_supervise, 0, false },
	{ "JOBSERVER", plain_holding, call_jobserver, 0, false },
	{ "reading a token", serving_jobs, call_read_token, 0, false },
	{ "GATE_ADD, with an early file", open_before_gate, call_slot_gate_add, 0, true },
	{ "opening a pool's gate", pool_gated, call_slot_gate_open, 0, true },
	{ "CACHE, for a turn", due_for_turn, call_cache, 0, true },
};

/* An @error of 0 stands for any success. */
static bool ended_with(int result, int error)
{
	return error ? result == error : result >= 0;
}

static int lowest_free_fd(void)
{
	int lowest = SYS(dup(sem));

	close(lowest);
	return lowest;
}

/* All that a failed call must leave as it was. Free the result. */
static char *snapshot(void)
{
	struct records all = raw_query(sem, KSEM_IOC_LIST), holds = raw_query(sem, KSEM_IOC_WHO);
	struct records gates = first_worker ? raw_query(sem, KSEM_IOC_GATE_LIST) : (struct records){};
	const struct ksem_rec_info *info;
	const struct ksem_rec_gate *gate;
	const struct ksem_rec_who *who;
	struct ksem_rec_info_v2 options;
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	for_each_record(info, all)
		if (!strncmp(record_text(info, name), NAME, strlen(NAME)))
			fprintf(out, "%s: kind %#x, mode %o, owner %u, '%s', '%s', %u of %u held; ",
				record_text(info, name), info->stat.kind, info->stat.mode,
				info->stat.owner, record_text(info, slots),
				record_text((struct ksem_rec_info_v2 *)info, data), info->held, info->limit);
	options = raw_info_v2(sem);
	fprintf(out, "order %u, per user %u, rate %u, time limit %llu, %u free; ", options.order,
		options.per_user, options.rate, options.max_hold_ns, options.free);
	for_each_record(who, holds)
		fprintf(out, "id %llu: flags %#x, %u on '%s', note '%s'; ", who->id, who->flags,
			who->permits, record_text(who, slots), record_text(who, note));
	for_each_record(gate, gates)
		fprintf(out, "%s: %u opens; ", record_text(gate, name), gate->opens);
	fprintf(out, "%ld users; next descriptor %d", first_worker ? witness_get("users") : 0,
		lowest_free_fd());
	fclose(out);
	free(all.data);
	free(holds.data);
	free(gates.data);
	return text;
}

static void expect_unchanged(const char *what, const char *before)
{
	char *after = snapshot();

	if (strcmp(before, after))
		fail("%s failed, but had an effect\n#   before: %s\n#   after:  %s", what, before,
		     after);
	free(after);
}

/* Run @call with its @nth chance of a fault taken. @hit says whether it had that many. */
static int call_with_fault(int (*call)(void), unsigned int nth, bool *hit)
{
	int control = SYS(open("/proc/thread-self/fail-nth", O_RDWR)), result;
	char text[16];
	int length = sprintf(text, "%u", nth);

	/* Or a page fault of this program's own would take the failure. */
	SYS(mlockall(MCL_CURRENT));
	SYS(pwrite(control, text, length, 0));
	result = call();
	/* These two copy too, so either may be what fails. */
	*hit = pread(control, text, 1, 0) == 1 && text[0] == '0';
	while (pwrite(control, "0", 1, 0) < 0)
		;
	close(control);
	return result;
}

/* In a new process; returns whether a fault was injected. */
static bool attempt(const struct scenario *scenario, unsigned int nth)
{
	char *before;
	int result;
	bool hit;

	if (scenario->prepare)
		scenario->prepare();
	before = snapshot();
	result = call_with_fault(scenario->call, nth, &hit);

	/* The kernel can do without some allocations. */
	if (ended_with(result, scenario->error))
		return hit;
	if (!hit || (result != -ENOMEM && result != -EFAULT))
		fail("%s, fault %u: %s", scenario->name, nth, strerror(-result));
	/* Labels that cannot be stored send the permits back, which ends the request. */
	if (scenario->call == call_collect && !raw_info(sem).holders) {
		EXPECT(-EALREADY, call_collect());
		return true;
	}
	/* A pool's gate gives the slot to the process, whatever then becomes of the open. */
	if (scenario->prepare == pool_gated && raw_held(sem))
		EXPECT(1, raw_release(sem, .flags = KSEM_RELEASE_ALL));
	expect_unchanged(scenario->name, before);
	result = scenario->call();
	if (!ended_with(result, scenario->error))
		fail("%s, again after fault %u: %d", scenario->name, nth, result);
	return true;
}

static void set_up(void)
{
	sem = MUST(raw_create_with(NAME, 0, CONFIG(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT |
						   KSEM_CONFIG_OWNER, SLOTS("a,b"), .per_slot = 2,
						   .owner = ALICE)));
}

static void tear_down(void)
{
	if (first_worker)
		gates_clear_away();
	if (raw_info(sem).stat.kind & KSEM_KIND_REMOVED) {
		EXPECT(0, raw_held(sem));
	} else {
		drop_options(sem);
		resume_all(sem);
		expect_all_free(sem);
	}
	close(sem);
	raw_destroy(NAME);
	raw_destroy(OTHER_NAME);
	if (first_worker)
		EXPECT(0, witness_get("users"));
	progress();
}

static bool attempt_in_child(const struct scenario *scenario, unsigned int nth)
{
	enum { HIT = 10, UNTOUCHED };
	struct child child;
	int status;

	set_up();
	CHILD(&child)
		_exit(attempt(scenario, nth) ? HIT : UNTOUCHED);
	status = child_wait(&child);
	CHECK(status == HIT || status == UNTOUCHED);
	tear_down();
	return status == HIT;
}

/* With a quota of one, a user can create a semaphore only if nothing is still charged. */
static void expect_nothing_charged(uid_t uid)
{
	long quota = MUST(read_number(QUOTA));
	struct child child;
	long result;

	MUST(write_number(QUOTA, 1));
	CHILD(&child) {
		become_user(uid, NO_GROUP);
		child_report(&child, raw_create(NAME, 1));
	}
	result = child_result(&child);
	child_wait(&child);
	MUST(write_number(QUOTA, quota));
	MUST(result);
	MUST(raw_destroy(NAME));
}

static void try_faults(const struct scenario *scenario, atomic_uint *faults)
{
	for (unsigned int nth = 1; attempt_in_child(scenario, nth); nth++)
		++*faults;
}

static void each_fault(void)
{
	static const char * const switches[] = {
		DEBUGFS "failslab/ignore-gfp-wait", DEBUGFS "failslab/verbose",
		DEBUGFS "fail_page_alloc/ignore-gfp-wait", DEBUGFS "fail_page_alloc/min-order",
		DEBUGFS "fail_page_alloc/ignore-gfp-highmem", DEBUGFS "fail_page_alloc/verbose",
		DEBUGFS "fail_usercopy/verbose",
	};
	struct {
		atomic_uint faults, next;
	} *shared = shared_memory(sizeof(*shared));
	struct child second;
	unsigned int next;

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		MUST(write_number(switches[i], 0));
	MUST(witness_reset(2));
	child_fork(&second);
	first_worker = second.pid;
	for (size_t i = 0; first_worker && i < ARRAY_SIZE(scenarios); i++)
		if (scenarios[i].global)
			try_faults(&scenarios[i], &shared->faults);
	while ((next = shared->next++) < ARRAY_SIZE(scenarios))
		if (!scenarios[next].global)
			try_faults(&scenarios[next], &shared->faults);
	if (!first_worker)
		_exit(0);
	EXPECT(0, child_wait(&second));
	CHECK(shared->faults > ARRAY_SIZE(scenarios));
	expect_nothing_charged(ALICE);
	expect_nothing_charged(BOB);
	summary("%u faults in %zu calls", shared->faults, ARRAY_SIZE(scenarios));
}

static int call_without_descriptors(int (*call)(void))
{
	struct rlimit usual, none;
	int result;

	SYS(getrlimit(RLIMIT_NOFILE, &usual));
	none = (struct rlimit){ .rlim_cur = lowest_free_fd(), .rlim_max = usual.rlim_max };
	SYS(setrlimit(RLIMIT_NOFILE, &none));
	result = call();
	SYS(setrlimit(RLIMIT_NOFILE, &usual));
	return result;
}

static bool attempt_at_limit(const struct scenario *scenario)
{
	int (*call)(void) = scenario->call;
	bool needs_one = call == call_device || call == call_request || call == call_gate_open ||
			 call == call_slot_gate_open || call == call_request_choice ||
			 call == call_keep || call == call_watch || call == call_watch_all ||
			 call == call_request_part || call == call_jobserver;
	int expected = needs_one ? -EMFILE : scenario->error;
	char *before;
	int result;

	if (scenario->prepare)
		scenario->prepare();
	before = snapshot();
	result = call_without_descriptors(call);
	if (!ended_with(result, expected))
		fail("%s at the descriptor limit: %d", scenario->name, result);
	if (needs_one)
		expect_unchanged(scenario->name, before);
	return needs_one;
}

static void descriptor_limit(void)
{
	unsigned int refused = 0;
	struct child child;

	MUST(witness_reset(2));
	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
		set_up();
		CHILD(&child)
			child_report(&child, attempt_at_limit(&scenarios[i]));
		refused += MUST(child_result(&child));
		EXPECT(0, child_wait(&child));
		tear_down();
	}
	summary("%zu calls, of which %u were refused", ARRAY_SIZE(scenarios), refused);
}

int main(int argc, char **argv)
{
	static const struct stress_case cases[] = {
		{ "descriptor_limit", descriptor_limit },
		{ "each_fault", each_fault },
	};

	/* Only the debug kernel can inject faults. */
	return run_cases(argc, argv, cases, ARRAY_SIZE(cases) - !on_debug_kernel());
}
