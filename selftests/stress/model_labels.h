/* SPDX-License-Identifier: GPL-2.0-only */
/* The reference's lists of permits by label. */
#ifndef STRESS_MODEL_LABELS_H
#define STRESS_MODEL_LABELS_H

#include <string.h>
#include <sys/param.h>

#include "model_reference.h"

/* The permits on @name; with a @need, only those for such a part */
static inline unsigned int with_need(const struct ref_labels *labels, char name, unsigned int need)
{
	unsigned int permits = 0;

	for (int i = 0; labels->names[i]; i++)
		if (labels->names[i] == name && (!need || labels->needs[i] == need))
			permits += labels->permits[i];
	return permits;
}

static inline unsigned int labelled(const struct ref_labels *labels, char name)
{
	return with_need(labels, name, 0);
}

static inline void add_part(struct ref_labels *labels, char name, unsigned int permits,
			    unsigned int need, unsigned int discount)
{
	const char *last = strrchr(labels->names, name);
	int at = last ? last - labels->names : 0;

	if (!last || labels->needs[at] != need || labels->discounts[at] != discount) {
		at = strlen(labels->names);
		labels->names[at] = name;
		labels->permits[at] = 0;
		labels->needs[at] = need;
		labels->discounts[at] = discount;
	}
	labels->permits[at] += permits;
}

static inline void add_label(struct ref_labels *labels, char name, unsigned int permits)
{
	add_part(labels, name, permits, 0, 0);
}

/* Take up to @most of the permits at @at, and return how many there were. */
static inline unsigned int take_at(struct ref_labels *labels, int at, unsigned int most)
{
	unsigned int taken = MIN(labels->permits[at], most);

	labels->permits[at] -= taken;
	if (labels->permits[at])
		return taken;
	for (; labels->names[at]; at++) {
		labels->names[at] = labels->names[at + 1];
		labels->permits[at] = labels->permits[at + 1];
		labels->needs[at] = labels->needs[at + 1];
		labels->discounts[at] = labels->discounts[at + 1];
	}
	return taken;
}

/* Where the smallest of what with_need() counts is, or -1 */
static inline int smallest_part(const struct ref_labels *labels, char name, unsigned int need)
{
	int at = -1;

	for (int i = 0; labels->names[i]; i++)
		if (labels->names[i] == name && (!need || labels->needs[i] == need) &&
		    (at < 0 || labels->needs[i] < labels->needs[at]))
			at = i;
	return at;
}

/* Take up to @most permits that carry @name, and return how many there were. */
static inline unsigned int take_label(struct ref_labels *labels, char name, unsigned int most)
{
	int at = smallest_part(labels, name, 0);

	return at < 0 ? 0 : take_at(labels, at, most);
}

#endif
