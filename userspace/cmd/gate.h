/* SPDX-License-Identifier: GPL-2.0-only */
/* What "apply" shares with "gate add". */
#ifndef CMD_GATE_H
#define CMD_GATE_H

#include "parse-gate.h"

/* Reports a @spec->device that is there but cannot be gated. */
int check_gate_device(const struct gate_spec *spec);
int explain_unowned_gate(const struct gate_spec *spec);
int add_gate(const struct gate_spec *spec);

#endif
