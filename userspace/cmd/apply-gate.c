// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "apply-gate.h"
#include "gate.h"
#include "say.h"

int apply_gate(const struct gate_spec *spec, bool dry_run)
{
	struct stat st;

	if (!stat(spec->device, &st) || errno != ENOENT)
		return dry_run ? EXIT_SUCCESS : add_gate(spec);
	say("warning: gate %s: %s is absent; apply again once it is plugged in", spec->name,
	    spec->device);
	return EXIT_SUCCESS;
}
