/* SPDX-License-Identifier: GPL-2.0-only */
/* The gates of a ksem.conf. */
#ifndef CMD_GATE_APPLY_H
#define CMD_GATE_APPLY_H

#include "parse/gate.h"

/*
 * Makes the gate as @spec says, once the file's semaphores have had their turn. Reports a
 * failure and returns EXIT_FAILURE; "apply" then goes on to the other entries. Each change is
 * one line on standard output, "gate GATE: ..", and no change is no line. With @dry_run it
 * only prints, and the semaphore may not exist yet.
 */
int apply_gate(const struct gate_spec *spec, bool dry_run);

#endif
