/* SPDX-License-Identifier: GPL-2.0-only */
/* Which changes of settings the reference accepts, and what they make of the settings. */
#ifndef STRESS_MODEL_SETTINGS_H
#define STRESS_MODEL_SETTINGS_H

#include "model_reference.h"

/* Apply @change to @config. False if it is EINVAL, which leaves @config useless. */
bool settings_apply(struct ref_config *config, const struct ref_config *change, bool unowned);

#endif
