/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A state is the program's static data, what has been allocated here, and the live part of
 * each task's stack. What must outlast going back to a state is therefore thread-local.
 */
#ifndef INTERLEAVE_STATE_H
#define INTERLEAVE_STATE_H

#include <stdbool.h>
#include <stddef.h>

#define TASKS_MAX 8
#define STACK_SIZE 65536

/* The bottom of each task's live stack, or NULL. */
extern char *stack_bottom[TASKS_MAX];

void state_init(void);
char *state_stack(int task);
bool state_is_static(const volatile void *address);

void *state_alloc(int task, size_t size);
void state_free(const void *block);
void state_check_all_freed(void);

bool state_visit(unsigned int preemptions_left);
size_t state_visited(void);
size_t state_save(void);
void state_restore(size_t saved);
void state_drop(size_t saved);

#endif
