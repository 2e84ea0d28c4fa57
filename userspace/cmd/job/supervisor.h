/* SPDX-License-Identifier: GPL-2.0-only */
/* The process that starts a job, watches it, and keeps its holds until it has gone. */
#ifndef CMD_JOB_SUPERVISOR_H
#define CMD_JOB_SUPERVISOR_H

#include "job/job.h"

/* In a child of the front, which has the other end of @channel. @signals is a signalfd for all. */
__attribute__((noreturn)) void supervise(const struct job *job, int channel, int signals);
/* Reports that the job's processes cannot be started. */
void explain_start(const struct job *job, int error);

#endif
