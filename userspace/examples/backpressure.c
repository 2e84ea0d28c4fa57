// SPDX-License-Identifier: MIT
/*
 * A producer and a consumer around a small ring. One process acquires what the
 * other releases, so both semaphores are unowned. A full ring stops the producer.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ksem.h>

enum { RING = 4, ITEMS = 100 };

static struct ksem *spaces, *items;
static int *ring;

static struct ksem *create_counter(const char *what, unsigned int initial)
{
	struct ksem_config config = {
		.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_INITIAL,
		.limit = RING,
		.initial = initial,
	};
	char name[KSEM_NAME_SIZE];
	struct ksem *sem;

	snprintf(name, sizeof(name), "ring.%d.%s", getpid(), what);
	sem = ksem_open_with(name, KSEM_OPEN_USE | KSEM_OPEN_CREATE | KSEM_OPEN_EXCL |
			     KSEM_OPEN_TEMPORARY | KSEM_OPEN_UNOWNED, &config);
	if (!sem)
		err(1, "%s", name);
	return sem;
}

static void produce(void)
{
	/* Nothing returns to an unowned semaphore when a process dies: do not wait for it. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);

	for (int i = 0; i < ITEMS; i++) {
		if (ksem_acquire(spaces, 1))
			err(1, "ksem_acquire");
		ring[i % RING] = i;
		if (ksem_release(items, 1))
			err(1, "ksem_release");
	}
}

static void consume(void)
{
	for (int i = 0; i < ITEMS; i++) {
		if (ksem_acquire(items, 1))
			err(1, "ksem_acquire");
		usleep(500);	/* slower than the producer */
		if (ring[i % RING] != i)
			errx(1, "item %d was overwritten", i);
		if (ksem_release(spaces, 1))
			err(1, "ksem_release");
	}
}

int main(void)
{
	pid_t producer;
	int status;

	ring = mmap(NULL, RING * sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		    -1, 0);
	if (ring == MAP_FAILED)
		err(1, "mmap");
	spaces = create_counter("spaces", RING);
	items = create_counter("items", 0);

	producer = fork();
	if (producer < 0)
		err(1, "fork");
	if (producer == 0) {
		produce();
		return 0;
	}
	consume();
	if (wait(&status) < 0 || status)
		errx(1, "the producer failed");

	printf("%d items passed in order through a ring of %d\n", ITEMS, RING);
	ksem_close(spaces);
	ksem_close(items);
	return 0;
}
