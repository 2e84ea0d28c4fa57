// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>

#include "../lib/driver/witness.h"
#include "chaos_machine.h"
#include "gates.h"

#define CGROUP		"/sys/fs/cgroup/ksem-starved"
#define SECOND_CPU	"/sys/devices/system/cpu/cpu1/online"

/*
 * Tasks, devices, processors and the clock: all but the firmware's sleep, from which QEMU does
 * not come back. A root that is shared over 9P does not outlive that, so it needs a disk.
 */
static bool really_suspends(void)
{
	return getenv("KSEM_REAL_SUSPEND");
}

static void gate_plugged_device(void)
{
	MUST(gate_add(&plug_gate, arena->pools[GATED].fd));
}

void machine_set_up(void)
{
	MUST(write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	SYS(mkdir(CGROUP, 0755));
	MUST(write_number(CGROUP "/memory.max", 0));
	MUST(write_number("/sys/power/sync_on_suspend", 0));
	MUST(write_number("/sys/module/suspend/parameters/pm_test_delay", 0));
	MUST(write_text("/sys/power/pm_test", really_suspends() ? "core" : "freezer"));
	gate_plugged_device();
	arena->upheaval = true;
}

void machine_tear_down(void)
{
	MUST(write_number(SECOND_CPU, 1));
	MUST(write_text("/sys/power/pm_test", "none"));
	SYS(rmdir(CGROUP));
}

static unsigned long count_oom_kills(void)
{
	FILE *events = fopen(CGROUP "/memory.events", "re");
	unsigned long count = 0;
	char name[32];

	CHECK(events);
	while (fscanf(events, "%31s %lu", name, &count) == 2 && strcmp(name, "oom_kill"))
		;
	fclose(events);
	return count;
}

void machine_starve(pid_t pid)
{
	int pidfd = SYS(syscall(SYS_pidfd_open, pid, 0));

	/* It may be exiting, and it may be asleep and need no memory. */
	if (!write_number(CGROUP "/cgroup.procs", pid))
		readable_within(pidfd, 20);
	close(pidfd);
	arena->counts[OOM_KILLS] = count_oom_kills();
}

static void suspend(void)
{
	MUST(write_text("/sys/power/state", really_suspends() ? "mem" : "freeze"));
	arena->counts[SUSPENDS]++;
}

/* Its tasks and timers move to the other. */
static void toggle_cpu(void)
{
	bool online = MUST(read_number(SECOND_CPU));

	MUST(write_number(SECOND_CPU, !online));
	arena->counts[CPU_UNPLUGS] += online;
}

static void replug_device(void)
{
	MUST(witness_set("plugged", 0));
	usleep(below(400));
	MUST(witness_set("plugged", 1));
	gate_plugged_device();
	arena->counts[DEVICE_UNPLUGS]++;
}

void machine_upset(void)
{
	if (in_round(GATED) && !one_in(4))
		replug_device();
	else if (!arena->counts[SUSPENDS] || one_in(really_suspends() ? 8 : 2))
		suspend();
	else
		toggle_cpu();
}
