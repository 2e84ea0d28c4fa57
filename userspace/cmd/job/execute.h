/* SPDX-License-Identifier: GPL-2.0-only */
/* Becoming a job's command. Messages are headed by @request. */
#ifndef CMD_JOB_EXECUTE_H
#define CMD_JOB_EXECUTE_H

/* Before a wait. No more than a warning, since a job that is ahead may yet make the program. */
void warn_unless_executable(const char *request, const char *command);
/* Returns only after reporting a failure, with the exit status for it. */
int execute(const char *request, char **command);

#endif
