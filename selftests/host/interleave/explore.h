/* SPDX-License-Identifier: GPL-2.0-only */
/* Tasks as coroutines, and a search of the orders in which they can take their steps. */
#ifndef INTERLEAVE_EXPLORE_H
#define INTERLEAVE_EXPLORE_H

#include <stdbool.h>

#define CHECK(condition, ...) ((condition) ? (void)0 : explore_fail(__VA_ARGS__))

#define TEXT_OF_(text) #text
#define TEXT_OF(text) TEXT_OF_(text)
#define AT(what) what " at " __FILE__ ":" TEXT_OF(__LINE__)

enum pause {
	PAUSE_STEP,	/* to leave the task here while it could go on is a preemption */
	PAUSE_REST,	/* it may stay here for any time, so leaving it costs nothing */
	PAUSE_EVENT,	/* as PAUSE_REST, and it may also go on in the middle of another */
};

/* The running task, or the one for which the program acts outside the search. */
extern int this_task;

/* Returns the task's number. */
int task_new(const char *name);
/* Runs @body up to its first pause. */
void task_start(int task, void (*body)(void));
/* Let others run before doing @what, and for as long as *@blocked is true. */
void task_pause(enum pause kind, const char *what, const bool *blocked);
__attribute__((noreturn)) void task_end(void);
bool task_has_ended(int task);
/* It is inside something that it will go on with by itself. */
bool task_is_busy(int task);

/* Returns the number of states; or prints why and how it failed, and exits. */
unsigned long explore(unsigned int preemptions);
void explore_replay(const char *schedule);
void explore_fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* What the search calls: after every step, and when no task can go on. */
void after_step(void);
void at_end(void);

#endif
