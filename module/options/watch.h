/* SPDX-License-Identifier: GPL-2.0-only */
/* Events, for watchers and tracepoints. Each call needs the semaphore's lock. */
#ifndef _KSEM_WATCH_H
#define _KSEM_WATCH_H

#include "core/types.h"

/* Only if ksem_events_wanted(). */
void ksem_event_wait(const struct ksem_hold *hold, u64 waited_ns);
void ksem_event_wait_ended(const struct ksem_hold *hold, u64 waited_ns, enum ksem_reason reason);
void ksem_event_grant(const struct ksem_hold *hold, u64 waited_ns);
void ksem_event_return(const struct ksem_hold *hold, u32 permits, const struct ksem_use *use,
		       enum ksem_reason reason);
void ksem_event_expire(const struct ksem_hold *hold);
void __ksem_event_call(struct ksem_sem *sem, u32 type, u32 permits);

#ifdef CONFIG_KSEM_WATCH

/* Enabled tracepoints; and those and the watchers together, on any semaphore. */
extern atomic_t ksem_tracers, ksem_listeners;

bool ksem_watched(const struct ksem_sem *sem);

static inline bool ksem_events_wanted(void)
{
	return unlikely(atomic_read(&ksem_listeners));
}

static inline bool ksem_events_wanted_of(const struct ksem_sem *sem)
{
	return ksem_events_wanted() && (atomic_read(&ksem_tracers) || ksem_watched(sem));
}

#else

static __always_inline bool ksem_events_wanted(void) { return false; }
static inline bool ksem_events_wanted_of(const struct ksem_sem *sem) { return false; }

#endif /* CONFIG_KSEM_WATCH */

static inline void ksem_event_call(struct ksem_sem *sem, u32 type, u32 permits)
{
	if (ksem_events_wanted())
		__ksem_event_call(sem, type, permits);
}

#endif /* _KSEM_WATCH_H */
