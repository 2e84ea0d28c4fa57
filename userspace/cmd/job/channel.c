// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "job/channel.h"
#include "sem/await.h"

void send_message(int channel, const struct message *message)
{
	send(channel, message, sizeof(*message), MSG_NOSIGNAL);
}

int receive_message(int channel, struct message *message)
{
	ssize_t size;

	/* A peer that left something unread causes one ECONNRESET, ahead of its last messages. */
	do
		size = recv(channel, message, sizeof(*message), MSG_DONTWAIT);
	while (size < 0 && errno == ECONNRESET);
	if (size < 0 && errno == EAGAIN)
		return 0;
	return size == sizeof(*message) ? 1 : -1;
}

bool receive_signal(int signals, struct message *message)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) != sizeof(info))
		return false;
	*message = (struct message){
		.kind = JOB_SIGNALLED,
		.value = info.ssi_signo,
		.uid = info.ssi_uid,
		.code = info.ssi_code,
		.sender = info.ssi_pid,
		.data.sival_ptr = (void *)(uintptr_t)info.ssi_ptr,
		.when_ns = info.ssi_signo == SIGCHLD ? 0 : now_ns(),
	};
	return true;
}
