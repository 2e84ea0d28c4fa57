// SPDX-License-Identifier: GPL-2.0-only
/* What the tasks do, through the library, and what happens to them meanwhile. */
#include <errno.h>
#include <ksem.h>
#include <stdlib.h>
#include <string.h>

#include "../../../userspace/lib/internal.h"
#include "rules.h"
#include "scenario.h"
#include "state.h"
#include "system.h"

#define ARRAY_SIZE(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define SECOND 1000000000LL
#define CACHE_LINE 64
#define NAME "sem"
#define LIMIT(permits) .set = KSEM_CONFIG_LIMIT, .limit = permits
#define ORDERED(how) .set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_ORDER, .limit = 1, .order = how
#define LIMIT_AND(permits, more) .set = KSEM_CONFIG_LIMIT | (more), .limit = permits

/* Each takes permits, rests, and gives them back. */
struct role {
	enum { BLOCKS, TRIES, POLLS, DRIVER } how;
	unsigned int more;	/* permits beyond one */
	int priority, realtime;
	const char *wants;
	unsigned int need;
	bool cached;		/* it starts with permits in its word */
	bool asks;		/* its release asks for a word */
	bool turns;		/* the same, and what it caches may pass the waiters */
	bool twice;		/* it comes back for more */
	bool thread;		/* of the first role's process, with the same handle */
	bool exits;		/* instead of releasing */
};

static const struct workload {
	const char *name;
	struct ksem_config config;
	struct role roles[ROLES];
	bool unordered;
} workloads[] = {
	{ "mutex", { LIMIT(1) } },
	{ "weights", { LIMIT(2) }, { { .more = 1 } } },
	{ "cached", { LIMIT(1) }, { { .cached = true }, { .asks = true }, { TRIES } } },
	{ "threads", { LIMIT(2) }, { { .cached = true }, { .thread = true }, { .more = 1 } } },
	{ "exits", { LIMIT(1) }, { {}, { .exits = true, .cached = true }, {} } },
	{ "polled", { LIMIT(1) }, { { POLLS }, { .exits = true }, {} } },
	{ "driver", { LIMIT(1) }, { {}, { DRIVER }, { POLLS } } },
	{ "priority", { LIMIT(2) }, { { .priority = 1, .more = 1 } } },
	{ "inherit", { LIMIT_AND(1, KSEM_CONFIG_INHERIT), .inherit = 1 }, { { .realtime = 9 } } },
	{ "urgent", { LIMIT(1) }, { { .realtime = 9 }, { .exits = true }, { POLLS, .exits = true } },
	  .unordered = true },
	{ "slots", { KSEM_CONFIG_SLOTS, .slots = "a,b" }, { { .wants = "a" }, { .wants = "a" } },
	  .unordered = true },
	{ "sizes", { KSEM_CONFIG_SLOTS | KSEM_CONFIG_SIZES, .slots = "a,b", .sizes = "4,4" },
	  { { .wants = "a" }, { .need = 2, .wants = "a" }, { .need = 2 } }, .unordered = true },
	{ "one-slot", { KSEM_CONFIG_SLOTS, .slots = "a,b" }, { { .asks = true } } },
	{ "turns", { ORDERED(KSEM_ORDER_ANY) }, { { .turns = true, .twice = true }, { .asks = true } } },
	{ "abandon", { ORDERED(KSEM_ORDER_ANY) }, { { .turns = true }, {}, { POLLS } } },
	{ "rate", { LIMIT_AND(2, KSEM_CONFIG_RATE), .rate = 2, .rate_period_ns = SECOND } },
	{ "max-hold", { LIMIT_AND(1, KSEM_CONFIG_MAX_HOLD), .max_hold_ns = SECOND },
	  { {}, {}, { TRIES } } },
};

enum event { NONE, SIGNAL, RESTART, NOTIFY, DEADLINE, KILL, GROW, SHRINK, RECALL, REMOVE };

static const char *const event_names[] = {
	"none", "signal", "restart", "notify", "deadline", "kill", "grow", "shrink", "recall",
	"remove",
};

static const struct workload *workload;
static enum event event;
static int first_task, target;
static struct ksem *handles[ROLES], *admins_handle;
static void *driver;
static uint64_t *words;
static bool changed;

const char *workload_name(int number)
{
	return number < ARRAY_SIZE(workloads) ? workloads[number].name : NULL;
}

const char *event_name(int number)
{
	return number < ARRAY_SIZE(event_names) ? event_names[number] : NULL;
}

void ksem_free(void *result)
{
	state_free(result);
}

void *library_words(void)
{
	words = state_alloc(this_task, ROLES * CACHE_LINE);
	return words;
}

static int acquire_polled(struct ksem *sem, unsigned int permits, long long deadline_ns)
{
	int request = ksem_request(sem, permits, NULL), error;
	int ret = request < 0 ? -1 : sys_poll(request, deadline_ns) ?: ksem_collect(request, NULL, 0);

	/* Here errno is not the task's own, so it does not outlast a step. */
	error = errno;
	ksem_request_close(request);
	errno = error;
	return ret;
}

static int acquire(const struct role *role, struct ksem *sem, struct ksem_slot *slot)
{
	long long deadline_ns = 0;
	struct timespec deadline = { 0 };
	unsigned int permits = 1 + role->more;
	struct ksem_options options = {
		.flags = KSEM_PRIORITY | KSEM_WANTS | KSEM_NEED,
		.priority = role->priority,
		.wants = role->wants,
		.need = role->need,
	};

	if (event == DEADLINE && this_task == target) {
		deadline_ns = system_clock_ns() + SECOND / 100;
		deadline = (struct timespec){ deadline_ns / SECOND, deadline_ns % SECOND };
		options.deadline = &deadline;
	}
	if (role->how == TRIES)
		return ksem_try_acquire(sem, permits);
	if (role->how == POLLS)
		return acquire_polled(sem, permits, deadline_ns);
	if (role->how == DRIVER)
		return driver_acquire(driver, permits, deadline_ns);
	if (workload->config.slots || role->priority)
		return ksem_acquire_with(sem, permits, &options, role->more ? NULL : slot, 1);
	return deadline_ns ? ksem_acquire_until(sem, permits, &deadline) : ksem_acquire(sem, permits);
}

static bool has_cause(const struct role *role, int error)
{
	return (error == EAGAIN && role->how == TRIES) ||
	       (error == EINTR && system_was_signalled(this_task)) ||
	       (error == ETIMEDOUT && event == DEADLINE && this_task == target) ||
	       (error == EIDRM && event == REMOVE && changed) ||
	       (error == ERANGE && event == SHRINK && changed && role->more) ||
	       (error == ENXIO && event == SHRINK && changed && role->wants);
}

static void take_and_return(const struct role *role, struct ksem *sem, bool again)
{
	unsigned int permits = 1 + role->more;
	struct ksem_slot slot = { 0 };

	sys_pause(PAUSE_REST, "start");
	rules_ask(role->priority);
	if (again && role->turns)
		rules_may_pass();
	if (acquire(role, sem, &slot) < 0) {
		CHECK(has_cause(role, errno), "acquiring fails: %s", strerror(errno));
		rules_leave();
	} else {
		rules_enter(permits, slot.label[0], role->need ? atoi(workload->config.sizes) / role->need : 1);
		sys_pause(PAUSE_REST, "stop using");
		rules_leave();
		if (role->exits)
			sys_exit();
		CHECK(!(role->how == DRIVER ? driver_release(driver, permits) :
					      ksem_release(sem, permits)), "releasing fails");
	}
}

static void play_role(void)
{
	const struct role *role = &workload->roles[this_task - first_task];
	struct ksem *sem = handles[this_task - first_task];

	take_and_return(role, sem, false);
	if (role->twice)
		take_and_return(role, sem, true);
	/* A thread that stayed would keep its killed process, and so the permits. */
	if (event == KILL && workload->roles[1].thread && sem == handles[0])
		sys_exit();
}

static void resize(int by)
{
	bool labelled = workload->config.slots;
	unsigned int limit = (labelled ? 2 : workload->config.limit) + by;
	struct ksem_config config = { LIMIT(limit) };

	if (labelled)
		config = (struct ksem_config){ KSEM_CONFIG_SLOTS, .slots = by > 0 ? "a,b,c" : "b" };
	if (by > 0)
		rules_limit(limit);
	CHECK(!ksem_set(admins_handle, &config), "resizing fails");
	/* A dropped label's holder takes nothing from the others. */
	if (!labelled)
		rules_limit(limit);
}

static void happen(void)
{
	sys_pause(PAUSE_EVENT, "the event");
	changed = true;
	if (event == SIGNAL || event == RESTART)
		system_signal(target, event == RESTART);
	else if (event == NOTIFY)
		system_notify(target);
	else if (event == KILL)
		system_kill(target);
	else if (event == RECALL)
		CHECK(!ksem_set(admins_handle, &(struct ksem_config){ 0 }), "recalling fails");
	else if (event == REMOVE)
		CHECK(!ksem_remove(admins_handle, KSEM_REMOVE_FORCE), "removing fails");
	else
		resize(event == GROW ? 1 : -1);
	/* A limit of 0 is a pause, which has to end. */
	if (event == SHRINK && workload->config.limit == 1) {
		sys_pause(PAUSE_REST, "end the pause");
		rules_limit(1);
		resize(0);
	}
}

bool scenario_makes_sense(const struct scenario *scenario)
{
	const struct role *roles = workloads[scenario->workload].roles;
	const struct role *role = &roles[scenario->target];
	bool has_target = scenario->event >= SIGNAL && scenario->event <= KILL;

	if (scenario->event == RECALL && !roles[0].cached && !roles[1].cached && !roles[0].turns)
		return false;
	/* There a timer reaches a poll only through the worker, as docs/guarantees.md says. */
	if (scenario->preempt_rt && roles[0].turns && roles[2].how == POLLS)
		return false;
	/* The expiry is its event. */
	if (scenario->event != NONE && workloads[scenario->workload].config.max_hold_ns)
		return false;
	/* A driver's permits are not its caller's. */
	if (scenario->event == KILL && role->how == DRIVER)
		return false;
	/* Like roles take each other's places anyway. */
	return !scenario->target || (has_target && memcmp(role, role - 1, sizeof(*role)));
}

static void set_up_role(int number)
{
	static const char *const names[] = { "first", "second", "third" };
	const struct role *role = &workload->roles[number];

	this_task = system_spawn(names[number], role->thread ? first_task : NEW_PROCESS);
	if (!number)
		first_task = this_task;
	if (role->realtime)
		system_set_realtime(this_task, role->realtime);
	if (role->how == DRIVER)
		driver = driver_open(NAME);
	else
		handles[number] = role->thread ? handles[0] : ksem_open(NAME);
	task_start(this_task, play_role);
}

static void warm_up(int number)
{
	const struct role *role = &workload->roles[number];
	struct ksem *sem = handles[number];

	this_task = first_task + number;
	for (int i = 0; (role->cached && !*word_of(sem)) ||
			((role->asks || role->turns) && (sem->cache.skip || !sem->cache.pid)); i++)
		CHECK(i < 10 && !ksem_acquire(sem, 1) && !ksem_release(sem, 1), "nothing is cached");
}

void scenario_set_up(const struct scenario *scenario)
{
	workload = &workloads[scenario->workload];
	event = scenario->event;
	state_init();
	system_boot(scenario->preempt_rt, event == DEADLINE || event == NONE);

	this_task = system_spawn("event", NEW_PROCESS);
	admins_handle = ksem_open_with(NAME, KSEM_OPEN_CREATE, &workload->config);
	CHECK(admins_handle, "creating fails: %s", strerror(errno));
	if (event != NONE && event != DEADLINE)
		task_start(this_task, happen);
	for (int number = 0; number < ROLES; number++)
		set_up_role(number);
	/* Backwards, so that no later call recalls the first role's word. */
	for (int number = ROLES - 1; number >= 0; number--)
		warm_up(number);
	target = first_task + scenario->target;
	rules_start(!workload->unordered);
}

void at_end(void)
{
	CHECK(task_has_ended(first_task - 1), "the event waits for ever");
	for (int number = 0; number < ROLES; number++) {
		const struct role *role = &workload->roles[number];

		CHECK(task_has_ended(first_task + number), "a task waits for ever");
		CHECK(system_realtime(first_task + number) == role->realtime, "a priority stays lent");
		if (!role->thread)
			state_free(handles[number]);
	}
	rules_check_end();
	state_free(admins_handle);
	driver_close(driver);
	system_halt();
	state_free(words);
	state_check_all_freed();
}
