/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_EVENT_H
#define _KSEM_EVENT_H

#include "core/watch.h"

/* Enabled tracepoints; each is one of ksem_listeners too. */
extern atomic_t ksem_tracers;

/* Whether the calls below have anyone to tell. All need the semaphore's lock. */
static inline bool ksem_events_wanted(void)
{
	return unlikely(atomic_read(&ksem_listeners));
}

static inline bool ksem_events_wanted_of(const struct ksem_sem *sem)
{
	return ksem_events_wanted() && (atomic_read(&ksem_tracers) || ksem_watched(sem));
}

void ksem_event_wait(const struct ksem_hold *hold, u64 waited_ns);
void ksem_event_wait_ended(const struct ksem_hold *hold, u64 waited_ns, enum ksem_reason reason);
void ksem_event_grant(const struct ksem_hold *hold, u64 waited_ns);
void ksem_event_return(const struct ksem_hold *hold, u32 permits, const struct ksem_use *use,
		       enum ksem_reason reason);
void ksem_event_expire(const struct ksem_hold *hold);
void ksem_event_call(struct ksem_sem *sem, u32 type, u32 permits);

#endif /* _KSEM_EVENT_H */
