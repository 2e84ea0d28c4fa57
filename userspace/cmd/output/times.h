/* SPDX-License-Identifier: GPL-2.0-only */
/* Dates and lengths of time, for people to read. Each function returns @text. */
#ifndef CMD_OUTPUT_TIMES_H
#define CMD_OUTPUT_TIMES_H

#include <stdbool.h>
#include <stdint.h>

#define TIME_SIZE	40

/* By CLOCK_REALTIME. */
uint64_t date_ns(void);
/* In local time, as in 2026-12-29T23:10:00; with @zone, followed by +0100 or such. */
const char *date_text(uint64_t ns, bool zone, char text[TIME_SIZE]);
/* Rounded, as in 2.5s, 3m20s or 1h05m. */
const char *span_text(uint64_t ns, char text[TIME_SIZE]);

#endif
