/* SPDX-License-Identifier: GPL-2.0-only */
/* What "create" and "apply" share with "set". */
#ifndef CMD_SET_H
#define CMD_SET_H

#include "parse-spec.h"

#define SETTINGS_HELP									\
	"  --limit N         permits in all; 0 pauses\n"				\
	"  --slots A,B,..    labels that the permits stand for, instead of a limit\n"	\
	"  --per-slot N      permits for each label\n"					\
	"  --mode OCTAL      r lets a user look, w acquire and release\n"		\
	"  --owner USER      who may change, revoke and remove\n"			\
	"  --group GROUP     the group that the mode refers to\n"			\
	"  --max-waiters N   the longest queue, or 'unlimited'\n"

/* EPERM from ksem_set() */
int explain_denial(struct ksem *sem, const struct sem_spec *spec);

#endif
