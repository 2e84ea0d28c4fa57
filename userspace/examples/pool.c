// SPDX-License-Identifier: MIT
/*
 * A connection pool: many threads share a few connections. Each slot's label
 * is the index of a connection, so the pool needs no free list and no lock.
 */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include <ksem.h>

enum { CONNECTIONS = 3, THREADS = 8, QUERIES = 25 };

static struct ksem *pool;
static int connections[CONNECTIONS];
static atomic_int asked, answered;

/* Stands in for a database: a process that echoes until the connection closes. */
static int connect_to_server(void)
{
	int ends[2], query;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
		err(1, "socketpair");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (pid == 0) {
		close(ends[0]);
		while (recv(ends[1], &query, sizeof(query), 0) > 0)
			send(ends[1], &query, sizeof(query), 0);
		_exit(0);
	}
	close(ends[1]);
	return ends[0];
}

static void ask(int connection)
{
	int query = asked++, reply;

	if (send(connection, &query, sizeof(query), 0) < 0 ||
	    recv(connection, &reply, sizeof(reply), 0) != sizeof(reply))
		err(1, "query %d", query);
	if (reply != query)
		errx(1, "two threads shared a connection");
	answered++;
}

static void *client(void *unused)
{
	for (int i = 0; i < QUERIES; i++) {
		struct ksem_slot slot;

		if (ksem_acquire_with(pool, 1, NULL, &slot, 1) != 1)
			err(1, "ksem_acquire_with");
		ask(connections[atoi(slot.label)]);
		/* All threads add to the process's one hold, so say which slot goes back. */
		if (ksem_release_with(pool, 1, slot.label, NULL) < 0)
			err(1, "ksem_release_with");
	}
	return unused;
}

int main(void)
{
	struct ksem_config config = { .set = KSEM_CONFIG_SLOTS, .slots = "0,1,2" };
	char name[KSEM_NAME_SIZE];
	pthread_t threads[THREADS];

	for (int i = 0; i < CONNECTIONS; i++)
		connections[i] = connect_to_server();

	snprintf(name, sizeof(name), "pool.%d", getpid());
	pool = ksem_open_with(name, KSEM_OPEN_USE | KSEM_OPEN_CREATE | KSEM_OPEN_EXCL |
			      KSEM_OPEN_TEMPORARY, &config);
	if (!pool)
		err(1, "%s", name);

	for (int i = 0; i < THREADS; i++) {
		if (pthread_create(&threads[i], NULL, client, NULL))
			errx(1, "cannot start a thread");
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	printf("%d threads got %d answers over %d connections\n", THREADS, answered, CONNECTIONS);
	ksem_close(pool);
	return 0;
}
