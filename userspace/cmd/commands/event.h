/* SPDX-License-Identifier: GPL-2.0-only */
/* An event as one line on standard output. */
#ifndef CMD_COMMANDS_EVENT_H
#define CMD_COMMANDS_EVENT_H

#include <ksem.h>

void print_event_text(const struct ksem_event *event);
void print_event_json(const struct ksem_event *event);

#endif
