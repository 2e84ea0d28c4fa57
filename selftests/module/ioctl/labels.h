/* SPDX-License-Identifier: GPL-2.0-only */
/* The labels of a grant, as text. */
#ifndef SELFTESTS_IOCTL_LABELS_H
#define SELFTESTS_IOCTL_LABELS_H

#include "fixture.h"

static struct ksem_ioc_slot granted[KSEM_SLOTS_MAX];

#define GRANT(length) { .slots = (uintptr_t)granted, .room = length }

/* A call's result as text: "a*2,b" is two permits on a and one on b. */
static inline const char *describe(int stored)
{
	static char text[1024];
	char *end = text;

	if (stored < 0)
		return strerror(-stored);
	*end = '\0';
	for (int i = 0; i < stored; i++) {
		end += sprintf(end, "%s%s", i ? "," : "", granted[i].label);
		if (granted[i].permits != 1)
			end += sprintf(end, "*%u", granted[i].permits);
	}
	return text;
}

static inline const char *take(int sem, unsigned int permits)
{
	return describe(raw_acquire(sem, .permits = permits, .flags = KSEM_ACQUIRE_TRY,
				    .grant = GRANT(permits)));
}

static inline int collect_labels(int polled, unsigned int room)
{
	return raw_ioctl(polled, KSEM_IOC_COLLECT, (&(struct ksem_ioc_grant)GRANT(room)));
}

static inline int give(int sem, unsigned int permits, const char *label)
{
	return raw_release(sem, .permits = permits, LABEL(label));
}

#define BUSY strerror(EAGAIN)

#endif
