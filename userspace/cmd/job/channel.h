/* SPDX-License-Identifier: GPL-2.0-only */
/* What a job's front and its supervisor tell each other, through a socket pair. */
#ifndef CMD_JOB_CHANNEL_H
#define CMD_JOB_CHANNEL_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "job/ending.h"

enum message_kind {
	JOB_SIGNALLED,	/* by the signal @value; the only kind that the front sends */
	JOB_STARTED,	/* only of a job in the background */
	JOB_STOPPED,	/* by the signal @value */
	JOB_CONTINUED,
	JOB_WARNED,	/* its time limit is @value ms away */
	JOB_LINGERS,	/* the command's wait status is @value, and others of the job live on */
	JOB_ENDED,	/* the same, but the supervisor is about to exit */
};

struct message {
	enum message_kind kind;
	int value;
	pid_t command;		/* from the supervisor; 0 once it has exited */
	enum cause cause;	/* with JOB_ENDED */
	uid_t uid;		/* who sent the signal, or ended the job */
	/* The rest describes a signal. */
	int code;
	pid_t sender;
	union sigval data;
	uint64_t when_ns;
};

void send_message(int channel, const struct message *message);
/* Never waits. 1 with a message, 0 if there is none yet, or -1 if the other process has gone. */
int receive_message(int channel, struct message *message);
/* Takes a pending signal from the signalfd @signals, if there is one. */
bool receive_signal(int signals, struct message *message);

#endif
