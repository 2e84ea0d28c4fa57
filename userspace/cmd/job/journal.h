/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writing a job's one entry to the systemd journal. Its time is the job's end, and its fields are:
 *
 *	KSEM_JOB			the job's ID
 *	KSEM_NAME, KSEM_ID		each semaphore, and each hold's id
 *	KSEM_HOLDS			NAME:PERMITS:MILLIONTHS OF DEVICES:SLOTS for each, with spaces
 *	KSEM_COMMAND, KSEM_DIRECTORY,
 *	KSEM_NOTE, KSEM_OUTPUT		each cut at 8 KiB
 *	KSEM_WAIT_USEC, KSEM_RUN_USEC	how long it waited and ran
 *	KSEM_STATUS or KSEM_SIGNAL	how the command ended
 *	KSEM_FAILED			1 or 0
 *	KSEM_CAUSE, KSEM_KILLER		as ksem(1) lists for CAUSE; a uid
 */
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
