/* SPDX-License-Identifier: GPL-2.0-only */
/* The reference's lists of permits by label. */
#ifndef STRESS_MODEL_LABELS_H
#define STRESS_MODEL_LABELS_H

#include <string.h>
#include <sys/param.h>

#include "model_reference.h"

static inline unsigned int labelled(const struct ref_labels *labels, char name)
{
	const char *found = strchr(labels->names, name);

	return found ? labels->permits[found - labels->names] : 0;
}

static inline void add_label(struct ref_labels *labels, char name, unsigned int permits)
{
	int at = strchrnul(labels->names, name) - labels->names;

	labels->names[at] = name;
	labels->permits[at] += permits;
}

/* Take up to @most permits that carry @name, and return how many there were. */
static inline unsigned int take_label(struct ref_labels *labels, char name, unsigned int most)
{
	unsigned int taken = MIN(labelled(labels, name), most);
	struct ref_labels rest = {};

	for (int i = 0; labels->names[i]; i++) {
		unsigned int left = labels->permits[i] - (labels->names[i] == name ? taken : 0);

		if (left)
			add_label(&rest, labels->names[i], left);
	}
	*labels = rest;
	return taken;
}

#endif
