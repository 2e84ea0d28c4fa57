// SPDX-License-Identifier: GPL-2.0-only
/*
 * A compile step for the measure "builds". A guest has too few processors for three builds, so it
 * takes one of a simulated machine's for a tenth of a second. It also counts the steps that run.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "step.h"

static void count(struct machine *machine, int change)
{
	sem_wait(&machine->lock);
	machine->steps += change;
	if (machine->steps > machine->peak)
		machine->peak = machine->steps;
	sem_post(&machine->lock);
}

int main(int argc, char **argv)
{
	struct machine *machine = mmap(NULL, sizeof(*machine), PROT_READ | PROT_WRITE, MAP_SHARED,
				       argc == 2 ? atoi(argv[1]) : -1, 0);

	if (machine == MAP_FAILED)
		return 1;
	count(machine, 1);
	sem_wait(&machine->processors);
	usleep(100000);
	sem_post(&machine->processors);
	count(machine, -1);
	return 0;
}
