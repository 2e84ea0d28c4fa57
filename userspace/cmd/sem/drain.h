/* SPDX-License-Identifier: GPL-2.0-only */
/* Taking slots out of service and back, for the subcommands and for ksem.conf. */
#ifndef CMD_SEM_DRAIN_H
#define CMD_SEM_DRAIN_H

#include "parse/drain.h"

enum drain_mode {
	DRAIN,
	RESUME,
	DRAIN_APPLY,		/* leaves those that are drained already, and prints the others */
	DRAIN_REHEARSE,		/* only prints */
};

/* Changes nothing if a pattern names no slot. Reports its failure. */
int drain_slots(struct ksem *sem, const struct drain_spec *spec, enum drain_mode mode);
/* A line of ksem.conf. In a @dry_run, @labels are those that the file gives, or NULL. */
int apply_drain(const struct drain_spec *spec, bool dry_run, const char *labels);

#endif
