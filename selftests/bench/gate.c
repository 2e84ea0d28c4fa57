// SPDX-License-Identifier: GPL-2.0-only
/* A gate, before a device that does so little that it shows the gate at its worst. */
#include <fcntl.h>

#include "measure.h"
#include "scratch.h"

static void read_byte(void *fd)
{
	char byte;

	if (read(*(int *)fd, &byte, 1) != 1)
		err(1, "read");
}

static void open_and_close(void *path)
{
	MUST(close(MUST(open(path, O_RDONLY))));
}

static unsigned int count_held(struct ksem *sem)
{
	struct ksem_info *info = ksem_get_info(sem);
	unsigned int held;

	if (!info)
		err(1, "ksem_get_info");
	held = info->held;
	ksem_free(info);
	return held;
}

/* @sem is the semaphore of the gate at @path, or NULL if there is none. */
static void report_read(const char *subject, const char *path, struct ksem *sem)
{
	int fd = MUST(open(path, O_RDONLY));

	if (sem && count_held(sem) != 1)
		errx(1, "%s is not gated", path);
	report("gate-read", subject, "ns", time_calls(20000, read_byte, &fd));
	close(fd);
}

static void report_open(const char *subject, char *path)
{
	report("gate-open", subject, "ns", time_calls(500, open_and_close, path));
}

MEASURE(gate)
{
	struct ksem *sem = scratch_semaphore("gate", 0, 1);

	MUST(ksem_gate_add(sem, ksem_name(sem), covered_node, KSEM_GATE_BLOCK_AUTO));
	for_each_round(ROUNDS) {
		report_read("bare device", bare_node, NULL);
		report_read("gate", covered_node, sem);
	}
	/* Afterwards, since closing leaves deferred work that would count as reading. */
	for_each_round(ROUNDS) {
		report_open("bare device", bare_node);
		report_open("gate", covered_node);
	}
}
