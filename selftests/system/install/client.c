// SPDX-License-Identifier: GPL-2.0-only
/* A program outside the tree, compiled as C and as C++ against the installed library. */
#include <errno.h>
#include <stdio.h>

#include <ksem.h>

/* Takes both permits of a semaphore of two, and finds no third. */
int main(int argc, char **argv)
{
	struct ksem *sem;

	if (argc != 2)
		return 2;
	sem = ksem_open(argv[1]);
	if (!sem || ksem_acquire(sem, 2)) {
		perror(argv[1]);
		return 1;
	}
	if (!ksem_try_acquire(sem, 1) || errno != EAGAIN) {
		fprintf(stderr, "%s: a third permit was not refused as busy\n", argv[1]);
		return 1;
	}
	return ksem_release(sem, 2) ? 1 : 0;
}
