/* SPDX-License-Identifier: GPL-2.0-only */
/* Other processes, and this one's descriptors, environment and end. */
#ifndef CMD_JOB_PROCESS_H
#define CMD_JOB_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Where /proc hides a process, only @pid and @exited are known, and the rest is zero. */
struct process {
	pid_t pid, parent;
	unsigned long long start;	/* tells it from a later process with that pid */
	unsigned int threads;
	char state;			/* as ps shows it */
	bool exited;			/* all its threads have, but it is not reaped */
	char name[16];
};

/* False if there is no such process. */
bool read_process(pid_t pid, struct process *process);
/* Whether it runs, or is about to. */
bool is_active(const struct process *process);
/* 0 if unknown. */
pid_t parent_of(pid_t pid);
/* Its real user, if that can be read. */
uid_t owner_of(pid_t pid, uid_t otherwise);
/* Whether /proc shows the pids of this process's namespace. */
bool proc_is_ours(void);
/* The start of /proc/@pid/@file as a string; "" if it cannot be read. */
char *read_proc(pid_t pid, const char *file, char *text, size_t size);

/* A pidfd, or -1. */
int try_open_process(pid_t pid);
/* The same, but it reports its failure under @name. */
int open_process(const char *name, pid_t pid);
/* ESRCH or EPERM from acting for @pid. */
int explain_process(const char *name, pid_t pid, int error);
int signal_process(int pidfd, int signo);

/* Raises the limit on descriptors as far as it goes. */
void allow_many_files(void);
/* Closes every descriptor but @fds, which it sorts. Negative ones are ignored. */
void close_all_but(int *fds, size_t count);
/* A closed standard descriptor must not be reused for a socket, where messages would then go. */
void fill_standard_descriptors(void);
/* A NULL @value unsets. */
void set_variable(const char *name, const char *value);
/* Makes ps show @name, followed by @command if @with_command. That ends the command line. */
void set_title(const char *name, char **command, bool with_command);
/* End as if @signo had never been caught. */
__attribute__((noreturn)) void die_by_signal(int signo);

#endif
