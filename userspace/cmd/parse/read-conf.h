/* SPDX-License-Identifier: GPL-2.0-only */
/* Getting the text of a ksem.conf. */
#ifndef CMD_PARSE_READ_CONF_H
#define CMD_PARSE_READ_CONF_H

#include <stddef.h>

#define DEFAULT_FILE	"/etc/ksem.conf"

/* Text for conf_start(), to free(); or NULL after a report. The @file "-" is standard input. */
char *read_conf(const char *file, size_t *size);

#endif
