// SPDX-License-Identifier: GPL-2.0-only
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base.h"
#include "job/process.h"
#include "job/systemd.h"

#define SOCKET_VARIABLE	"NOTIFY_SOCKET"
#define MAIN_VARIABLE	"SYSTEMD_EXEC_PID"
#define MESSAGE_SIZE	4096	/* the most that systemd takes */
#define MESSAGE_FDS	253	/* the most that the kernel passes */
#define MESSAGES_MAX	512	/* at a time, so that a flood keeps no signal waiting */
#define ANCESTORS_MAX	256

static struct sockaddr_un manager = { .sun_family = AF_UNIX };
static socklen_t manager_size;

void inherit_systemd_variables(pid_t front)
{
	static const char * const names[] = { "LISTEN_PID", "WATCHDOG_PID", MAIN_VARIABLE };
	char own[16];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *value = getenv(names[i]);

		if (value && atoi(value) == front) {
			snprintf(own, sizeof(own), "%d", getpid());
			set_variable(names[i], own);
			/* It would tell that this is not the process for which it was set. */
			if (!i)
				set_variable("LISTEN_PIDFDID", NULL);
		}
	}
}

int receive_notifications(void)
{
	const char *path = getenv(SOCKET_VARIABLE), *main_pid = getenv(MAIN_VARIABLE);
	struct sockaddr_un own = { .sun_family = AF_UNIX };
	socklen_t size = sizeof(own) - 1;
	int fd;

	if (!path || (*path != '/' && *path != '@') || strlen(path) >= sizeof(manager.sun_path) ||
	    (main_pid && atoi(main_pid) != getpid()))
		return -1;
	manager_size = stpcpy(manager.sun_path, path) - (char *)&manager;
	if (*path == '@')
		manager.sun_path[0] = '\0';

	/* Given no name, the kernel chooses an abstract one. */
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, (struct sockaddr *)&own, sizeof(own.sun_family)) ||
	    getsockname(fd, (struct sockaddr *)&own, &size)) {
		close(fd);
		return -1;
	}
	own.sun_path[0] = '@';
	set_variable(SOCKET_VARIABLE, own.sun_path);
	return fd;
}

/* Anyone can send to an abstract socket. */
static bool may_notify(const struct ucred *sender)
{
	pid_t pid = sender->pid;

	for (int depth = 0; pid && pid != getpid() && depth < ANCESTORS_MAX; depth++)
		pid = parent_of(pid);
	/* One that has exited by now can be known only by its user. */
	return pid == getpid() || sender->uid == geteuid();
}

static void relay(int socket, struct msghdr *message)
{
	struct cmsghdr *fds = NULL;
	bool allowed = false;

	for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part)) {
		if (part->cmsg_type == SCM_CREDENTIALS)
			allowed = may_notify((struct ucred *)CMSG_DATA(part));
		else if (part->cmsg_type == SCM_RIGHTS)
			fds = part;
	}
	message->msg_name = &manager;
	message->msg_namelen = manager_size;
	message->msg_control = fds;
	message->msg_controllen = fds ? fds->cmsg_len : 0;
	if (allowed && !(message->msg_flags & MSG_TRUNC))
		sendmsg(socket, message, MSG_NOSIGNAL);
	for (size_t i = 0; fds && CMSG_LEN(i * sizeof(int)) < fds->cmsg_len; i++)
		close(((int *)CMSG_DATA(fds))[i]);
}

void relay_notifications(int socket)
{
	union {
		struct cmsghdr aligned;
		char bytes[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(MESSAGE_FDS * sizeof(int))];
	} control;
	char text[MESSAGE_SIZE];

	for (int i = 0; socket >= 0 && i < MESSAGES_MAX; i++) {
		struct iovec data = { text, sizeof(text) };
		struct msghdr message = {
			.msg_iov = &data,
			.msg_iovlen = 1,
			.msg_control = &control,
			.msg_controllen = sizeof(control),
		};
		ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT);

		if (size < 0)
			return;
		data.iov_len = size;
		relay(socket, &message);
	}
}
