/* SPDX-License-Identifier: GPL-2.0-only */
/* Warnings about gates that will not do what their administrator expects. */
#ifndef CMD_GATE_WARN_H
#define CMD_GATE_WARN_H

#include "parse/gate.h"

/* After @spec has been added. */
void warn_of_added(const struct gate_spec *spec);
/* After the node of @gate has been deleted. */
void warn_of_bind_mounts(const char *gate);

#endif
