/* SPDX-License-Identifier: GPL-2.0-only */
/* Other processes, and this one's environment and end. */
#ifndef CMD_JOB_PROCESS_H
#define CMD_JOB_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Reports its failure under @name. */
int open_process(const char *name, pid_t pid);
/* ESRCH or EPERM from acting for @pid. */
int explain_process(const char *name, pid_t pid, int error);
int signal_process(int pidfd, int signo);
/* 0 if unknown. */
pid_t parent_of(pid_t pid);
/* Whether /proc shows the pids of this process's namespace. */
bool proc_is_ours(void);
/* Whether @pid sleeps in wait(2), with no other thread and no child but @child. */
bool waits_only_for(pid_t pid, pid_t child);
bool runs_this_program(pid_t pid);
/* Raises the limit on descriptors as far as it goes. */
void allow_many_files(void);
/* A NULL @value unsets. */
void set_variable(const char *name, const char *value);
/* End as if @signo had never been caught. */
__attribute__((noreturn)) void die_by_signal(int signo);

#endif
