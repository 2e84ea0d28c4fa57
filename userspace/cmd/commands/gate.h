/* SPDX-License-Identifier: GPL-2.0-only */
/* What "apply" and "gate plug" share with "gate add". */
#ifndef CMD_COMMANDS_GATE_H
#define CMD_COMMANDS_GATE_H

#include <sys/stat.h>

#include "parse/gate.h"

/* Whether @path leads to @node, covered or not. */
bool is_node(const char *path, const struct stat *node);
/* Reports a @spec->device that is there but cannot be gated. */
int check_gate_device(const struct gate_spec *spec);
int explain_unowned_gate(const struct gate_spec *spec);
int add_gate(const struct gate_spec *spec);

#endif
