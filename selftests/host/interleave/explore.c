// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "explore.h"
#include "state.h"

#define STEPS_MAX 4000
/* More than the calls of one step use. */
#define STACK_CLEARED 3072
#define NONE (-1)

/* Not setjmp(), which would put the registers where no hash of the stack sees them. */
typedef void *jump_t[5];

static struct task {
	const char *name, *what;
	void (*body)(void);
	const bool *blocked;
	enum pause pause;
	jump_t jump;
} tasks[TASKS_MAX];

int this_task;
static int nr_tasks;
/* Who goes on at no cost: the last to run or, failing that, the one that an event came into. */
static int last = NONE, interrupted = NONE;

static __thread jump_t scheduler;
static __thread bool in_task;
static __thread char path[STEPS_MAX + 1];
static __thread int steps;

/* A schedule is a letter for each turn of a task, with the number of its steps. */
void explore_fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("# failure: ");
	vprintf(format, args);
	va_end(args);
	printf("\n# schedule: ");
	for (int i = 0, length; i < steps; i += length) {
		for (length = 1; i + length < steps && path[i + length] == path[i];)
			length++;
		printf("%c%d", 'a' + path[i], length);
	}
	printf("\n");
	exit(1);
}

static void crashed(int signal)
{
	explore_fail("%s", strsignal(signal));
}

static __attribute__((noinline, noreturn)) void jump(jump_t to, char **bottom)
{
	if (bottom)
		*bottom = __builtin_frame_address(0);
	__builtin_longjmp(to, 1);
}

__attribute__((noinline)) void task_pause(enum pause kind, const char *what, const bool *blocked)
{
	struct task *task = &tasks[this_task];

	if (!in_task) {
		CHECK(!blocked || !*blocked, "outside the search, %s would wait", what);
		return;
	}
	task->pause = kind;
	task->what = what;
	task->blocked = blocked;
	if (!__builtin_setjmp(task->jump))
		jump(scheduler, &stack_bottom[this_task]);
}

void task_end(void)
{
	tasks[this_task] = (struct task){ .name = tasks[this_task].name };
	stack_bottom[this_task] = NULL;
	jump(scheduler, NULL);
}

static void task_main(void)
{
	tasks[this_task].body();
	task_end();
}

static __attribute__((noinline)) void switch_to(int task, const ucontext_t *start)
{
	this_task = task;
	in_task = true;
	if (!__builtin_setjmp(scheduler)) {
		if (start)
			setcontext(start);
		jump(tasks[task].jump, NULL);
	}
	in_task = false;
}

int task_new(const char *name)
{
	CHECK(nr_tasks < TASKS_MAX, "too many tasks");
	tasks[nr_tasks].name = name;
	return nr_tasks++;
}

void task_start(int task, void (*body)(void))
{
	ucontext_t start;

	tasks[task].body = body;
	getcontext(&start);
	start.uc_stack = (stack_t){ .ss_sp = state_stack(task), .ss_size = STACK_SIZE };
	makecontext(&start, task_main, 0);
	switch_to(task, &start);
}

bool task_has_ended(int task)
{
	return !tasks[task].body;
}

static bool can_run(int task)
{
	return task != NONE && tasks[task].body && !(tasks[task].blocked && *tasks[task].blocked);
}

bool task_is_busy(int task)
{
	return can_run(task) && tasks[task].pause == PAUSE_STEP;
}

static int next_by_default(void)
{
	return task_is_busy(last) ? last : task_is_busy(interrupted) ? interrupted : NONE;
}

static bool preempts(int task)
{
	return next_by_default() != NONE && next_by_default() != task &&
	       tasks[task].pause != PAUSE_EVENT;
}

static void step(int task)
{
	CHECK(steps < STEPS_MAX, "it does not end");
	path[steps++] = task;
	if (tasks[task].pause == PAUSE_EVENT)
		interrupted = next_by_default();
	else if (task != last)
		interrupted = NONE;
	last = task;
	/* Or what other schedules left there would make equal states look different. */
	memset(stack_bottom[task] - STACK_CLEARED, 0, STACK_CLEARED);
	switch_to(task, NULL);
	/* Likewise, what makes no difference to the next choice. */
	last = task_is_busy(last) ? last : NONE;
	interrupted = task_is_busy(interrupted) ? interrupted : NONE;
	this_task = 0;
	after_step();
}

static int list_choices(int *choices, unsigned int left)
{
	int count = 0;

	for (int task = 0; task < nr_tasks; task++) {
		if (can_run(task) && (left || !preempts(task)))
			choices[count++] = task;
	}
	return count;
}

static void search(unsigned int left)
{
	int choices[TASKS_MAX], count, depth;
	size_t saved;

	while ((count = list_choices(choices, left)) == 1)
		step(choices[0]);
	if (!state_visit(left))
		return;
	if (!count) {
		at_end();
		return;
	}
	saved = state_save();
	depth = steps;
	for (int i = 0; i < count; i++) {
		bool cost;

		if (i)
			state_restore(saved);
		steps = depth;
		cost = preempts(choices[i]);
		step(choices[i]);
		search(left - cost);
	}
	state_drop(saved);
}

static void catch_crashes(void)
{
	signal(SIGSEGV, crashed);
	signal(SIGBUS, crashed);
	signal(SIGABRT, crashed);
}

unsigned long explore(unsigned int preemptions)
{
	catch_crashes();
	search(preemptions);
	return state_visited();
}

void explore_replay(const char *schedule)
{
	int choices[TASKS_MAX];
	char *rest;

	catch_crashes();
	for (; *schedule; schedule = rest) {
		int task = *schedule - 'a';

		for (long count = strtol(schedule + 1, &rest, 10); count > 0; count--) {
			CHECK(task >= 0 && task < nr_tasks && can_run(task),
			      "the schedule does not fit");
			printf("# %c %-8s %s\n", *schedule, tasks[task].name, tasks[task].what);
			step(task);
		}
	}
	if (!list_choices(choices, 1))
		at_end();
}
