/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a command could be run, without running it. */
#ifndef CMD_JOB_EXECUTABLE_H
#define CMD_JOB_EXECUTABLE_H

/* The errno that execvp() would most likely give for @command, or 0. */
int why_not_executable(const char *command);

#endif
