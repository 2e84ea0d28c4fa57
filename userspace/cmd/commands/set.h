/* SPDX-License-Identifier: GPL-2.0-only */
/* What "create" and "apply" share with "set". */
#ifndef CMD_COMMANDS_SET_H
#define CMD_COMMANDS_SET_H

#include "parse/settings.h"

#define SETTINGS_HELP										\
	"  --limit N               permits in all; 0 pauses\n"					\
	"  --slots A,B,..          labels that the permits stand for, instead of a limit\n"	\
	"  --per-slot N            permits for each label\n"					\
	"  --mode OCTAL            r lets a user look, w acquire and release\n"			\
	"  --owner USER            who may change, revoke and remove\n"				\
	"  --group GROUP           the group that the mode refers to\n"				\
	"  --max-waiters N         the longest queue, or 'unlimited'\n"				\
	"  --order fifo|fair|any   who is next: the first, who holds least, or what fits\n"	\
	"  --per-user N            the most permits for one user, or 'unlimited'\n"		\
	"  --max-hold DURATION     send TERM to a holder after this long, or 'unlimited'\n"	\
	"  --grace DURATION        then send KILL after this long\n"				\
	"  --rate N/DURATION       grant at most N permits in that time, or 'unlimited'\n"	\
	"  --burst N               the most permits that the rate saves up\n"			\
	"  --inherit               holders run at a real-time waiter's priority\n"		\
	"  --no-inherit            they do not\n"						\
	"  --private               NAME is the caller's own\n"

/* EPERM from ksem_set() */
int explain_denial(struct ksem *sem, const struct sem_spec *spec);
/* Warns of labels that are unlikely to be what was meant. */
void warn_of_labels(const struct sem_spec *spec);

#endif
