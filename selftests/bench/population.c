// SPDX-License-Identifier: GPL-2.0-only
/* How opening and listing grow with the number of semaphores. */
#include "measure.h"
#include "scratch.h"

#define MOST 10000

static char names[MOST][KSEM_NAME_SIZE];
static unsigned int population;

static void grow_to(unsigned int count)
{
	for (; population < count; population++) {
		ksem_close(scratch_semaphore("many", population, 1));
		scratch_name(names[population], "many", population);
	}
}

/* Ten samples of 1,000 visit every name, in another order than they were made in. */
static void open_next(void *next)
{
	unsigned int *index = next;
	struct ksem *sem;

	*index = (*index + 7919) % population;
	sem = ksem_open(names[*index]);
	if (!sem)
		err(1, "%s", names[*index]);
	ksem_close(sem);
}

MEASURE(open)
{
	unsigned int next = 0;

	grow_to(10);
	for_each_round(ROUNDS)
		report("open-10", "ksem", "ns", time_calls(1000, open_next, &next));
	grow_to(MOST);
	for_each_round(ROUNDS)
		report("open-10000", "ksem", "ns", time_calls(1000, open_next, &next));
}

static void list_all(UNUSED void *arg)
{
	struct ksem_info **infos = ksem_list();
	unsigned int count = 0;

	if (!infos)
		err(1, "ksem_list");
	while (infos[count])
		count++;
	if (count < population)
		errx(1, "listed %u of %u semaphores", count, population);
	ksem_free(infos);
}

static void time_listing(const char *name, unsigned int count)
{
	grow_to(count);
	for_each_round(ROUNDS)
		report(name, "ksem", "ns", time_calls(MOST / count, list_all, NULL));
}

MEASURE(list)
{
	time_listing("list-1000", 1000);
	time_listing("list-10000", MOST);
}
