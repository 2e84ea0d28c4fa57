/* SPDX-License-Identifier: GPL-2.0-only */
/* Classes of device, and the options that a gate on each needs. */
#ifndef CMD_GATE_CLASS_H
#define CMD_GATE_CLASS_H

#include <sys/types.h>

#include "parse/gate.h"

struct gate_terms {
	struct ksem_gate_options options;
	char pass[KSEM_GATE_PASS_SIZE];		/* what options.pass points to */
};

const char *class_name(bool is_disk, dev_t number);
/* The options of @spec, and those of its device's class where it has none. */
void choose_terms(const struct gate_spec *spec, struct gate_terms *terms);

static inline const char *share_name(unsigned int flags)
{
	return share_names[flags & KSEM_GATE_SHARE_SESSION ? SHARE_SESSION : SHARE_PROCESS];
}

static inline const char *other_slots_name(unsigned int flags)
{
	return other_slots_names[flags & KSEM_GATE_ONE_SLOT ? OTHER_SLOTS_DENY : OTHER_SLOTS_TAKE];
}

#endif
