// SPDX-License-Identifier: GPL-2.0-only
/*
 * Kernel memory, as the growth of the whole kernel's slab, vmalloc and per-CPU
 * memory. That misses nothing the module allocates, but needs an idle machine.
 */
#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <stdatomic.h>

#include "measure.h"
#include "process.h"
#include "scratch.h"

#define SEMAPHORES 10000
#define HOLDERS 500
#define READINGS 5
/* kfree_rcu() may hold an object back for five seconds and a grace period. */
#define SETTLE_SECONDS 7

static FILE *must_read(const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file)
		err(1, "%s", path);
	return file;
}

static void write_one(const char *path)
{
	int fd = MUST(open(path, O_WRONLY));

	/* A cache that still has objects refuses with EINVAL, having shrunk. */
	if (write(fd, "1", 1) < 0 && errno != EINVAL)
		err(1, "%s", path);
	close(fd);
}

/* Until it is drained, the allocator counts each CPU's spare objects as in use. */
static void drain_counters(void)
{
	static glob_t caches;

	if (!caches.gl_pathc && glob("/sys/kernel/slab/*/shrink", GLOB_NOSORT, NULL, &caches))
		errx(1, "no caches in /sys/kernel/slab");
	for (size_t i = 0; i < caches.gl_pathc; i++)
		write_one(caches.gl_pathv[i]);
	write_one("/proc/sys/vm/stat_refresh");
}

static double allocated_bytes(void)
{
	FILE *file = must_read("/proc/meminfo");
	double bytes = 0, kib;
	char line[256];

	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "Slab: %lf", &kib) == 1 ||
		    sscanf(line, "VmallocUsed: %lf", &kib) == 1 ||
		    sscanf(line, "Percpu: %lf", &kib) == 1)
			bytes += 1024 * kib;
	}
	fclose(file);
	return bytes;
}

static double spare_slab_bytes(void)
{
	double bytes = 0, used, total, per_slab, pages;
	FILE *file = must_read("/proc/slabinfo");
	char line[512];

	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%*s %lf %lf %*f %lf %lf", &used, &total, &per_slab, &pages) == 4)
			bytes += (total - used) * pages * getpagesize() / per_slab;
	}
	fclose(file);
	return bytes;
}

/* The least of a few readings: frees that are still deferred, and reading itself, only add. */
static double kernel_bytes(void)
{
	double least = INFINITY;

	sleep(SETTLE_SECONDS);
	for (int i = 0; i < READINGS; i++) {
		double bytes;

		usleep(100000);
		drain_counters();
		bytes = allocated_bytes() - spare_slab_bytes();
		if (bytes < least)
			least = bytes;
	}
	return least;
}

static void report_growth(const char *name, double before, unsigned int count)
{
	report(name, "ksem", "bytes", (kernel_bytes() - before) / count);
}

static void wait_once(unsigned int number)
{
	char name[KSEM_NAME_SIZE];
	struct ksem *sem = ksem_open(scratch_name(name, "idle", number));

	if (!sem)
		err(1, "%s", name);
	MUST(ksem_acquire(sem, 1));
	ksem_request_close(MUST(ksem_request(sem, 1, NULL)));
	MUST(ksem_release(sem, 1));
	ksem_close(sem);
}

static void measure_idle_semaphores(void)
{
	double before = kernel_bytes();

	for (unsigned int i = 0; i < SEMAPHORES; i++)
		ksem_close(scratch_semaphore("idle", i, 1));
	report_growth("memory-semaphore", before, SEMAPHORES);
	for (unsigned int i = 0; i < SEMAPHORES; i++)
		wait_once(i);
	report_growth("memory-waited", before, SEMAPHORES);
}

/* Count this process as there, and sleep until the parent closes the pipe. */
static void arrive(atomic_uint *arrived, const int pipe[2])
{
	char byte;

	++*arrived;
	MUST(read(pipe[0], &byte, 1));
}

static void wait_for_arrivals(atomic_uint *arrived, unsigned int count)
{
	if (!WAIT_FOR(*arrived == count))
		errx(1, "the holders did not arrive");
}

/* Each holder is a process's first hold, so what the module keeps for a process counts too. */
static void measure_holders(void)
{
	struct ksem *sem = scratch_semaphore("held", 0, HOLDERS);
	atomic_uint *arrived = shared_memory(sizeof(*arrived));
	int start[2], finish[2];
	double before;

	MUST(pipe(start));
	MUST(pipe(finish));
	for (int i = 0; i < HOLDERS; i++) {
		if (fork_worker())
			continue;
		close(start[1]);
		close(finish[1]);
		arrive(arrived, start);
		MUST(ksem_acquire(sem, 1));
		arrive(arrived, finish);
		_exit(0);
	}
	wait_for_arrivals(arrived, HOLDERS);
	before = kernel_bytes();
	close(start[1]);
	wait_for_arrivals(arrived, 2 * HOLDERS);
	report_growth("memory-holder", before, HOLDERS);
	close(finish[1]);
	reap_workers();
}

MEASURE(memory)
{
	measure_idle_semaphores();
	measure_holders();
}
