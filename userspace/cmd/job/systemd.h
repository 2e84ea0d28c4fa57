/* SPDX-License-Identifier: GPL-2.0-only */
/* systemd takes the front for a service's main process. These let the command act as that. */
#ifndef CMD_JOB_SYSTEMD_H
#define CMD_JOB_SYSTEMD_H

#include <sys/types.h>

/* In the command's process: makes the variables that name @front name this process instead. */
void inherit_systemd_variables(pid_t front);
/* If this is a main process that may notify, a socket that NOTIFY_SOCKET now names; else -1. */
int receive_notifications(void);
/* Sends on what has come to that @socket, which may be -1, as this process's own. */
void relay_notifications(int socket);

#endif
