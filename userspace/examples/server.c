// SPDX-License-Identifier: MIT
/*
 * A pre-fork server that sheds load and sets permits aside for its administrator.
 * Every session takes a permit of "all". An ordinary one also takes one of
 * "public", whose limit is lower; the difference is the reserve. A worker that
 * crashes gives its permits back.
 */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <ksem.h>

/* One worker more than places, so that somebody is always there to say no. */
enum { PLACES = 5, RESERVE = 2, WORKERS = PLACES + 1, CALLERS = 4 };
enum { USER = 'u', ADMINISTRATOR = 'a', WELCOME = '+', BUSY = '-' };

static struct ksem *all, *public;
static struct sockaddr_un address = { .sun_family = AF_UNIX };
static socklen_t address_size = sizeof(address);

static void serve(int client)
{
	struct ksem_claim claims[] = {
		{ .sem = all, .permits = 1 },
		{ .sem = public, .permits = 1 },
	};
	struct ksem_options no_wait = { .flags = KSEM_TRY };
	size_t needed;
	char byte;

	/* A real server would authenticate here. */
	if (recv(client, &byte, 1, 0) != 1)
		return;
	needed = byte == ADMINISTRATOR ? 1 : 2;

	if (ksem_acquire_many(claims, needed, &no_wait, NULL)) {
		if (errno != EAGAIN)
			err(1, "ksem_acquire_many");
		send(client, &(char){ BUSY }, 1, MSG_NOSIGNAL);
		return;
	}
	send(client, &(char){ WELCOME }, 1, MSG_NOSIGNAL);
	while (recv(client, &byte, 1, 0) == 1)
		;	/* the session */
	while (needed--)
		ksem_release(claims[needed].sem, 1);
}

static void start_worker(int listener)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid > 0)
		return;
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	for (;;) {
		int client = accept(listener, NULL, NULL);

		if (client < 0)
			err(1, "accept");
		serve(client);
		close(client);
	}
}

static struct ksem *create(const char *what, unsigned int limit)
{
	struct ksem_config config = { .set = KSEM_CONFIG_LIMIT, .limit = limit };
	char name[KSEM_NAME_SIZE];
	struct ksem *sem;

	snprintf(name, sizeof(name), "server.%d.%s", getpid(), what);
	sem = ksem_open_with(name, KSEM_OPEN_USE | KSEM_OPEN_CREATE | KSEM_OPEN_EXCL |
			     KSEM_OPEN_TEMPORARY, &config);
	if (!sem)
		err(1, "%s", name);
	return sem;
}

/* Returns how many got in. They stay connected. */
static int call_server(char role)
{
	int admitted = 0;

	for (int i = 0; i < CALLERS; i++) {
		int server = socket(AF_UNIX, SOCK_STREAM, 0);
		char answer;

		if (server < 0 || connect(server, (struct sockaddr *)&address, address_size) ||
		    send(server, &role, 1, 0) != 1 || recv(server, &answer, 1, 0) != 1)
			err(1, "cannot call the server");
		admitted += answer == WELCOME;
	}
	return admitted;
}

int main(void)
{
	int listener = socket(AF_UNIX, SOCK_STREAM, 0);
	int users, administrators;

	/* Binding to an empty address lets the kernel choose a free one. */
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(sa_family_t)) ||
	    getsockname(listener, (struct sockaddr *)&address, &address_size) ||
	    listen(listener, SOMAXCONN))
		err(1, "cannot listen");
	all = create("all", PLACES);
	public = create("public", PLACES - RESERVE);
	for (int i = 0; i < WORKERS; i++)
		start_worker(listener);

	users = call_server(USER);
	administrators = call_server(ADMINISTRATOR);
	printf("%d of %d users got in, and then %d of %d administrators\n", users, CALLERS,
	       administrators, CALLERS);
	return users != PLACES - RESERVE || administrators != RESERVE;
}
