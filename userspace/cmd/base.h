/* SPDX-License-Identifier: GPL-2.0-only */
/* Macros that any file may need. */
#ifndef CMD_BASE_H
#define CMD_BASE_H

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define UNUSED			__attribute__((unused))
#define PRINTF(text, first)	__attribute__((format(printf, text, first)))

#define NS_PER_SECOND		1000000000ULL

/* Quotes input in a message, cut so that the cause still fits after it. */
#define QUOTED			"'%.80s'"

#endif
