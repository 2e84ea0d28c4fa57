/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A reservation is a hold that is for all of its user's processes. Its holder has exited, and its
 * supervisor has no children: it only keeps the hold until its time, or until it is released.
 */
#ifndef CMD_JOB_RESERVATION_H
#define CMD_JOB_RESERVATION_H

#include "job/claims.h"

/* Gives each of the granted claims to a new supervisor, or none after a report. */
int start_reservations(const struct wait *wait);
/* Whether the caller has a reservation of @sem. */
bool has_reservation(struct ksem *sem);
/* If one of the caller's suits the claim with this @index, gives the claim its slots and keeps it. */
bool use_reservation(struct wait *wait, size_t index);
/* Ends the caller's one reservation, that with the slot @label unless that is NULL, or @all. */
int release_reservations(struct ksem *sem, const char *label, bool all);

#endif
