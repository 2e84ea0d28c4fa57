/* SPDX-License-Identifier: GPL-2.0-only */
/* A variable that is to get a job's slots, and that already says which the job may have. */
#ifndef CMD_JOB_PRESET_H
#define CMD_JOB_PRESET_H

#include "job/exports.h"

/* Sets @export->allowed, and narrows the choice of its claim to those; or reports why not. */
int narrow_to_preset(struct export *export, struct wait *wait, bool reentrant);
/* Sets the variable, and notes for an inner run that its @value is a grant and no restriction. */
void set_granted(const struct export *export, const char *name, const char *value);

#endif
