/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a watcher's events, and checking that they add up. */
#ifndef STRESS_EVENTS_H
#define STRESS_EVENTS_H

#include "runner.h"

/* One semaphore's numbers, as its events so far give them */
struct totals {
	bool known;	/* not before the first event, nor after a loss */
	unsigned int held, waiters;
};

/* All the events that wait now, each checked for its form. Free the data. */
struct records watch_drain(int watch);

/* Fail unless @event's "held" follows from the event before it. Not for unowned semaphores. */
void totals_follow(struct totals *totals, const struct ksem_rec_event *event);

#endif
