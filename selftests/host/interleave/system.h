/* SPDX-License-Identifier: GPL-2.0-only */
/* The system as a workload and the library see it. Calls return as the C library's do. */
#ifndef INTERLEAVE_SYSTEM_H
#define INTERLEAVE_SYSTEM_H

#include <stdbool.h>

#include "explore.h"

#define NEW_PROCESS (-1)

/* The first @timer_events timers may ring at any point; later ones need a preemption for that. */
void system_boot(bool preempt_rt, int timer_events);
/* Every process exits, the module is unloaded, and nothing may stay pinned. */
void system_halt(void);
/* A thread of task @process, or of a NEW_PROCESS that has a user of its own. */
int system_spawn(const char *name, int process);
void system_set_realtime(int task, int priority);
int system_realtime(int task);
void system_signal(int task, bool restart);
/* As task_work_add() with TWA_SIGNAL, by any part of the kernel. */
void system_notify(int task);
void system_kill(int task);
bool system_was_signalled(int task);
long long system_clock_ns(void);

/* Called as a task dies, before its descriptors are closed. */
void at_death(void);

/* A moment in user space, at which signals are delivered. */
void sys_pause(enum pause kind, const char *what);
__attribute__((noreturn)) void sys_exit(void);
int sys_open(void);
int sys_close(int fd);
int sys_ioctl(int fd, unsigned long call, unsigned long arg);
int sys_poll(int fd, long long deadline_ns);
int sys_getpid(void);

/* The calls of a driver's ioctl. */
void *driver_open(const char *name);
void driver_close(void *client);
int driver_acquire(void *client, unsigned int permits, long long deadline_ns);
int driver_release(void *client, unsigned int permits);

#endif
