// SPDX-License-Identifier: GPL-2.0-only
/* What one process pays when nobody else is there. */
#include <fcntl.h>
#include <limits.h>

#include "bench.h"

#define CALLS 10000

struct pair {
	const struct peer *peer;
	unsigned int permits;
};

static void acquire_and_release(void *arg)
{
	const struct pair *pair = arg;

	MUST(pair->peer->acquire(pair->permits));
	MUST(pair->peer->release(pair->permits));
}

void measure_uncontended(void)
{
	for_each_peer(peer) {
		if (peer->create(1))
			time_calls("uncontended", peer->name, CALLS, acquire_and_release,
				   &(struct pair){ peer, 1 });
	}
}

void measure_weights(void)
{
	for_each_peer(peer) {
		if (!peer->has_weights || !peer->create(10000))
			continue;
		for (unsigned int weight = 1; weight <= 10000; weight *= 100) {
			char measure[32];

			snprintf(measure, sizeof(measure), "weight-%u", weight);
			time_calls(measure, peer->name, 20 + CALLS / weight, acquire_and_release,
				   &(struct pair){ peer, weight });
		}
	}
}

static void read_byte(void *fd)
{
	char byte;

	if (read(*(int *)fd, &byte, 1) != 1)
		err(1, "read");
}

static void time_reads(const char *subject, const char *path)
{
	int fd = MUST(open(path, O_RDONLY));

	time_calls("gate-read", subject, CALLS, read_byte, &fd);
	close(fd);
}

/* /dev/zero does next to nothing, which shows the gate at its worst. */
void measure_gate(void)
{
	struct ksem *sem = scratch_semaphore("gate", 0, 1);
	char path[PATH_MAX];

	MUST(ksem_gate_add(sem, ksem_name(sem), "/dev/zero", KSEM_GATE_BLOCK_AUTO));
	snprintf(path, sizeof(path), "/dev/ksem-gate/%s", ksem_name(sem));
	time_reads("ksem", path);
	time_reads("bare device", "/dev/zero");
}
