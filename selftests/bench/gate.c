// SPDX-License-Identifier: GPL-2.0-only
/* Both kinds of gate, before a device that does so little that it shows them at their worst. */
#include <fcntl.h>
#include <limits.h>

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
	struct ksem_gate_options options = { .flags = KSEM_GATE_IN_PLACE };
	struct ksem *in_place = scratch_semaphore("gate", 0, 1);
	struct ksem *apart = scratch_semaphore("gate", 1, 1);
	char node[PATH_MAX];

	MUST(ksem_gate_add_with(in_place, ksem_name(in_place), covered_node, &options));
	MUST(ksem_gate_add(apart, ksem_name(apart), bare_node, KSEM_GATE_BLOCK_AUTO));
	snprintf(node, sizeof(node), "/dev/ksem-gate/%s", ksem_name(apart));
	for_each_round(ROUNDS) {
		report_read("bare device", bare_node, NULL);
		report_read("gate in place", covered_node, in_place);
		report_read("gate with its own node", node, apart);
	}
	/* Afterwards, since closing leaves deferred work that would count as reading. */
	for_each_round(ROUNDS) {
		report_open("bare device", bare_node);
		report_open("gate in place", covered_node);
		report_open("gate with its own node", node);
	}
}
