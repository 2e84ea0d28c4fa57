/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing a job's one entry to the systemd journal. docs/lab.md lists its fields. */
#ifndef CMD_JOB_JOURNAL_H
#define CMD_JOB_JOURNAL_H

#include "job/claims.h"
#include "job/ending.h"

#define JOURNAL_SOCKET		"/run/systemd/journal/socket"
#define JOB_MESSAGE_ID		"MESSAGE_ID=6b73656d0f3c4b1e9a57d2c8e41b7a60"
/* How long an entry is offered to a journal that does not take it. */
#define JOURNAL_PATIENCE	10
#define RESERVATION_NAME	"(reservation)"

extern const char *const cause_names[NR_CAUSES];

struct record {
	char *fields;			/* those that are known at the start */
	size_t size;
	char *title;
	uint64_t started_ns;
	bool is_reservation;
};

/* After the wait, granted or not. A NULL @command is a reservation. */
void record_begin(struct record *record, const struct wait *wait, char **command);
/* Never waits. If the journal is behind, another process goes on trying. */
void record_end(const struct record *record, const struct ending *ending);
/* As in "exit 3" or "killed by bob", to free(). */
char *describe_ending(const struct ending *ending);

#endif
